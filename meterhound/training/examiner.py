"""Validation after each epoch: the history, the best weights, and when to stop."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any, cast

import pandas as pd
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor

from datamodules.errors import InputError
from datamodules.samples import Samples
from lightning_modules.detector import Detector
from meterhound.config.compose import Config
from meterhound.config.objective import direction
from meterhound.evaluation.evaluator import Evaluator, Metrics, scored_rows

OnEpoch = Callable[[int, Metrics], None]


def prefixed(prefix: str, figures: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in figures.items()}


def log_epochs(trainer: Trainer, records: list[Metrics]) -> None:
    for logger, record in product(trainer.loggers, records):
        logger.log_metrics(record, step=int(record["epoch"]))


class Examiner(Callback):
    def __init__(self, config: Config, validation: Samples, on_epoch: OnEpoch | None) -> None:
        self.config, self.validation, self.on_epoch = config, validation, on_epoch
        self.history: list[Metrics] = []
        self.best: dict[str, Tensor] = {}
        self.best_value, self.best_epoch = -math.inf, -1
        self.best_rows: pd.DataFrame | None = None  # spares scoring them again; not kept in checkpoints
        self.out_of_patience = False
        self._stand_in: Samples | None = None
        self._losses: list[Tensor] = []

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        if outputs:
            self._losses.append(outputs["loss"])

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        model, epoch = cast(Detector, module), trainer.current_epoch
        record: Metrics = {"epoch": epoch}
        if self._losses:
            record["train/loss"] = float(sum(self._losses)) / len(self._losses)
            self._losses.clear()
            if not math.isfinite(record["train/loss"]):
                raise FloatingPointError(f"The loss is not finite in epoch {epoch}. Lower model.learning_rate.")

        # Learning slows as it goes, so validating less and less often loses little.
        last = max((each["epoch"] + 1 for each in self.history if "val/auroc" in each), default=0)
        grown = epoch + 1 >= last * (1 + self.config["check_growth"])
        due = grown and model.is_complete(epoch) and (epoch + 1) % (trainer.check_val_every_n_epoch or 1) == 0
        examined = due or epoch + 1 == trainer.max_epochs
        if examined:
            if self._stand_in is None:
                self._stand_in = replace(self.validation, inputs=model.precomputed(self.validation.inputs, False))
            rows = scored_rows(model, self._stand_in)
            figures = Evaluator.fitted(self.config, rows).headline(rows)
            record |= prefixed("val", figures)
            self._keep_if_best(model, rows, figures, epoch)
            trainer.should_stop |= self.out_of_patience
        self.history.append(record)
        log_epochs(trainer, [record])
        if examined and self.on_epoch:
            self.on_epoch(epoch, record)

    def _keep_if_best(self, model: Detector, rows: pd.DataFrame, figures: Metrics, epoch: int) -> None:
        monitor, patience = self.config["monitor"], self.config["patience"]
        if monitor not in figures:
            raise InputError(f"monitor={monitor} is not one of this task's metrics: {', '.join(figures)}.")
        value = figures[monitor] if direction(monitor) == "maximize" else -figures[monitor]
        if value > self.best_value or patience is None:
            self.best, self.best_value, self.best_epoch = model.export(), value, epoch
            # A stand-in may be rounded, and what is reported must be what the saved model scores.
            self.best_rows = rows if self._stand_in and self._stand_in.inputs is self.validation.inputs else None
        self.out_of_patience = patience is not None and epoch - self.best_epoch >= patience

    def state_dict(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("history", "best", "best_value", "best_epoch", "out_of_patience")
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)
