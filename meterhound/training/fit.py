"""One model, fitted under Lightning."""

import logging
import time
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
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
from meterhound.training.examiner import Examiner, OnEpoch, log_epochs
from meterhound.training.progress import Progress

logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
logging.getLogger("lightning.fabric").setLevel(logging.WARNING)
for expected in (
    ".*configure_optimizers` returned `None`",  # trees have no optimiser
    ".*number of training batches",
    ".*isinstance.treespec, LeafSpec",
    ".*Checkpoint directory .* exists and is not empty",  # a run that resumes
    "Experiment logs directory .* exists and is not empty",  # which logs its earlier epochs again
    "GPU available but not used",  # by a model that has no use for one
):
    warnings.filterwarnings("ignore", expected)


@dataclass(frozen=True)
class Fit:
    model: Detector
    spec: InputSpec
    history: pd.DataFrame
    best_epoch: int
    validation: pd.DataFrame  # its rows, as the kept weights score them
    seconds: float


class SeedEachEpoch(Callback):
    """Dropout then depends on the epoch alone, so that a resumed run equals an unbroken one."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        entropy = np.random.SeedSequence([self.seed, trainer.current_epoch, trainer.global_rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))


def build_trainer(given: Config, callbacks: list[Callback], logger: Any, folder: Path) -> Trainer:
    settings = {
        **given,
        "callbacks": callbacks,
        "logger": logger,
        "default_root_dir": folder,
        "enable_checkpointing": any(isinstance(callback, ModelCheckpoint) for callback in callbacks),
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "reload_dataloaders_every_n_epochs": 1,  # training theft is drawn afresh
        "use_distributed_sampler": False,
    }
    several = settings["devices"] != 1 or settings["num_nodes"] > 1
    if settings["strategy"] == "ddp" or (settings["strategy"] == "auto" and several):
        settings["strategy"] = "ddp_find_unused_parameters_true"  # a staged model rests one stage
    try:
        return Trainer(**settings)
    except (TypeError, ValueError, MisconfigurationException) as error:
        raise InputError(f"trainer: {' '.join(str(error).split())}") from error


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
    has_gradients = not isinstance(model, EstimatorDetector)
    if not has_gradients and (config["data"]["batch_size"] is not None or config["trainer"]["devices"] != 1):
        raise InputError(
            f"model={config['name']} is fitted in one step: keep data.batch_size=null and trainer.devices=1."
        )

    examiner = Examiner(config, data.samples("val"), on_epoch)
    callbacks: list[Callback] = [SeedEachEpoch(config["seed"]), examiner]
    if title and config["trainer"]["enable_progress_bar"]:
        callbacks.append(Progress(title, examiner))
    if checkpoint and has_gradients:
        callbacks.append(ModelCheckpoint(checkpoint.parent, checkpoint.stem, enable_version_counter=False))
    on_cpu = {} if has_gradients else {"accelerator": "cpu"}  # an estimator works on NumPy's arrays
    trainer = build_trainer(config["trainer"] | on_cpu, callbacks, logger, folder)
    data.device = trainer.strategy.root_device
    data.before_epoch = partial(model.precomputed, training=True)

    model.prepare(lambda: data.training_samples(0).batch())
    resumed = checkpoint if checkpoint and checkpoint.exists() else None
    if resumed:
        examiner.load_state_dict(torch.load(resumed, "cpu", weights_only=True)["callbacks"][examiner.state_key])
        log_epochs(trainer, examiner.history)  # a logger starts afresh
    if not examiner.out_of_patience:
        try:
            trainer.fit(model, datamodule=data, ckpt_path=resumed, weights_only=True)
        except SettingError as error:
            raise InputError(str(error)) from error
    if examiner.best:
        model.restore(examiner.best)
    validation = scored_rows(model, examiner.validation) if examiner.best_rows is None else examiner.best_rows
    return Fit(
        model, spec, pd.DataFrame(examiner.history), examiner.best_epoch, validation, time.perf_counter() - started
    )
