"""Lightning's Trainer, from the `trainer` and `callbacks` settings."""

import logging
import warnings
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping, ProgressBar
from lightning.pytorch.plugins import CheckpointIO
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from datamodules.errors import InputError
from lightning_modules.registry import find_class
from meterhound.config.compose import Config
from meterhound.config.objective import direction
from meterhound.config.settings import FitSettings
from meterhound.training.checkpoints import WholeCheckpoints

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

REFUSED = {
    "logger": "Choose logger=wandb, csv or none",
    "limit_val_batches": "Validation uses all its rows; data.val_share sets how many there are",
    "val_check_interval": "Validation follows an epoch; data.epoch_size sets how long one is",
    "reload_dataloaders_every_n_epochs": "Every epoch draws its own samples",
}


def as_list(given: Any) -> list[Any]:
    """One block, a list of them, or a mapping of names to them. A null leaves its place empty."""
    if isinstance(given, dict) and "_target_" not in given:
        given = list(given.values())
    return [each for each in (given if isinstance(given, list) else [given]) if each is not None]


def instantiated(settings: Config) -> Config:
    """With the blocks among the values built. Hydra is spared the rest, which would cost each trial 10 ms."""
    nested = {key: value for key, value in settings.items() if isinstance(value, dict | list)}
    return settings | instantiate(nested, _convert_="all") if nested else dict(settings)


def configured_callbacks(fit: FitSettings) -> list[Callback]:
    """Early stopping takes from `monitor` and `patience` what its own block leaves out."""
    callbacks = []
    for block in as_list(fit.callbacks) + as_list(fit.trainer.callbacks):
        if not isinstance(block, dict):
            raise InputError(f"The callback {block} must be a block, as in {{_target_: {block}}}.")
        found, settings = find_class(block, Callback)
        if issubclass(found, EarlyStopping):
            settings = {"monitor": f"val/{fit.monitor}", "patience": fit.patience} | settings
            split, _, metric = settings["monitor"].partition("/")
            mode = direction(metric)[:3] if split == "val" else "min"
            settings = {"mode": mode, "check_on_train_epoch_end": split == "train"} | settings
            if settings["patience"] is None:
                continue
        callbacks.append(found(**instantiated(settings)))
    return callbacks


def _arguments(fit: FitSettings, own: list[Callback], folder: Path) -> dict[str, Any]:
    given = instantiated(fit.trainer.model_dump() | {"callbacks": None})
    callbacks, plugins = own + configured_callbacks(fit), as_list(given.get("plugins"))
    if not any(isinstance(plugin, CheckpointIO) for plugin in plugins):
        plugins.append(WholeCheckpoints())
    several = given["devices"] != 1 or given["num_nodes"] > 1
    if given["strategy"] == "ddp" or (given["strategy"] == "auto" and several):
        given["strategy"] = "ddp_find_unused_parameters_true"  # a staged model rests one stage
    return {
        "default_root_dir": folder,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        **given,
        "callbacks": callbacks,
        "plugins": plugins,
        # These two choose our checkpoint and our bar. Left on, Lightning would add its own.
        "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
        "enable_progress_bar": any(isinstance(callback, ProgressBar) for callback in callbacks),
    }


def build_trainer(fit: FitSettings, own: list[Callback], logger: Any, folder: Path) -> Trainer:
    """`own` callbacks run ahead of those in the config."""
    for key in REFUSED:
        if key in fit.trainer.model_fields_set:
            raise InputError(f"trainer.{key} cannot be set. {REFUSED[key]}.")
    try:
        return Trainer(**_arguments(fit, own, folder), logger=logger)
    except (TypeError, ValueError, ImportError, InstantiationException, MisconfigurationException) as error:
        raise InputError(f"trainer: {' '.join(str(error).split())}") from error
