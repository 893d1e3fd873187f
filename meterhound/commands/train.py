"""`meterhound train`: hands the command line to Hydra."""

import os
import shlex
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from hydra.utils import to_absolute_path
from omegaconf import DictConfig, OmegaConf

from datamodules.errors import InputError
from meterhound.config.compose import normalised, plain
from meterhound.loading import loading_libraries
from meterhound.signals import interruptible
from meterhound.tracking.wandb_runs import forget_run_identity
from sweeps.overrides import uninterpolated
from sweeps.passwords import without_password

PATH_SETTINGS = ("data.path", "logger.dir")


def train(arguments: list[str]) -> None:
    typed = sys.argv
    failures: list[Exception] = []

    @hydra.main("pkg://conf", "config", version_base="1.3")
    def task(cfg: DictConfig) -> None:
        sys.argv = typed  # DDP starts its other processes with this command line
        job = HydraConfig.get()
        folder = Path(job.runtime.output_dir)
        if job.mode == RunMode.MULTIRUN:
            forget_run_identity()
        try:
            if job.job.chdir:
                anchor_paths(cfg)
            run_and_summarise(cfg, folder, arguments)
        except Exception as error:  # Hydra would print every override, a database's password included
            if job.mode == RunMode.RUN:
                failures.append(error)
            else:  # a launcher may run this in another process
                Path(grid_failures, str(job.job.num)).write_text(f"Run {job.job.num}: {described(error)}", "utf-8")

    os.environ["HYDRA_FULL_ERROR"] = "1"  # errors come back to us, to be put in one line
    if cache := os.environ.get("METERHOUND_CACHE"):
        os.environ["METERHOUND_CACHE"] = str(Path(cache).expanduser().absolute())
    if "search=auto" in arguments:
        from meterhound.search.auto import with_task_found

        arguments = ["-m", *with_task_found(arguments)]
    multirun = not {"-m", "--multirun"}.isdisjoint(arguments)
    # Hydra takes flags only before or after all the overrides.
    flags = ["--multirun"] if multirun else []
    rest = [normalised(argument, multirun) for argument in arguments if argument not in ("-m", "--multirun")]
    sys.argv = [typed[0], *flags, *rest]
    with TemporaryDirectory(prefix="meterhound-") as grid_failures:
        try:
            task()
        finally:
            sys.argv = typed
        if failed := sorted(Path(grid_failures).iterdir(), key=lambda path: int(path.name)):
            raise InputError(f"{len(failed)} of the grid's runs failed. {failed[0].read_text('utf-8')}")
    if failures:
        raise failures[0]


def described(error: Exception) -> str:
    from meterhound.errors import explanation

    return explanation(error) or "".join(traceback.format_exception(error))


def anchor_paths(cfg: DictConfig) -> None:
    """Hydra has moved into the run's folder, but the user's paths start where the command was typed."""
    for key in PATH_SETTINGS:
        if path := OmegaConf.select(cfg, key):
            OmegaConf.update(cfg, key, uninterpolated(to_absolute_path(str(Path(str(path)).expanduser()))))


def run_and_summarise(cfg: DictConfig, folder: Path, arguments: list[str]) -> None:
    with loading_libraries():
        from meterhound.config.settings import RunSettings
        from meterhound.reports.summary import closing_summary
        from meterhound.runs.folder import RESUME_FOLDER
        from meterhound.training.run import run_experiment

    try:
        with interruptible():  # a launcher's process has not been through `main`
            metrics = run_experiment(cfg, folder)
    except (KeyboardInterrupt, SystemExit):
        if any((folder / RESUME_FOLDER).glob("*.ckpt")) and HydraConfig.get().mode == RunMode.RUN:
            kept = [without_password(argument) for argument in arguments if not argument.startswith("hydra.run.dir=")]
            print(f"\nTo resume: meterhound train {shlex.join([*kept, f'hydra.run.dir={folder}'])}", file=sys.stderr)
        raise
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; a run that never started leaves nothing behind
    if metrics:
        print(closing_summary(RunSettings(**plain(cfg)), cfg.data.path or "simulated data", metrics))
        print(f"Saved in {folder}. Open report.html there.")
