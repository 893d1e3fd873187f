"""A run's last steps: its metrics, and the files of its folder."""

from pathlib import Path
from typing import Any

import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.samples import Split
from lightning_modules.detector import Detector
from meterhound.config.settings import EvaluationSettings
from meterhound.evaluation.calibration import fit_calibration, fit_to_unlabelled
from meterhound.evaluation.evaluator import Evaluator, Metrics, scored_rows, with_scores
from meterhound.evaluation.folds import FoldResult
from meterhound.evaluation.results import Results
from meterhound.runs.description import TRAINING_FILE
from meterhound.runs.feature_sets import FeatureSet
from meterhound.runs.folder import METRICS_FILE, PREDICTIONS_FILE, write_json
from meterhound.runs.output_files import replacing
from meterhound.runs.provenance import TrainedOn, content_hash, hash_text
from meterhound.runs.saved_model import Calibration, SavedModel, joint_inputs
from meterhound.scoring.predict import predict
from meterhound.training.experiment import Experiment
from meterhound.training.fit import Fit


def evaluate(fit: Fit, data: MeterDataModule, settings: EvaluationSettings, with_test: bool) -> FoldResult:
    validation = with_scores(data.split("val").rows, fit.outputs, fit.model)
    rows = {"val": validation} | ({"test": scored_rows(fit.model, data.samples("test"))} if with_test else {})
    unseen = {name: scored_rows(fit.model, samples) for name in rows if (samples := data.unseen_samples(name))}
    return FoldResult(data, Evaluator.fitted(settings, validation), rows, unseen, fit.history, fit.best_epoch)


def split_scores(model: Detector, feature_sets: list[FeatureSet], split: Split) -> pd.DataFrame:
    return with_scores(split.rows, predict(model, joint_inputs(feature_sets, split.tables, split.rows)), model)


def calibrate(model: Detector, feature_sets: list[FeatureSet], fold: FoldResult) -> Calibration:
    if (splits := fold.data.calibration_splits()) is None:
        return fit_calibration(fold.rows["val"], real_labels=fold.data.task.table.needs_label)
    return fit_to_unlabelled(*(split_scores(model, feature_sets, split)["score"].to_numpy() for split in splits))


def save_model(
    experiment: Experiment, model: Detector, feature_sets: list[FeatureSet], fold: FoldResult, folder: Path
) -> None:
    SavedModel(
        name=experiment.settings.name,
        model=model,
        architecture=Detector.describe(experiment.config["model"]),
        feature_sets=feature_sets,
        threshold=fold.evaluator.threshold,
        calibration=calibrate(model, feature_sets, fold),
        prevalence=experiment.settings.prevalence,
        tiers=experiment.settings.tiers,
        simulated=fold.data.tables.simulated,
        training_data=fold.data.profile(),
        trained_on=TrainedOn.of(fold.data.known_to("train")[0]),
    ).save(folder)


def write_results(experiment: Experiment, results: Results, seconds: float, folder: Path) -> None:
    from meterhound.reports.run import write_run_report  # trials do not pay for matplotlib

    data = results.first.data
    facts = {
        "exam": data.exam_fingerprint(),
        "data_hash": hash_text(content_hash(data.recorded)),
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


def finish(metrics: Metrics, folder: Path, logger: Any) -> Metrics:
    """The metrics file comes last: it marks the run as finished."""
    if logger:
        logger.log_metrics({name: value for name, value in metrics.items() if "/group/" not in name})
    write_json(folder / METRICS_FILE, metrics)
    return metrics
