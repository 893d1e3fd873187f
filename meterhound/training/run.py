"""One run, from config to run folder."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig, OmegaConf

from datamodules.base import MeterDataModule
from datamodules.cache import DataCache
from datamodules.errors import InputError
from datamodules.samples import feature_list
from datamodules.splits import SPLITS
from datamodules.tables import Source
from lightning_modules.detector import Detector
from meterhound.config.components import build_data, settings_of
from meterhound.config.compose import Config, plain
from meterhound.config.settings import RunSettings
from meterhound.evaluation.calibration import fit_calibration
from meterhound.evaluation.evaluator import Evaluator, Metrics, scored_rows
from meterhound.evaluation.folds import FoldResult, count_thieves
from meterhound.evaluation.results import Results
from meterhound.runs.description import TRAINING_FILE
from meterhound.runs.folder import METRICS_FILE, PREDICTIONS_FILE, RESUME_FOLDER, claimed, refuse_taken, write_json
from meterhound.runs.output_files import replacing
from meterhound.runs.saved_model import SavedModel
from meterhound.threads import sharing_cores
from meterhound.tracking.loggers import tracked
from meterhound.training.examiner import OnEpoch
from meterhound.training.fit import Fit, fit_detector

TRIALS = DataCache()


@sharing_cores()
def run_experiment(
    cfg: DictConfig, folder: Path, *, trial: bool = False, on_epoch: OnEpoch | None = None, source: Source | None = None
) -> Metrics:
    """Train, evaluate and save. A trial is silent, saves only its metrics, and never scores the test split."""
    config = plain(cfg)
    data_for = partial(build_data, cache=TRIALS if trial else DataCache(), source=source)
    writes = getattr(rank_zero_only, "rank", 0) == 0  # under DDP, one process does
    if writes and not trial:
        refuse_taken(folder)
    data = _checked_data(config, data_for)
    folder.mkdir(parents=True, exist_ok=True)
    if trial:
        with tracked(cfg, folder) as logger:
            fit = fit_detector(config, data, folder, logger, on_epoch)
            return _finish(_evaluate(config, data, fit, with_test=False).metrics(), folder, logger)

    with (
        claimed(folder, config, data.exam_fingerprint()) if writes else nullcontext(),
        tracked(cfg, folder) if writes else nullcontext(False) as logger,
    ):
        results, fit = _run_protocol(config["name"], config, data_for, folder, logger, on_epoch)
        for name, comparison in config["comparisons"].items():
            other = OmegaConf.merge(config, comparison["settings"])
            results.comparisons[name] = _run_protocol(name, plain(DictConfig(other)), data_for, folder)[0]
        facts: dict[str, Any] = {
            "exam": data.exam_fingerprint(),
            "simulated": data.tables.simulated,
            "seconds": fit.seconds,
            "input_notes": dict(data.tables.notes),
        }
        if config["refit"] and not data.has_test:
            # Validation is now trained on, so it chooses nothing more: length, threshold and calibration carry over.
            data = data_for(config)
            data.refitting = True
            trainer = config["trainer"] | {"max_epochs": fit.best_epoch + 1}
            fit = fit_detector(config | {"patience": None, "trainer": trainer}, data, folder, title="on all the data")
            facts["seconds"] += fit.seconds
        if not writes:
            return {}
        _final_model(config, data, fit.model, results.first).save(folder)
        _write_results(results, facts, folder)
        return _finish(results.metrics, folder, logger)


def describe_exam(cfg: DictConfig, cache: DataCache = TRIALS) -> dict[str, Any]:
    """What a search must know before it starts."""
    config = plain(cfg)
    data = _checked_data(config, partial(build_data, cache=cache))
    return {
        "fingerprint": data.exam_fingerprint(),
        "simulated": data.tables.simulated,
        "val_positives": count_thieves(data, "val"),
        "metrics": _metric_names(config, data),
    }


def _metric_names(config: Config, data: MeterDataModule) -> list[str]:
    def names() -> list[str]:
        rows = data.split("val").rows
        rows = rows.assign(score=0.0, theft=rows["label"] == len(data.causes))
        rows = rows.assign(verdict=0) if len(data.causes) > 1 else rows
        return list(Evaluator.fitted(config, rows).everything(rows, data.breakdowns))

    return data.prepared("metric names", names, tuple(config["objective"]["map_at"]))


def _checked_data(config: Config, data_for: Callable[..., MeterDataModule]) -> MeterDataModule:
    """Find the mistakes that would otherwise show only after training."""
    with settings_of(""):
        wanted = RunSettings(**config).objective.metric
    data = data_for(config)
    with settings_of("data.simulator"):
        count_thieves(data, "val")
    names = _metric_names(config, data)
    for metric in [wanted] if isinstance(wanted, str) else wanted:
        if metric not in names:
            known = ", ".join(name for name in names if "/" not in name)
            raise InputError(f"objective={metric} is not one of this task's metrics: {known}.")
    return data


def _evaluate(config: Config, data: MeterDataModule, fit: Fit, with_test: bool) -> FoldResult:
    rows = {"val": fit.validation} | ({"test": scored_rows(fit.model, data.samples("test"))} if with_test else {})
    return FoldResult(data, Evaluator.fitted(config, fit.validation), rows, fit.history, fit.best_epoch)


def _run_protocol(
    name: str,
    config: Config,
    data_for: Callable[..., MeterDataModule],
    folder: Path,
    logger: Any = False,
    on_epoch: OnEpoch | None = None,
) -> tuple[Results, Fit]:
    count = config["data"]["folds"] * config["data"]["repeats"]
    folds, fits = [], []
    for fold in range(count):
        data = data_for(config, fold)
        for split in SPLITS[1 : 2 + data.has_test]:
            count_thieves(data, split)
        title = name if count == 1 else f"{name} {fold + 1}/{count}"
        checkpoint = folder / RESUME_FOLDER / f"{name}-{fold}.ckpt"
        fits.append(fit_detector(config, data, folder, logger if fold == 0 else False, on_epoch, checkpoint, title))
        folds.append(_evaluate(config, data, fits[-1], data.has_test))
    return Results(config, folds), fits[0]


def _final_model(config: Config, data: MeterDataModule, model: Detector, fold: FoldResult) -> SavedModel:
    return SavedModel(
        name=config["name"],
        model=model,
        architecture=Detector.describe(config["model"]),
        data=data,
        features=feature_list(fold.data.samples("val").inputs),
        threshold=fold.evaluator.threshold,
        calibration=fit_calibration(fold.rows["val"]),
        prevalence=config["prevalence"],
        tiers=config["tiers"],
        simulated=data.tables.simulated,
        training_data=data.profile(),
    )


def _write_results(results: Results, facts: dict[str, Any], folder: Path) -> None:
    from meterhound.reports.run import write_run_report  # trials do not pay for matplotlib

    with replacing(folder / TRAINING_FILE) as draft:
        write_json(draft, {"facts": facts, "config": results.config})
    tables = {"tiers": results.tiers, "curves": results.first.history, "resamples": results.resampled}
    for name, table in tables.items():
        with replacing(folder / f"{name}.csv") as draft:
            table.to_csv(draft, index=False)
    with replacing(folder / PREDICTIONS_FILE) as draft:
        draft.touch(0o600)  # the one file here with customers' ids
        results.predictions.to_parquet(draft, index=False)
    write_run_report(results, folder / "report.html")


def _finish(metrics: Metrics, folder: Path, logger: Any) -> Metrics:
    """The metrics file comes last: it marks the run as finished."""
    if logger:
        logger.log_metrics({name: value for name, value in metrics.items() if "/group/" not in name})
    write_json(folder / METRICS_FILE, metrics)
    return metrics
