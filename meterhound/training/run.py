"""One experiment, from config to run folder."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig, OmegaConf

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from datamodules.scratch import scratch_folder
from meterhound.config.components import build_data, settings_of
from meterhound.config.compose import Config, plain
from meterhound.config.settings import RunSettings
from meterhound.evaluation.calibration import Calibration
from meterhound.evaluation.evaluator import Evaluator, Metrics
from meterhound.runs.folder import METRICS_FILE, RESUME_FOLDER, claimed, refuse_taken, write_json
from meterhound.runs.output_files import replacing
from meterhound.runs.saved_model import SavedModel
from meterhound.tracking.loggers import tracked
from meterhound.training.examiner import OnEpoch
from meterhound.training.fit import fit_detector
from meterhound.training.folds import count_thieves, evaluate_fold
from meterhound.training.results import Results


def run_experiment(cfg: DictConfig, folder: Path, *, trial: bool = False, on_epoch: OnEpoch | None = None) -> Metrics:
    """Train, evaluate and save. A trial is silent, saves only its metrics, and never scores the test part."""
    config = plain(cfg)
    leads = getattr(rank_zero_only, "rank", 0) == 0  # under DDP, one process writes
    if leads and not trial:
        refuse_taken(folder)
    data = _checked_data(config)
    folder.mkdir(parents=True, exist_ok=True)
    if trial:
        with tracked(cfg, folder) as logger:
            fit = fit_detector(config, data, folder, logger, on_epoch)
            return _finish(evaluate_fold(config, data, fit, with_test=False).metrics(), folder, logger)

    with (
        claimed(folder, config, data.exam_fingerprint()) if leads else nullcontext(),
        tracked(cfg, folder) if leads else nullcontext(False) as logger,
    ):
        results = _run_protocol(config["name"], config, folder, logger, on_epoch)
        for name, comparison in config["comparisons"].items():
            other = OmegaConf.merge(config, comparison["settings"])
            results.comparisons[name] = _run_protocol(name, plain(DictConfig(other)), folder)
        saved = _final_model(results, folder)
        if not leads:
            return {}
        _write_results(results, saved, folder)
        return _finish(results.metrics, folder, logger)


def describe_exam(cfg: DictConfig) -> dict[str, Any]:
    """What a search must know before it starts."""
    config = plain(cfg)
    data = _checked_data(config)
    return {
        "fingerprint": data.exam_fingerprint(),
        "simulated": data.tables.simulated,
        "val_positives": count_thieves(data, "val"),
        "metrics": _metric_names(config, data),
    }


def _metric_names(config: Config, data: MeterDataModule) -> list[str]:
    rows = data.split("val").rows
    rows = rows.assign(score=0.0, theft=rows["label"] == len(data.causes))
    rows = rows.assign(verdict=0) if len(data.causes) > 1 else rows
    names = lambda: list(Evaluator.fitted(config, rows).everything(rows, data.breakdowns))  # noqa: E731
    return data.prepared("metric names", names)


def _checked_data(config: Config) -> MeterDataModule:
    """Find the mistakes that would otherwise show only after training."""
    with settings_of(""):
        wanted = RunSettings(**config).objective.metric
    data = build_data(config)
    with settings_of("data.simulator"):
        count_thieves(data, "val")
    names = _metric_names(config, data)
    for metric in [wanted] if isinstance(wanted, str) else wanted:
        if metric not in names:
            known = ", ".join(name for name in names if "/" not in name)
            raise InputError(f"objective={metric} is not one of this task's metrics: {known}.")
    return data


def _run_protocol(
    name: str, config: Config, folder: Path, logger: Any = False, on_epoch: OnEpoch | None = None
) -> Results:
    count = config["data"]["folds"] * config["data"]["repeats"]
    folds = []
    for fold in range(count):
        data = build_data(config, fold)
        for part in ("val", "test") if data.has_test else ("val",):
            count_thieves(data, part)
        title = name if count == 1 else f"{name} {fold + 1}/{count}"
        checkpoint = folder / RESUME_FOLDER / f"{name}-{fold}.ckpt"
        fit = fit_detector(config, data, folder, logger if fold == 0 else False, on_epoch, checkpoint, title)
        folds.append(evaluate_fold(config, data, fit, data.has_test))
    return Results(config, folds)


def _final_model(results: Results, folder: Path) -> SavedModel:
    config, fold = results.config, results.first
    data, fit = fold.data, fold.fit
    facts: dict[str, Any] = {
        "exam": data.exam_fingerprint(),
        "simulated": data.tables.simulated,
        "seconds": fit.seconds,
        "input_notes": dict(data.tables.notes),
    }
    if config["refit"] and not data.has_test:
        # Validation is now trained on, so it chooses nothing more: the length, threshold and calibration carry over.
        data = build_data(config)
        data.refitting = True
        trainer = config["trainer"] | {"max_epochs": fit.best_epoch + 1}
        fit = fit_detector(config | {"patience": None, "trainer": trainer}, data, folder, title="on all the data")
        facts["seconds"] += fit.seconds
    calibration = Calibration.fitted(fold.rows["val"])
    return SavedModel(config, data, fit.model, fit.spec, fold.evaluator.threshold, calibration, facts)


def _write_results(results: Results, saved: SavedModel, folder: Path) -> None:
    from meterhound.reports.run import write_run_report  # trials do not pay for matplotlib

    with scratch_folder(folder) as drafts:
        saved.save(drafts)
        for file in (drafts / "model.safetensors", drafts / "run.json"):
            with replacing(folder / file.name) as draft:
                file.replace(draft)
    for name, table in {
        "tiers": results.tiers,
        "curves": results.first.fit.history,
        "resamples": results.resampled,
    }.items():
        with replacing(folder / f"{name}.csv") as draft:
            table.to_csv(draft, index=False)
    write_run_report(results, folder / "report.html")


def _finish(metrics: Metrics, folder: Path, logger: Any) -> Metrics:
    """The metrics file comes last: it marks the run as finished."""
    if logger:
        logger.log_metrics({name: value for name, value in metrics.items() if "/group/" not in name})
    write_json(folder / METRICS_FILE, metrics)
    return metrics
