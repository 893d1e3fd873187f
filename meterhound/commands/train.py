"""`meterhound train`: hands the command line to Hydra."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from meterhound.config.compose import normalised, plain


def train(arguments: list[str]) -> None:
    typed = sys.argv
    failures: list[Exception] = []

    @hydra.main("pkg://conf", "config", version_base="1.3")
    def task(cfg: DictConfig) -> None:
        sys.argv = typed  # DDP starts its other processes with this command line
        try:
            run_and_summarise(cfg, Path(HydraConfig.get().runtime.output_dir), arguments)
        except Exception as error:  # Hydra would print every override, a database's password included
            failures.append(error)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # errors come back to us, to be put in one line
    multirun = not {"-m", "--multirun"}.isdisjoint(arguments)
    # Hydra takes flags only before or after all the overrides.
    flags = ["--multirun"] if multirun else []
    rest = [normalised(argument, multirun) for argument in arguments if argument not in ("-m", "--multirun")]
    sys.argv = [typed[0], *flags, *rest]
    try:
        task()
    finally:
        sys.argv = typed
    if failures:
        raise failures[0]


def run_and_summarise(cfg: DictConfig, folder: Path, arguments: list[str]) -> None:
    from meterhound.reports.summary import closing_summary
    from meterhound.runs.folder import RESUME_FOLDER
    from meterhound.training.run import run_experiment

    try:
        metrics = run_experiment(cfg, folder)
    except (KeyboardInterrupt, SystemExit):  # Lightning turns Ctrl-C into an exit
        if any((folder / RESUME_FOLDER).glob("*.ckpt")) and HydraConfig.get().mode == hydra.types.RunMode.RUN:
            kept = [argument for argument in arguments if not argument.startswith("hydra.run.dir=")]
            print(f"\nTo resume: meterhound train {shlex.join([*kept, f'hydra.run.dir={folder}'])}", file=sys.stderr)
        raise
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; a run that never started leaves nothing behind
    if metrics:
        print(closing_summary(plain(cfg), metrics))
        print(f"Saved in {folder}. Open report.html there.")
