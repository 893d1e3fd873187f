"""One model, fitted under Lightning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from lightning.pytorch import Callback
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from torch import Tensor

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from lightning_modules.detector import Detector
from lightning_modules.estimator import EstimatorDetector
from lightning_modules.registry import SettingError
from meterhound.config.settings import FitSettings
from meterhound.scoring.predict import predict
from meterhound.training.callbacks import SeedEachEpoch
from meterhound.training.checkpoints import ResumeCheckpoint, callback_state
from meterhound.training.progress import Progress
from meterhound.training.trainer import build_trainer
from meterhound.training.validation import OnEpoch, Validation, log_epochs


@dataclass(frozen=True)
class Fit:
    model: Detector
    history: pd.DataFrame
    best_epoch: int
    validate: Callable[[], Tensor]

    @cached_property
    def outputs(self) -> Tensor:
        """Of the kept weights, on validation."""
        return self.validate()


def with_trainer(settings: FitSettings, **changes: Any) -> FitSettings:
    return settings.model_copy(update={"trainer": settings.trainer.model_copy(update=changes)})


def fit_detector(
    model: Detector,
    data: MeterDataModule,
    settings: FitSettings,
    folder: Path,
    logger: Any = False,
    on_epoch: OnEpoch | None = None,
    checkpoint: Path | None = None,
    title: str | None = None,
) -> Fit:
    """Train, and keep the weights that did best on validation. An existing `checkpoint` is resumed."""
    one_step = isinstance(model, EstimatorDetector)
    if one_step:
        if data.settings.batch_size is not None or settings.trainer.devices != 1:
            raise InputError("This model is fitted in one step: keep data.batch_size=null and trainer.devices=1.")
        settings = with_trainer(settings, accelerator="cpu")  # it works on NumPy's arrays
    if one_step or not settings.trainer.enable_checkpointing:
        checkpoint = None

    validation = Validation(settings, data.samples("val").rows, on_epoch)
    callbacks: list[Callback] = [SeedEachEpoch(settings.seed), validation]
    if title and settings.trainer.enable_progress_bar:
        callbacks.append(Progress(title, f"val/{settings.monitor}"))
    if checkpoint:
        callbacks.append(ResumeCheckpoint(checkpoint))
    trainer = build_trainer(settings, callbacks, logger, folder)

    resumed = checkpoint and callback_state(checkpoint, validation.state_key)
    if resumed:
        validation.load_state_dict(resumed)
        log_epochs(trainer, validation.history)  # a logger starts afresh
    if not (validation.finished and validation.best):
        try:
            trainer.fit(model, datamodule=data, ckpt_path=checkpoint if resumed else None, weights_only=True)
        except (SettingError, MisconfigurationException) as error:
            raise InputError(" ".join(str(error).split())) from error
    if validation.best:
        model.restore(validation.best)

    def validate() -> Tensor:
        # A network's cached features may be rounded, and what is reported must be what the saved model scores.
        outputs = validation.latest_outputs if one_step else None
        return predict(model, data.samples("val").inputs) if outputs is None else outputs

    return Fit(model, pd.DataFrame(validation.history), validation.best_epoch, validate)
