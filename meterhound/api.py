"""The interface for notebooks and programs."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd
from omegaconf import DictConfig

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from datamodules.records import HOLD_DAYS
from datamodules.tables import Source
from lightning_modules.detector import Detector
from meterhound.config.compose import Config, compose
from meterhound.runs.description import find_run, read_training
from meterhound.runs.folder import METRICS_FILE, PREDICTIONS_FILE
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.fleet import ranked_fleet
from meterhound.scoring.options import ListOptions
from meterhound.signals import interruptible
from meterhound.threads import sharing_cores
from meterhound.training.experiment import Experiment
from meterhound.training.run import run_experiment
from sweeps.overrides import uninterpolated


class Run:
    """A finished run, or a sweep's winner."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = find_run(Path(folder).expanduser())
        self._saved = SavedModel.load(self.folder)

    @cached_property
    def config(self) -> Config:
        return read_training(self.folder)["config"]

    @cached_property
    def metrics(self) -> dict[str, float]:
        return json.loads((self.folder / METRICS_FILE).read_bytes())

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The validation and test rows, with the labels and scores that the metrics come from."""
        if not (self.folder / PREDICTIONS_FILE).exists():
            raise InputError(f"{self.folder} has no {PREDICTIONS_FILE}. Train again to get one.")
        return pd.read_parquet(self.folder / PREDICTIONS_FILE)

    @interruptible()
    @sharing_cores()
    def score(
        self,
        data: Source,
        *,
        period: str = "latest",
        top: int | None = None,
        rank_by: Literal["score", "kwh"] = "score",
        prevalence: float | None = None,
        hold_days: int = HOLD_DAYS,
        read: Sequence[str] = (),
    ) -> pd.DataFrame:
        """What `meterhound score` writes. `data` is a path, the main table, or a mapping of table names to tables.

        What the command prints about the data is in the result's `attrs`: `drift` and `notes`.
        """
        options = ListOptions(period, top, rank_by, prevalence, hold_days)
        with ranked_fleet(self._saved, data, options, read) as ranking:
            rows = ranking.rows.df()
        rows.attrs = {"drift": ranking.drift, "notes": ranking.notes}
        return rows


def load_run(folder: str | PathLike[str]) -> Run:
    return Run(folder)


def _composed(overrides: Sequence[str], data: Source | None) -> tuple[DictConfig, Source | None]:
    cfg = compose(overrides)
    if data is not None and cfg.data.path:
        raise InputError("Give the data either as data= or as data.path, and not both.")
    if isinstance(data, str | Path):
        cfg.data.path, data = uninterpolated(str(data)), None
    return cfg, data


@interruptible()
def train(*overrides: str, data: Source | None = None, folder: str | PathLike[str] | None = None) -> Run:
    """Run one experiment, with the overrides that `meterhound train` takes. `data` is as for `Run.score`."""
    cfg, source = _composed(overrides, data)
    path = Path(folder or f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S.%f}_{cfg.name}").expanduser()
    run_experiment(cfg, path, source=source)
    return Run(path)


def build(*overrides: str, data: Source | None = None) -> tuple[Detector, MeterDataModule]:
    """The untrained model and the DataModule that `train` would use, for a Trainer of your own."""
    cfg, source = _composed(overrides, data)
    experiment = Experiment(cfg, source=source)
    return experiment.new_model(experiment.data), experiment.data
