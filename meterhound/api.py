"""The interface for notebooks and programs."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from datamodules.tables import Source
from meterhound.config.compose import Config, compose
from meterhound.runs.folder import METRICS_FILE
from meterhound.runs.saved_model import SavedModel, find_run
from meterhound.scoring.fleet import ranked_fleet
from meterhound.scoring.partition import Request
from meterhound.training.run import run_experiment


class Run:
    """A finished run, or a sweep's winner."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = find_run(Path(folder).expanduser())
        self._saved = SavedModel.load(self.folder)

    @property
    def config(self) -> Config:
        return self._saved.config

    @cached_property
    def metrics(self) -> dict[str, float]:
        return json.loads((self.folder / METRICS_FILE).read_bytes())

    def score(
        self,
        data: Source | str,
        *,
        period: str = "latest",
        top: int | None = None,
        rank_by: Literal["score", "kwh"] = "score",
        prevalence: float | None = None,
        read: Sequence[str] = (),
    ) -> pd.DataFrame:
        """What `meterhound score` writes. `data` is a path, the main table, or a mapping of table names to tables."""
        source = Path(data).expanduser() if isinstance(data, str) else data
        options = self._saved.data.settings.read.with_overrides(list(read))
        with ranked_fleet(self._saved, source, Request(period, top, rank_by, prevalence), options) as ranking:
            return ranking.rows.df()


def load_run(folder: str | PathLike[str]) -> Run:
    return Run(folder)


def train(*overrides: str, folder: str | PathLike[str] | None = None) -> Run:
    """Run one experiment, with the overrides that `meterhound train` takes."""
    cfg = compose(overrides)
    path = Path(folder or f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S.%f}_{cfg.name}").expanduser()
    run_experiment(cfg, path)
    return Run(path)
