"""The weekly task: honest readings, with theft injected for training and, once, for evaluation."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.cases import case_labels
from datamodules.features.history import Fall
from datamodules.reasons import Sign
from datamodules.samples import Samples, Split, own_customers, rows_of
from datamodules.settings import DataSettings, ExamSettings
from datamodules.splits import SPLITS
from datamodules.tables.model import Tables
from datamodules.unseen import only, unseen_rng, without
from datamodules.weekly.calendar import SLOTS_PER_WEEK, as_weeks, is_hourly, make_hourly, week_periods, whole_weeks
from datamodules.weekly.explanations import shape_signs
from datamodules.weekly.history import training_histories, usual_levels
from datamodules.weekly.honest_changes import HonestChanges, change_homes, coarsen_meters
from datamodules.weekly.injector import Injector, groups_of
from datamodules.weekly.tampering import Kind, Tampering
from datamodules.weekly.task import TASK
from datamodules.weekly.views import HISTORY_VIEWS, WEEK_VIEWS, fit_view

DRAWN_OFTEN = ("history", "paper+context")
FEWEST_HISTORIES = 20  # in a draw, however small `epoch_size` is


class WeeklyExam(ExamSettings, Tampering):
    min_coverage: float = Field(gt=0, le=1)
    horizon_days: PositiveInt
    unseen: tuple[Kind, ...] = ()
    training_only = (*Tampering.model_fields, "horizon_days", "unseen")


class WeeklySettings(DataSettings):
    exam: WeeklyExam
    tampering: Tampering
    trusted_weight: PositiveFloat
    variation: float = Field(ge=0, le=2)
    honest_changes: HonestChanges = HonestChanges()
    features: Literal["paper", "paper+context", "hand", "long_term", "context", "history"]
    training_only = ("tampering", "trusted_weight", "variation", "honest_changes")


class WeeklyData(MeterDataModule[WeeklySettings]):
    task = TASK
    settings_type = WeeklySettings
    breakdowns = ("mode", "group")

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
        index = tuple(torch.tensor(rows[["customer", "period"]].to_numpy().T))
        if self.settings.features in WEEK_VIEWS:
            return WEEK_VIEWS[self.settings.features](weeks[index])
        return HISTORY_VIEWS[self.settings.features](weeks.cpu(), periods, index, self.encoders)

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        return fit_view(self.settings.features, self._weeks(train.tables).cpu(), self.periods(train.tables))

    def signs(self, tables: Tables, fall: Fall) -> Iterable[Sign]:
        return shape_signs(tables, fall)

    def strata(self, tables: Tables) -> np.ndarray:
        return pd.factorize(groups_of(tables), sort=True)[0][:, None]

    def recorded_split(self, name: str) -> Split:
        """A split before any tampering. Its tables hold its own customers alone, up to its last week."""
        tables, mask = own_customers(*self.known_to(name))
        tables = replace(tables, series=whole_weeks(tables.series))
        cases = case_labels(tables, self.periods(tables), self.settings.exam.horizon_days)
        mask = mask & self.scorable(tables) & ~cases.catch
        if name == "train":
            mask &= ~cases.doubtful | cases.stealing
        rows = rows_of(mask, label=cases.stealing.astype(int), confirmed=cases.stealing, trusted=cases.cleared)
        return Split(tables, rows.assign(group=pd.Categorical(groups_of(tables))[rows["customer"]]))

    def make_split(self, name: str) -> Split:
        split, exam = self.recorded_split(name), self.settings.exam
        if name == "train" or split.rows.empty:
            return split
        rng = np.random.default_rng([exam.seed, self.fold, SPLITS.index(name)])
        return self._tampered(name, split, without(exam, exam.unseen), rng)

    @property
    def unseen_kinds(self) -> tuple[str, ...]:
        return self.settings.exam.unseen

    def make_unseen_split(self, name: str) -> Split:
        exam, rng = self.settings.exam, unseen_rng(self.settings.exam.seed, self.fold, name)
        split = self._tampered(name, self.recorded_split(name), only(exam, exam.unseen), rng)
        rows = split.rows[~split.rows["confirmed"]]
        return Split(split.tables, rows.assign(kind=rows["mode"]).reset_index(drop=True))

    def _tampered(self, name: str, split: Split, tampering: Tampering, rng: np.random.Generator) -> Split:
        first_week = int(self.known_to(name)[1].any(axis=0).argmax()) if self.settings.exam.rules > 1 else 0
        injector = Injector(split, self._weeks(split.tables).cpu(), first_week)
        weeks, rows = injector.whole_histories(split.rows, tampering, rng)
        series = replace(split.tables.series, values=weeks.reshape(len(weeks), -1, 1).numpy())
        return Split(replace(split.tables, series=series), rows[~rows["faint"]].reset_index(drop=True))

    def draw_training(self, rng: np.random.Generator) -> Samples:
        split, settings = self.split("train"), self.settings
        injector = self.prepared("injector", lambda: Injector(split, self._weeks(split.tables)), self.device)
        rows, tampering = split.rows, without(settings.tampering, self.unseen_kinds)
        if settings.features in HISTORY_VIEWS:
            injector, rows = injector.some_customers(rows, rng, self._histories_in_a_draw(injector.weeks.shape[1]))
        if settings.features == "history":
            return self._draw_histories(injector, rows, tampering, rng)
        if settings.epoch_size is not None and settings.epoch_size < len(rows):
            rows = rows.iloc[np.sort(rng.choice(len(rows), settings.epoch_size, replace=False))]
        if settings.features in WEEK_VIEWS:
            weeks, rows = injector.single_weeks(rows, tampering, settings.variation, rng)
            inputs = WEEK_VIEWS[settings.features](weeks)
        else:
            injector, rows = injector.varied(rows, settings.variation, rng)
            weeks, rows = injector.whole_histories(rows, tampering, rng)
            inputs = self._view(weeks, self.periods(split.tables), rows)
        samples = Samples(self._weighted(rows), inputs)
        return samples.take(np.flatnonzero(~rows["faint"])) if rows["faint"].any() else samples

    def _histories_in_a_draw(self, weeks: int) -> int | None:
        """Where an epoch is many draws, or training many epochs, each takes all the weeks of a few customers."""
        size = self.settings.epoch_size
        return max(size // weeks, FEWEST_HISTORIES) if size and self.settings.features in DRAWN_OFTEN else None

    def _weighted(self, rows: pd.DataFrame, if_honest: np.ndarray | float = 1.0) -> pd.DataFrame:
        if_honest = if_honest * np.where(rows["trusted"], self.settings.trusted_weight, 1.0)
        return rows.assign(weight=np.where(rows["label"] == 0, if_honest, ~rows["faint"]))

    def _draw_histories(
        self, injector: Injector, rows: pd.DataFrame, tampering: Tampering, rng: np.random.Generator
    ) -> Samples:
        split, settings, changes = self.split("train"), self.settings, self.settings.honest_changes
        injector, rows = injector.varied(rows, settings.variation, rng, changes.other_season)
        injector.weeks = injector.weeks.cpu()
        hourly = is_hourly(injector.weeks.numpy())
        change_homes(injector.weeks.numpy(), injector.resolution, ~injector.confirmed, changes, rng)
        weeks, rows = injector.whole_histories(rows, tampering, rng)
        make_hourly(weeks.numpy(), hourly)  # or a change within the hour would give itself away
        if_honest = coarsen_meters(weeks.numpy(), changes, rng)[rows["customer"], rows["period"]]
        season = usual_levels(self.encoders["season"], self.periods(split.tables))[injector.order]
        return training_histories(weeks, season, self._weighted(rows, if_honest))

    def findings(self) -> list[str]:
        scorable, gaps = self.scorable(self.tables), np.isnan(as_weeks(self.tables.series)).sum(axis=(2, 3))
        trained = without(self.settings.tampering, self.unseen_kinds)
        shares = ", ".join(f"{mode} {share:.2f}" for mode, share in trained.shares.items() if share)
        rates = " and ".join(
            f"{self.split(name).rows.query('not confirmed')['label'].mean():.0%} of the {name} split's weeks"
            for name in SPLITS[1 : 2 + self.has_test]
        )
        return [
            f"The thefts that are evaluated are injected into the readings: {rates}.",
            f"Shares of the modes in training: {shares}.",
            f"{(~scorable).sum():,} of {scorable.size:,} customer-weeks had too few readings and were left out.",
            f"{gaps[scorable].sum():,} missing half hours were filled from the same week's other days.",
        ]
