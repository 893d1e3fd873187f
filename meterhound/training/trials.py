"""What a search's workers call."""

from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import DictConfig

from datamodules.cache import DataCache
from datamodules.splits import val_fold_count
from meterhound.evaluation.evaluator import OTHER_OUTPUT, Metrics, pooled
from meterhound.runs.output_files import whole_or_nothing
from meterhound.runs.saved_model import weights_file
from meterhound.runs.trial_files import MEMBER_FILE, Validated
from meterhound.threads import sharing_cores
from meterhound.tracking.loggers import tracked
from meterhound.training.combine import run_ensemble
from meterhound.training.experiment import Experiment
from meterhound.training.finish import evaluate, finish
from meterhound.training.fit import fit_detector, with_trainer
from meterhound.training.run import run_experiment
from meterhound.training.validation import OnEpoch

__all__ = ["describe_exam", "run_ensemble", "run_experiment", "run_scout", "run_trial"]

FEWEST_IN_A_FOLD = 5  # thieves: with fewer in one fold, another may have none


def describe_exam(cfg: DictConfig, cache: DataCache) -> dict[str, Any]:
    """What a search must know before it starts."""
    experiment = Experiment(cfg, cache)
    return {
        "fingerprint": experiment.data.exam_fingerprint(),
        "simulated": experiment.data.tables.simulated,
        "val_positives": experiment.val_thieves,
        "val_folds": val_fold_count(experiment.data.settings) if experiment.val_thieves >= FEWEST_IN_A_FOLD else 1,
        "metrics": experiment.metric_names,
    }


@sharing_cores()
def run_scout(cfg: DictConfig, folder: Path, on_epoch: OnEpoch, cache: DataCache, share: float) -> Metrics:
    """A whole run in miniature, for about `share` of its work. It reports once, at its end, and keeps nothing."""
    draws = ceil(share * cfg.data.draws)
    share, cfg.data.draws = share * cfg.data.draws / draws, draws
    experiment = Experiment(cfg, cache)
    model = experiment.new_model(experiment.data)
    epochs = model.shorten(share, experiment.settings.trainer.max_epochs)
    settings = with_trainer(experiment.settings, max_epochs=epochs, check_val_every_n_epoch=epochs)
    with tracked(experiment.config, folder) as logger:
        *_, metrics = fit_detector(model, experiment.data, settings, folder, logger).history.to_dict("records")
        on_epoch(0, metrics)
    return metrics


@sharing_cores()
def run_trial(
    cfg: DictConfig,
    folder: Path,
    on_epoch: OnEpoch | None,
    cache: DataCache,
    val_fold: int = 0,
    keep_model: bool = False,
) -> Metrics:
    """A search's run: it is silent, and never scores the test split."""
    experiment = Experiment(cfg, cache, val_fold=val_fold)
    settings, data = experiment.settings, experiment.data
    folder.mkdir(parents=True, exist_ok=True)
    with tracked(experiment.config, folder) as logger:
        fit = fit_detector(experiment.new_model(data), data, settings, folder, logger, on_epoch)
        result = evaluate(fit, data, settings, with_test=False)
        rows = pooled(result.rows["val"], result.unseen.get("val"))
        outputs = np.column_stack([rows.filter(like=OTHER_OUTPUT), rows["score"]])
        Validated(rows["customer"], rows["label"], outputs, rows.get("verdict", rows["theft"].iloc[:0])).save(folder)
        if keep_model:
            with whole_or_nothing(folder / MEMBER_FILE) as draft:
                draft.write_bytes(weights_file(fit.model))
        metrics = finish(result.metrics(), folder, logger)
    return metrics | {"epochs": len(fit.history)}  # `on_epoch` never hears of the last one
