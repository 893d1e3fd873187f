"""One run, from config to run folder."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig

from datamodules.base import MeterDataModule
from datamodules.cache import DataCache
from datamodules.samples import feature_list
from datamodules.splits import SPLITS
from datamodules.tables import Source
from lightning_modules.detector import Detector
from meterhound.config.settings import EvaluationSettings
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
from meterhound.training.experiment import Experiment
from meterhound.training.fit import Fit, fit_detector, with_trainer
from meterhound.training.validation import OnEpoch


@sharing_cores()
def run_experiment(
    cfg: DictConfig,
    folder: Path,
    *,
    cache: DataCache | None = None,
    on_epoch: OnEpoch | None = None,
    source: Source | None = None,
) -> Metrics:
    """Train, evaluate and save."""
    writes = getattr(rank_zero_only, "rank", 0) == 0  # under DDP, one process does
    if writes:
        refuse_taken(folder)
    experiment = Experiment(cfg, cache, source)
    settings, data = experiment.settings, experiment.data
    with (
        claimed(folder, experiment.config, data.exam_fingerprint()) if writes else nullcontext(),
        tracked(experiment.config, folder) if writes else nullcontext(False) as logger,
    ):
        results, model, seconds = _train_folds(experiment, folder, logger, on_epoch)
        for name, comparison in settings.comparisons.items():
            results.comparisons[name] = _train_folds(experiment.beside(name, comparison), folder)[0]

        if settings.refit and not data.has_test:
            # Validation is now trained on, so it chooses nothing more: length, threshold and calibration carry over.
            data, started = experiment.fold(0), time.perf_counter()
            data.refitting = True
            fixed = with_trainer(settings, max_epochs=results.first.best_epoch + 1).model_copy(
                update={"patience": None}
            )
            model = fit_detector(experiment.new_model(data), data, fixed, folder, title="on all the data").model
            seconds += time.perf_counter() - started

        if not writes:
            return {}
        _saved_model(experiment, data, model, results.first).save(folder)
        _write_results(experiment, results, seconds, folder)
        return _finish(results.metrics, folder, logger)


@sharing_cores()
def run_trial(cfg: DictConfig, folder: Path, on_epoch: OnEpoch | None, cache: DataCache) -> Metrics:
    """A search's run: it is silent, saves only its metrics, and never scores the test split."""
    experiment = Experiment(cfg, cache)
    settings, data = experiment.settings, experiment.data
    folder.mkdir(parents=True, exist_ok=True)
    with tracked(experiment.config, folder) as logger:
        fit = fit_detector(experiment.new_model(data), data, settings, folder, logger, on_epoch)
        metrics = _finish(_evaluate(fit, data, settings, with_test=False).metrics(), folder, logger)
    return metrics | {"epochs": len(fit.history)}  # `on_epoch` never hears of the last one


def describe_exam(cfg: DictConfig, cache: DataCache) -> dict[str, Any]:
    """What a search must know before it starts."""
    experiment = Experiment(cfg, cache)
    return {
        "fingerprint": experiment.data.exam_fingerprint(),
        "simulated": experiment.data.tables.simulated,
        "val_positives": experiment.val_thieves,
        "metrics": experiment.metric_names,
    }


def _evaluate(fit: Fit, data: MeterDataModule, settings: EvaluationSettings, with_test: bool) -> FoldResult:
    rows = {"val": fit.validation} | ({"test": scored_rows(fit.model, data.samples("test"))} if with_test else {})
    return FoldResult(data, Evaluator.fitted(settings, fit.validation), rows, fit.history, fit.best_epoch)


def _train_folds(
    experiment: Experiment, folder: Path, logger: Any = False, on_epoch: OnEpoch | None = None
) -> tuple[Results, Detector, float]:
    """The results of all folds, and the first one's model and seconds of training."""
    settings, count = experiment.settings, experiment.data.settings.folds * experiment.data.settings.repeats
    folds = []
    for number in range(count):
        data, started = experiment.fold(number), time.perf_counter()
        for split in SPLITS[1 : 2 + data.has_test]:
            count_thieves(data, split)
        title = settings.name if count == 1 else f"{settings.name} {number + 1}/{count}"
        checkpoint = folder / RESUME_FOLDER / f"{settings.name}-{number}.ckpt"
        fit = fit_detector(experiment.new_model(data), data, settings, folder, logger, on_epoch, checkpoint, title)
        if number == 0:
            model, seconds, logger = fit.model, time.perf_counter() - started, False
        folds.append(_evaluate(fit, data, settings, data.has_test))
    return Results(settings, folds), model, seconds


def _saved_model(experiment: Experiment, data: MeterDataModule, model: Detector, fold: FoldResult) -> SavedModel:
    return SavedModel(
        name=experiment.settings.name,
        model=model,
        architecture=Detector.describe(experiment.config["model"]),
        data=data,
        features=feature_list(fold.data.samples("val").inputs),
        threshold=fold.evaluator.threshold,
        calibration=fit_calibration(fold.rows["val"]),
        prevalence=experiment.settings.prevalence,
        tiers=experiment.settings.tiers,
        simulated=data.tables.simulated,
        training_data=data.profile(),
    )


def _write_results(experiment: Experiment, results: Results, seconds: float, folder: Path) -> None:
    from meterhound.reports.run import write_run_report  # trials do not pay for matplotlib

    data = results.first.data
    facts = {
        "exam": data.exam_fingerprint(),
        "simulated": data.tables.simulated,
        "seconds": seconds,
        "input_notes": dict(data.tables.notes),
    }
    with replacing(folder / TRAINING_FILE) as draft:
        write_json(draft, {"facts": facts, "config": experiment.config})
    tables = {"tiers": results.tiers, "curves": results.first.history, "resamples": results.resampled}
    for name, table in tables.items():
        with replacing(folder / f"{name}.csv") as draft:
            table.to_csv(draft, index=False)
    with replacing(folder / PREDICTIONS_FILE) as draft:
        draft.touch(0o600)  # the one file here with customers' ids
        results.predictions.to_parquet(draft, index=False)
    write_run_report(results, experiment.config, folder / "report.html")


def _finish(metrics: Metrics, folder: Path, logger: Any) -> Metrics:
    """The metrics file comes last: it marks the run as finished."""
    if logger:
        logger.log_metrics({name: value for name, value in metrics.items() if "/group/" not in name})
    write_json(folder / METRICS_FILE, metrics)
    return metrics
