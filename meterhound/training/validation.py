"""Validation during a fit: when it is due, its metrics, and the epoch that did best."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import pandas as pd
from lightning.pytorch import Trainer
from torch import Tensor

from datamodules.errors import InputError
from lightning_modules.callbacks import EpochMetrics
from lightning_modules.estimator import EstimatorDetector
from meterhound.config.objective import direction
from meterhound.config.settings import FitSettings
from meterhound.evaluation.evaluator import Evaluator, Metrics, prefixed, with_scores

# Called after each validation that more training will follow. A search prunes a trial by raising from it.
OnEpoch = Callable[[int, Metrics], None]


def log_epochs(trainer: Trainer, records: list[Metrics]) -> None:
    """One row for each epoch, where Lightning would write one for each hook, and number it by steps."""
    for logger, record in product(trainer.loggers, records):
        logger.log_metrics(record, step=int(record["epoch"]))


class Validation(EpochMetrics):
    """Logs the metrics that reports give. The best weights stay in its state, so that one file resumes a run."""

    def __init__(self, settings: FitSettings, rows: pd.DataFrame, on_epoch: OnEpoch | None) -> None:
        super().__init__(logger=False)
        self.settings, self.rows, self.on_epoch = settings, rows, on_epoch
        self.history: list[Metrics] = []
        self.best: dict[str, Tensor] = {}
        self.best_value, self.best_epoch = -math.inf, 0
        self.finished = False
        self.latest_outputs: Tensor | None = None
        self._record: Metrics = {}

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        # The last epoch is always validated, so the choice of epochs is made here and not by Lightning.
        self._every, trainer.check_val_every_n_epoch = trainer.check_val_every_n_epoch or 1, 1
        trainer.limit_val_batches = trainer.val_check_interval = 1.0

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        epochs = trainer.current_epoch + 1
        # Learning slows as it goes, so validating less and less often loses little.
        last = max((each["epoch"] + 1 for each in self.history if "val/auroc" in each), default=0)
        grown = epochs >= last * (1 + self.settings.check_growth)
        due = grown and module.is_complete(epochs - 1) and epochs % self._every == 0
        trainer.limit_val_batches = float(due or epochs == trainer.max_epochs)

    def on_train_batch_end(self, trainer: Trainer, module: Any, *step: Any) -> None:
        super().on_train_batch_end(trainer, module, *step)
        if trainer.should_stop or trainer.global_step == trainer.max_steps:  # this epoch is the last
            trainer.should_stop, trainer.limit_val_batches = True, 1.0

    def metrics(self, module: Any, outputs: Tensor, label: Tensor) -> Metrics:
        self.latest_outputs, scored = outputs, with_scores(self.rows, outputs, module)
        metrics, monitor = Evaluator.fitted(self.settings, scored).headline(scored), self.settings.monitor
        if monitor not in metrics:
            raise InputError(f"monitor={monitor} is not one of this task's metrics: {', '.join(metrics)}.")
        value = metrics[monitor] if direction(monitor) == "maximize" else -metrics[monitor]
        if not isinstance(module, EstimatorDetector) and (value > self.best_value or self.settings.patience is None):
            self.best, self.best_value, self.best_epoch = module.export(), value, module.current_epoch
        return metrics

    def log_split(self, trainer: Trainer, module: Any, split: str, metrics: Metrics) -> None:
        if split == "train" and not math.isfinite(metrics["loss"]):
            epoch = trainer.current_epoch
            raise FloatingPointError(f"The loss is not finite in epoch {epoch}. Lower model.learning_rate.")
        super().log_split(trainer, module, split, metrics)
        self._record = prefixed(split, metrics) | self._record

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        known = [] if trainer.sanity_checking else ["train/loss", *trainer.callback_metrics]
        for stopping in trainer.early_stopping_callbacks:
            if known and stopping.monitor not in known:
                raise InputError(f"Early stopping cannot watch {stopping.monitor}. There are {', '.join(known)}.")

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        super().on_train_epoch_end(trainer, module)
        epoch = trainer.current_epoch
        record, self._record = {"epoch": epoch, **self._record}, {}
        self.history.append(record)
        log_epochs(trainer, [record])
        stops = trainer.should_stop and epoch + 1 >= (trainer.min_epochs or 0)
        self.finished = stops or epoch + 1 == trainer.max_epochs
        if self.on_epoch and "val/auroc" in record and not self.finished:
            self.on_epoch(epoch, record)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("history", "best", "best_value", "best_epoch", "finished")}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)
