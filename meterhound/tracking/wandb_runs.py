"""W&B runs that send only what they are given, and whose failures never stop the work that they record."""

import os
import shlex
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meterhound.tracking.config import tracked_config
from sweeps.errors import TrialPruned, one_line

if TYPE_CHECKING:
    import pandas as pd
    from wandb import Run

# By default W&B also records the console, the command line, the script, the code, the machine and its user.
PRIVATE: dict[str, Any] = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "docker": "",
    "host": "meterhound",
    "label_disable": True,
    "program": "meterhound",
    "program_abspath": "meterhound",
    "program_relpath": "meterhound",
    "sagemaker_disable": True,
    "save_code": False,
    "x_disable_machine_info": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}
# Seconds. By default W&B waits for ever to finish. Each has a variable, such as WANDB_FINISH_TIMEOUT.
TIMEOUTS = {"init_timeout": 30, "finish_timeout": 60}
OFFLINE_SECONDS_AFTER_FAILURE = 600  # so that a search does not wait for a dead server in every trial
RUN_IDENTITY = ("RUN_ID", "RESUME", "RESUME_FROM", "FORK_FROM", "SWEEP_ID", "SWEEP_PARAM_PATH", "LAUNCH")
SEARCH_JOBS = ("trial", "scout", "confirm", "best", "summary")

_offline_until = 0.0


def import_wandb() -> Any:
    """W&B's client, without its crash reports, which are sent even in offline mode."""
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    return wandb


def forget_run_identity() -> None:
    """These variables name one run, into which all the runs of a search or grid would merge."""
    for name in RUN_IDENTITY:
        os.environ.pop(f"WANDB_{name}", None)


@contextmanager
def surviving(consequence: str) -> Iterator[None]:
    """An error of the tracker's costs one line, and a while offline."""
    global _offline_until
    try:
        yield
    except Exception as error:
        _offline_until = time.monotonic() + OFFLINE_SECONDS_AFTER_FAILURE
        print(f"W&B failed ({one_line(error) or type(error).__name__}). {consequence}", file=sys.stderr, flush=True)


def _start(logger: Mapping[str, Any], folder: Path, config: Mapping[str, Any]) -> "Run | None":
    if logger.get("mode") == "disabled":
        return None
    if logger["job_type"] in SEARCH_JOBS:
        forget_run_identity()
    wandb, root = import_wandb(), Path(logger["dir"] or folder).expanduser()

    def init(mode: str) -> "Run":
        root.mkdir(parents=True, exist_ok=True)
        timeouts = {name: value for name, value in TIMEOUTS.items() if f"WANDB_{name.upper()}" not in os.environ}
        return wandb.init(
            mode=mode,
            dir=root,
            config=tracked_config(config),
            reinit="create_new",
            settings=wandb.Settings(silent=True, symlink=False, finish_timeout_raises=True, **timeouts, **PRIVATE),
            **{key: logger[key] or None for key in ("entity", "project", "group", "name", "job_type")},
        )

    with surviving("This run is not tracked."):
        modes = {logger.get("mode"), wandb.setup().settings.mode}  # `wandb offline` and `wandb disabled` set it too
        if "disabled" in modes:
            return None
        if logger["online"] and modes.isdisjoint({"offline", "dryrun"}) and time.monotonic() >= _offline_until:
            upload = f"wandb sync {shlex.quote(str(root / 'wandb'))}/offline-run-*"
            with surviving(f"Logging offline. Upload later with: {upload}"):
                return init("online")
        return init("offline")
    return None


@contextmanager
def wandb_run(logger: Mapping[str, Any], folder: Path, config: Mapping[str, Any]) -> Iterator["Run | None"]:
    """A run that is finished on exit, with `state` in its summary. None if W&B is disabled or cannot start."""
    run, state = _start(logger, folder, config), "failed"
    try:
        yield run
        state = "finished"
    except TrialPruned:
        state = "pruned"
        raise
    finally:
        if run:
            with surviving(f"Upload the rest with: wandb sync --include-online {shlex.quote(run.settings.sync_dir)}"):
                run.summary["state"] = state
                run.finish(exit_code=int(state == "failed"))


def log_tables(run: "Run", frames: Mapping[str, "pd.DataFrame"]) -> None:
    """As files in the run's folder, which can be moved and then synced.

    A table that is not bound to its run becomes an artifact, staged in the user's home and found by its absolute path.
    """
    wandb = import_wandb()
    wandb.Table.MAX_ROWS = wandb.Table.MAX_ARTIFACT_ROWS  # or a long search's learning curves are cut short
    tables = {name: wandb.Table(dataframe=frame) for name, frame in frames.items()}
    for name, table in tables.items():
        table.bind_to_run(run, name, run.step)
    run.log(tables)
