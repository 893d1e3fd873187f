"""One model, fitted under Lightning."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning.pytorch import Callback
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from datamodules.base import MeterDataModule
from datamodules.batch import InputSpec
from datamodules.errors import InputError
from lightning_modules.detector import Detector
from lightning_modules.estimator import EstimatorDetector
from lightning_modules.registry import SettingError
from meterhound.config.components import build_model, settings_of
from meterhound.config.compose import Config
from meterhound.evaluation.evaluator import scored_rows
from meterhound.training.callbacks import SeedEachEpoch
from meterhound.training.checkpoints import ResumeCheckpoint, callback_state
from meterhound.training.examiner import OnEpoch
from meterhound.training.progress import Progress
from meterhound.training.trainer import build_trainer
from meterhound.training.validation import Validation, log_epochs


@dataclass(frozen=True)
class Fit:
    model: Detector
    spec: InputSpec
    history: pd.DataFrame
    best_epoch: int
    validation: pd.DataFrame  # its rows, as the kept weights score them
    seconds: float


def fit_detector(
    config: Config,
    data: MeterDataModule,
    folder: Path,
    logger: Any = False,
    on_epoch: OnEpoch | None = None,
    checkpoint: Path | None = None,
    title: str | None = None,
) -> Fit:
    """Train, and keep the weights that did best on validation. An existing `checkpoint` is resumed."""
    started = time.perf_counter()
    with settings_of("data.simulator"):
        spec = data.input_spec()
    torch.manual_seed(config["seed"])
    model = build_model(config, spec)
    one_step = isinstance(model, EstimatorDetector)
    if one_step:
        if config["data"]["batch_size"] is not None or config["trainer"]["devices"] != 1:
            raise InputError(
                f"model={config['name']} is fitted in one step: keep data.batch_size=null and trainer.devices=1."
            )
        config = config | {"trainer": config["trainer"] | {"accelerator": "cpu"}}  # it works on NumPy's arrays
    if one_step or not config["trainer"].get("enable_checkpointing", True):
        checkpoint = None

    validation = Validation(config, data.samples("val").rows, on_epoch)
    callbacks: list[Callback] = [SeedEachEpoch(config["seed"]), validation]
    if title and config["trainer"]["enable_progress_bar"]:
        callbacks.append(Progress(title, f"val/{config['monitor']}"))
    if checkpoint:
        callbacks.append(ResumeCheckpoint(checkpoint))
    trainer = build_trainer(config, callbacks, logger, folder)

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
    # A network's cached features may be rounded, and what is reported must be what the saved model scores.
    rows = validation.scored if one_step else scored_rows(model, data.samples("val"))
    history = pd.DataFrame(validation.history)
    return Fit(model, spec, history, validation.best_epoch, rows, time.perf_counter() - started)
