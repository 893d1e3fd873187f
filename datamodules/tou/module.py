"""The time-of-use task: recorded events, and injected ones where those are too few."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveFloat

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.cases import last_days
from datamodules.errors import InputError
from datamodules.samples import Samples, Split, rows_of
from datamodules.settings import DataSettings, ExamSettings
from datamodules.simulation.injection import EventMix
from datamodules.simulation.registers import simulate_registers
from datamodules.splits import SPLITS, assign_splits, first_test_period, sites
from datamodules.tables.model import CAUSES, Series, Tables
from datamodules.tou.context import context_features, history, seasoned
from datamodules.tou.copies import where, with_events, with_short_histories
from datamodules.tou.differences import differences, log_ratios
from datamodules.tou.history import YEAR, complete, earlier, past_level, was_read
from datamodules.tou.labels import event_labels
from datamodules.tou.neighbours import log_channels, usual_steps
from datamodules.tou.task import TASK

SHORT_HISTORY_WEIGHT = 0.03
FEWEST_ROWS, MOST_COPIES = 16_000, 20  # a small fleet is copied more often, or an epoch would be a few steps


class TouExam(ExamSettings, EventMix):
    year_on_year: bool
    min_events: NonNegativeInt


class Injection(EventMix):
    copies: NonNegativeInt
    weight: PositiveFloat


class TouSettings(DataSettings):
    exam: TouExam
    injection: Injection
    features: Literal["paper", "hand", "context", "history"]

    @property
    def with_context(self) -> bool:
        return self.features in ("context", "history")


class TouData(MeterDataModule[TouSettings]):
    task = TASK
    settings_type = TouSettings
    causes = CAUSES

    def simulate(self) -> Tables:
        return simulate_registers(**self.settings.simulator)

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return pd.DatetimeIndex(tables.series.times).to_period("M")

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        read = was_read(tables.series.values)
        found = {"the month's registers are missing": ~read, "last month is missing": ~earlier(read, 1, False)}
        if self.settings.exam.year_on_year and not self.settings.with_context:
            found["the same month last year is missing"] = ~earlier(read, YEAR, False)
        return found

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        registers, yearly = complete(tables.series.values), self.settings.exam.year_on_year
        meter, month = rows["customer"].to_numpy(), rows["period"].to_numpy()
        if self.settings.features == "paper":
            values = differences(registers, meter, month, yearly)
            values /= past_level(registers)[meter, month, None]
            return {"differences": torch.from_numpy(values)}
        if self.settings.features == "hand":
            return {"features": torch.from_numpy(log_ratios(registers, meter, month, yearly))}
        usual = np.array(self.encoders["usual_steps"])
        months = seasoned(registers, tables.series.times, meter, month, usual)
        arrays = {"features": context_features(months)}
        if self.settings.features == "history":
            arrays |= history(months)
        return {name: torch.from_numpy(values) for name, values in arrays.items()}

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        if not self.settings.with_context:
            return {}
        series = train.tables.series
        return {"usual_steps": usual_steps(log_channels(complete(series.values)), series.times).tolist()}

    def _split(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        read = was_read(self.tables.series.values)
        comparable = read & earlier(read, 1, False)
        examined = comparable & earlier(read, YEAR, False) if self.settings.exam.year_on_year else comparable
        if comparable.any() and not examined.any():
            raise InputError("No month has the same month last year beside it. Set data.exam.year_on_year=false.")
        labels, test_start = event_labels(self.tables)[0], first_test_period(examined, self.settings)
        parts = assign_splits(sites(self.tables), labels, labels.shape[1], test_start, self.settings, self.fold)
        return parts, comparable, examined

    def recorded_split(self, name: str) -> Split:
        """A part before any injection, short histories included. Its tables hold its own meters, to its last month."""
        parts, comparable, examined = self.prepared("tou split", self._split)
        cells = self.mask_of(name, parts)
        if not (cells & examined).any():
            return Split(self.tables, pd.DataFrame())
        meters, months = np.flatnonzero(cells.any(axis=1)), np.flatnonzero(cells.any(axis=0))[-1] + 1
        tables = self.tables.until(last_days(self.periods(self.tables))[months - 1])
        series = tables.series
        tables = replace(tables, series=Series(series.ids[meters], series.times, series.values[meters]))
        labels, unsettled = event_labels(tables)
        cells = (cells & comparable)[meters, :months] & ~unsettled
        return Split(
            tables,
            rows_of(cells, label=labels.astype(int), examined=examined[meters, :months], injected=np.array(False)),
        )

    def _enough_events(self, rows: pd.DataFrame) -> bool:
        return bool(np.bincount(rows["label"], minlength=len(CAUSES) + 1)[1:].min() >= self.settings.exam.min_events)

    def make_split(self, name: str) -> Split:
        part, exam = self.recorded_split(name), self.settings.exam
        if name == "train" or part.rows.empty:
            return part
        part = where(part, part.rows["examined"])
        if self._enough_events(part.rows):
            return part
        quiet = event_labels(part.tables)[0].max(axis=1) == 0  # recorded events stay as they are
        rng = np.random.default_rng([exam.seed, self.fold, SPLITS.index(name)])
        return with_events(part, quiet[part.rows["customer"]], exam, self.settings.read.tariff, rng)

    def draw_training(self, rng: np.random.Generator) -> Samples:
        part, settings, injection = self.split("train"), self.settings, self.settings.injection
        recorded = where(part, part.rows["examined"])
        pieces = [(recorded, 1.0)]
        if settings.with_context:  # it also scores new meters, so it must have seen some
            pieces.append((with_short_histories(recorded, rng), SHORT_HISTORY_WEIGHT))
        else:
            part = recorded
        normal = where(part, part.rows["label"] == 0)
        copies = injection.copies and max(injection.copies, min(FEWEST_ROWS // (len(normal.rows) + 1), MOST_COPIES))
        for _ in range(copies):
            copy = with_events(normal, np.ones(len(normal.rows), bool), injection, settings.read.tariff, rng)
            pieces.append((copy, injection.weight / copies))
        if not any(piece.rows["label"].any() for piece, _ in pieces):
            raise InputError("Training has no events. Bring an events table, or raise data.injection.copies and rate.")

        total = sum(len(piece.rows) for piece, _ in pieces)
        samples = []
        for piece, weight in pieces:
            rows = piece.rows[rng.random(len(piece.rows)) < (settings.epoch_size or total) / total]
            samples.append(Samples(rows.assign(weight=weight), self.inputs(piece.tables, rows)))
        return Samples.join(samples)

    def findings(self) -> list[str]:
        labels, unsettled = event_labels(self.tables)
        counts = ", ".join(f"{(labels == label).sum():,} {cause}" for label, cause in enumerate(CAUSES, 1))
        notes = [f"Recorded events: {counts}. The {unsettled.sum():,} months that follow them closely are left out."]
        for name in SPLITS[1 : 2 + self.has_test]:
            if self.split(name).rows["injected"].any():
                notes.append(
                    f"The {name} part has under {self.settings.exam.min_events} recorded events of some cause, so "
                    "events were injected into it. Its figures show how well injected events are found, not real ones."
                )
        if self.settings.injection.copies:
            notes.append("Training also learns from events injected into the normal months.")
        remaining = was_read(self.tables.series.values)
        for reason, cells in self.exclusions(self.tables).items():
            if count := (cells & remaining).sum():
                notes.append(f"{count:,} months get no verdict: {reason}.")
            remaining &= ~cells
        if unexamined := (remaining & ~self.prepared("tou split", self._split)[2]).sum():
            notes.append(
                f"{unexamined:,} months without the same month last year get a verdict, but are not in these figures. "
                "Set data.exam.year_on_year=false to include them."
            )
        return notes
