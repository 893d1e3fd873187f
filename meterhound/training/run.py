"""One run, from config to run folder."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig

from datamodules.cache import DataCache
from datamodules.splits import SPLITS
from datamodules.tables import Source
from lightning_modules.detector import Detector
from meterhound.evaluation.evaluator import Metrics
from meterhound.evaluation.folds import count_thieves
from meterhound.evaluation.results import Results
from meterhound.runs.feature_sets import FeatureSet
from meterhound.runs.folder import RESUME_FOLDER, claimed, refuse_taken
from meterhound.threads import sharing_cores
from meterhound.tracking.loggers import tracked
from meterhound.training.experiment import Experiment
from meterhound.training.finish import evaluate, finish, save_model, write_results
from meterhound.training.fit import fit_detector, with_trainer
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
        save_model(
            experiment, model, [FeatureSet(data, FeatureSet.of(results.first.data).listed)], results.first, folder
        )
        write_results(experiment, results, seconds, folder)
        return finish(results.metrics, folder, logger)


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
        folds.append(evaluate(fit, data, settings, data.has_test))
    return Results(settings, folds), model, seconds
