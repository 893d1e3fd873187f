"""The interface for notebooks and programs."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd
from omegaconf import DictConfig

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from datamodules.records import HOLD_DAYS
from datamodules.tables import Source
from lightning_modules.detector import Detector
from meterhound.config.compose import Config, compose
from meterhound.evaluation.later_outcomes import LaterComparison
from meterhound.evaluation.leaderboard import Leaderboard, run_folders
from meterhound.evaluation.review import Review
from meterhound.reports.areas import prepare_outputs, write_areas
from meterhound.reports.lists import prepare_output, write_list
from meterhound.reports.review import write_review
from meterhound.runs.description import find_run, read_training
from meterhound.runs.folder import METRICS_FILE, PREDICTIONS_FILE
from meterhound.runs.output_files import prepare_page
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.areas import surveyed_areas
from meterhound.scoring.fleet import Ranking, ranked_fleet
from meterhound.scoring.options import RECOVERY_MONTHS, ListOptions
from meterhound.scoring.past_lists import ListSource
from meterhound.signals import interruptible
from meterhound.threads import sharing_cores
from meterhound.training.experiment import Experiment
from meterhound.training.run import run_experiment
from sweeps.overrides import uninterpolated

Place: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | Sequence[str]
Lists: TypeAlias = ListSource | Sequence[ListSource]


def _path(place: Place) -> Path:
    return Path(place).expanduser()


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | PathLike | pd.DataFrame) else list(given)


def _with_findings(table: pd.DataFrame, ranking: Ranking) -> pd.DataFrame:
    """As plain values, which pandas can copy and compare."""
    prevalence = {name: value for name, value in vars(ranking.prevalence).items() if name != "curve"}
    table.attrs = {"drift": ranking.drift, "notes": ranking.notes, "prevalence": prevalence}
    if ranking.gain is not None:
        table.attrs["gain"] = ranking.gain.to_dict("list")
    return table


class Run:
    """A finished run, or a sweep's winner."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = find_run(_path(folder))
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
        rank_by: Literal["score", "kwh"] | None = None,
        prevalence: float | None = None,
        hold_days: int = HOLD_DAYS,
        price: float | None = None,
        visit_cost: float | None = None,
        recovery_months: float = RECOVERY_MONTHS,
        explore: float = 0,
        seed: int = 0,
        lists: Lists = (),
        columns: Names | None = None,
        split_by: str | None = None,
        read: Sequence[str] = (),
        out: Place | None = None,
    ) -> pd.DataFrame:
        """The whole list. `data` is a path, the main table, or a mapping of table names to tables.

        With `out`, the command's files are written too. What the command prints is in the result's `attrs`.
        """
        options = ListOptions(
            *(period, top, rank_by, prevalence, hold_days, price, visit_cost, recovery_months, explore, seed),
            lists=_several(lists),
            columns=None if columns is None else _several(columns),
            split_by=split_by,
        )
        beside = None if out is None else prepare_output(_path(out))
        options = options if out is None else options.written_to(_path(out))
        with ranked_fleet(self._saved, data, options, read, beside) as ranking:
            if out is not None:
                write_list(ranking, _path(out))
            return _with_findings(ranking.rows.df().drop(columns="chart", errors="ignore"), ranking)

    @interruptible()
    @sharing_cores()
    def areas(
        self,
        data: Source,
        *,
        period: str = "latest",
        top: int | None = None,
        prevalence: float | None = None,
        hold_days: int = HOLD_DAYS,
        lists: Lists = (),
        read: Sequence[str] = (),
        out: Place | None = None,
        faults: Place | None = None,
    ) -> pd.DataFrame:
        """What `meterhound areas` writes. The work orders are in the result's `attrs`, as `faults`."""
        options = ListOptions(period, top, prevalence=prevalence, hold_days=hold_days, lists=_several(lists))
        files = [None if place is None else _path(place) for place in (out, faults)]
        with surveyed_areas(self._saved, data, options, read, prepare_outputs(*files)) as found:
            write_areas(found, *files)
        _with_findings(found.areas, found.ranking).attrs["faults"] = found.work_orders.to_dict("records")
        return found.areas


@interruptible()
def review(
    lists: Lists, data: Source, *, by: Names | None = None, read: Sequence[str] = (), out: Place | None = None
) -> Review:
    """What `meterhound review` prints. A list is a file, a folder of them, or what `Run.score` returned."""
    if out is not None:
        prepare_page(_path(out), "review")
    found = Review.of(_several(lists), data, None if by is None else _several(by), read)
    if out is not None:
        write_review(found, _path(out))
    return found


@interruptible()
@sharing_cores()
def compare(
    *runs: Run | Place,
    on: Source | None = None,
    metric: str | None = None,
    since: str | None = None,
    top: int | None = None,
    read: Sequence[str] = (),
    out: Place | None = None,
) -> Leaderboard | LaterComparison:
    """Runs as their own training evaluated them or, with `on`, on later outcomes. `out` is a page."""
    from meterhound.reports.later_outcomes import comparison_page
    from meterhound.reports.leaderboard import leaderboard_page

    folders = [run.folder if isinstance(run, Run) else _path(run) for run in runs]
    if not folders:
        raise InputError("Give the runs to compare.")
    if out is not None:
        prepare_page(_path(out), "leaderboard")
    found = (
        Leaderboard.of(folders, metric)
        if on is None
        else LaterComparison.of(run_folders(folders), on, metric, since, top, read)
    )
    if out is not None:
        page = leaderboard_page(found) if isinstance(found, Leaderboard) else comparison_page(found)
        page.write(_path(out), "leaderboard")
    return found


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
