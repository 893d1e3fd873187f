"""Experiment tracking. A tracker gets the config and the metrics, and nothing else."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from omegaconf import DictConfig

from datamodules.errors import InputError
from meterhound.config.compose import plain
from sweeps.errors import TrialPruned

if TYPE_CHECKING:
    import wandb
    from lightning.pytorch.loggers import Logger

# By default W&B also records the console, the command line, the code, the machine and its user.
PRIVATE: dict[str, Any] = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "host": "meterhound",
    "sagemaker_disable": True,
    "save_code": False,
    "x_disable_machine_info": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}


def import_wandb() -> Any:
    """W&B's client, without its crash reports, which are sent even in offline mode."""
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    return wandb


@contextmanager
def wandb_run(logger: DictConfig, folder: Path, config: dict[str, Any]) -> Iterator["wandb.Run"]:
    """A W&B run that is finished on exit, with `state` in its summary: finished, pruned or failed."""
    wandb = import_wandb()
    root = Path(logger.dir or folder)
    root.mkdir(parents=True, exist_ok=True)
    try:
        run = wandb.init(
            mode="online" if logger.online else "offline",
            dir=root,
            config=config,
            reinit="create_new",
            settings=wandb.Settings(silent=True, symlink=False, **PRIVATE),
            **{key: logger[key] for key in ("entity", "project", "group", "name", "job_type")},
        )
    except wandb.Error as error:
        cause = " ".join(str(error).split())
        raise InputError(f"W&B could not start ({cause}). Run `wandb login`, or pass logger=csv.") from error
    state = "failed"
    try:
        yield run
        state = "finished"
    except TrialPruned:
        state = "pruned"
        raise
    finally:
        run.summary["state"] = state
        run.finish(exit_code=int(state == "failed"))


@contextmanager
def tracked(cfg: DictConfig, folder: Path) -> Iterator["Logger | Literal[False]"]:
    """The Lightning logger that `cfg.logger` asks for."""
    from lightning.pytorch.loggers import CSVLogger, WandbLogger
    from lightning.pytorch.utilities import rank_zero_only

    class MetricsOnly(WandbLogger):
        def log_hyperparams(self, params: Any) -> None:
            """A module's arguments may hold values taken from the data; the run has the config already."""

        def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
            # One name for whatever is being optimised, so that one dashboard serves every search.
            objective = metrics.get(f"val/{cfg.objective.metric}")
            super().log_metrics(metrics if objective is None else {**metrics, "objective": objective}, step)

    if cfg.logger.kind == "csv":
        logger = CSVLogger(folder, name="log", version="")
        try:
            yield logger
        finally:
            logger.save()  # the final metrics come after the trainer's own last save
    elif cfg.logger.kind == "wandb" and getattr(rank_zero_only, "rank", 0) == 0:
        with wandb_run(cfg.logger, folder, plain(cfg)) as run:
            yield MetricsOnly(experiment=run, save_dir=folder)
    else:
        yield False
