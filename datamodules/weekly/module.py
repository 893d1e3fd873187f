"""The weekly task: honest readings, with theft injected for training and, once, for the exam."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.cases import case_labels, last_days
from datamodules.samples import Samples, Split, rows_of
from datamodules.settings import DataSettings, ExamSettings
from datamodules.simulation.households import simulate_households
from datamodules.splits import SPLITS, assign_splits, first_test_period, sites
from datamodules.tables.model import Series, Tables
from datamodules.weekly.calendar import SLOTS_PER_WEEK, as_weeks, week_periods, whole_weeks
from datamodules.weekly.injector import Injector, groups_of
from datamodules.weekly.tampering import Tampering
from datamodules.weekly.task import TASK
from datamodules.weekly.views import HISTORY_VIEWS, WEEK_VIEWS, fit_view


class WeeklyExam(ExamSettings, Tampering):
    min_coverage: float = Field(gt=0, le=1)
    horizon_days: PositiveInt


class WeeklySettings(DataSettings):
    exam: WeeklyExam
    tampering: Tampering
    trusted_weight: PositiveFloat
    variation: float = Field(ge=0, le=2)
    features: Literal["paper", "hand", "long_term", "context"]


class WeeklyData(MeterDataModule[WeeklySettings]):
    task = TASK
    settings_type = WeeklySettings
    breakdowns = ("mode", "group")

    def simulate(self) -> Tables:
        return simulate_households(**self.settings.simulator)

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return week_periods(tables.series)

    def latest_period(self, tables: Tables) -> int:
        slots = (tables.series.times >= np.datetime64(self.periods(tables)[-1].start_time)).sum()
        return super().latest_period(tables) - int(slots < self.settings.exam.min_coverage * SLOTS_PER_WEEK)

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        coverage = self.settings.exam.min_coverage
        readings = np.count_nonzero(~np.isnan(as_weeks(tables.series)), axis=(2, 3))
        return {f"under {coverage:.0%} of the week's readings": readings < coverage * SLOTS_PER_WEEK}

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        return self._view(self._weeks(tables), self.periods(tables), rows)

    def _weeks(self, tables: Tables) -> Tensor:
        return torch.as_tensor(np.require(as_weeks(tables.series), requirements="W"), device=self.device)

    def _view(self, weeks: Tensor, periods: pd.PeriodIndex, rows: pd.DataFrame) -> Batch:
        cells = tuple(torch.tensor(rows[["customer", "period"]].to_numpy().T))
        if self.settings.features in WEEK_VIEWS:
            return WEEK_VIEWS[self.settings.features](weeks[cells])
        return HISTORY_VIEWS[self.settings.features](weeks.cpu(), periods, cells, self.encoders)

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        return fit_view(self.settings.features, self._weeks(train.tables).cpu(), self.periods(train.tables))

    def _split(self) -> tuple[np.ndarray, np.ndarray]:
        scorable = self.scorable(self.tables)
        strata = pd.factorize(groups_of(self.tables), sort=True)[0][:, None]
        test_start = first_test_period(scorable, self.settings)
        parts = assign_splits(sites(self.tables), strata, scorable.shape[1], test_start, self.settings, self.fold)
        return parts, scorable

    def recorded_split(self, name: str) -> Split:
        """A part before any tampering. Its tables hold its own customers alone, up to its last week."""
        parts, scorable = self.prepared("weekly split", self._split)
        cells = self.mask_of(name, parts)
        if not (cells & scorable).any():
            return Split(self.tables, pd.DataFrame())
        customers, weeks = np.flatnonzero(cells.any(axis=1)), np.flatnonzero(cells.any(axis=0))[-1] + 1
        periods = self.periods(self.tables)[:weeks]
        tables = self.tables if weeks == parts.shape[1] else self.tables.until(last_days(periods)[-1])
        series = tables.series
        tables = replace(
            tables, series=whole_weeks(Series(series.ids[customers], series.times, series.values[customers]))
        )

        cases = case_labels(tables, periods, self.settings.exam.horizon_days)
        cells = (cells & scorable)[customers, :weeks] & ~cases.catch
        if name == "train":
            cells &= ~cases.doubtful | cases.stealing
        groups = pd.Categorical(groups_of(tables))
        rows = rows_of(cells, label=cases.stealing.astype(int), confirmed=cases.stealing, trusted=cases.cleared)
        return Split(tables, rows.assign(group=groups[rows["customer"]]))

    def make_split(self, name: str) -> Split:
        part = self.recorded_split(name)
        if name == "train" or part.rows.empty:
            return part
        rng = np.random.default_rng([self.settings.exam.seed, self.fold, SPLITS.index(name)])
        weeks, rows = Injector(part, self._weeks(part.tables).cpu()).whole_histories(part.rows, self.settings.exam, rng)
        series = replace(part.tables.series, values=weeks.reshape(len(weeks), -1, 1).numpy())
        return Split(replace(part.tables, series=series), rows)

    def draw_training(self, rng: np.random.Generator) -> Samples:
        part, settings = self.split("train"), self.settings
        injector = self.prepared("injector", lambda: Injector(part, self._weeks(part.tables)), self.device)
        rows = part.rows
        if settings.features in HISTORY_VIEWS:
            injector, rows = injector.some_customers(rows, rng)
        if settings.epoch_size is not None and settings.epoch_size < len(rows):
            rows = rows.iloc[np.sort(rng.choice(len(rows), settings.epoch_size, replace=False))]
        if settings.features in WEEK_VIEWS:
            weeks, rows = injector.single_weeks(rows, settings.tampering, settings.variation, rng)
            inputs = WEEK_VIEWS[settings.features](weeks)
        else:
            injector, rows = injector.varied(rows, settings.variation, rng)
            weeks, rows = injector.whole_histories(rows, settings.tampering, rng)
            inputs = self._view(weeks, self.periods(part.tables), rows)
        weight = np.where(rows["trusted"] & (rows["label"] == 0), settings.trusted_weight, 1.0)
        return Samples(rows.assign(weight=weight), inputs)

    def findings(self) -> list[str]:
        scorable, gaps = self.scorable(self.tables), np.isnan(as_weeks(self.tables.series)).sum(axis=(2, 3))
        shares = ", ".join(f"{mode} {share:.2f}" for mode, share in self.settings.tampering.shares.items() if share)
        return [
            f"The thefts examined are injected into the readings, in {self.settings.exam.rate:.0%} of weeks.",
            f"Shares of the modes in training: {shares}.",
            f"{(~scorable).sum():,} of {scorable.size:,} customer-weeks had too few readings and were left out.",
            f"{gaps[scorable].sum():,} missing half hours were filled from the same week's other days.",
        ]
