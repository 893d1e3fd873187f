"""The time-of-use task: recorded events, and injected ones where those are too few."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.cases import recorded_events
from datamodules.errors import InputError
from datamodules.features.history import Fall, History
from datamodules.features.named import Features
from datamodules.reasons import Sign
from datamodules.samples import Inputs, Samples, Split, own_customers, rows_of
from datamodules.settings import DataSettings, ExamSettings
from datamodules.simulation.injection import EventMix, Kind
from datamodules.splits import SPLITS
from datamodules.tables.model import CAUSES, Tables
from datamodules.tou.context import context_features, forecast_inputs, seasoned
from datamodules.tou.copies import where, with_events, with_short_histories
from datamodules.tou.differences import differences
from datamodules.tou.explanations import register_signs
from datamodules.tou.history import YEAR, complete, earlier, past_level, was_read
from datamodules.tou.labels import event_labels
from datamodules.tou.neighbours import log_channels, usual_steps
from datamodules.tou.task import TASK
from datamodules.unseen import only, unseen_rng, without

SHORT_HISTORY_WEIGHT = 0.03
FEWEST_ROWS, MOST_COPIES = 16_000, 20  # a small fleet is copied more often, or an epoch would be a few steps


class TouExam(ExamSettings, EventMix):
    year_on_year: bool
    min_events: NonNegativeInt
    unseen: tuple[Kind, ...] = ()
    training_only = (*EventMix.model_fields, "min_events", "unseen")


class EventInjection(EventMix):
    copies: NonNegativeInt
    weight: PositiveFloat


class TouSettings(DataSettings):
    exam: TouExam
    injection: EventInjection
    features: Literal["paper", "paper+context", "hand", "context", "history"]
    training_only = ("injection",)

    @property
    def with_context(self) -> bool:
        return self.features in ("paper+context", "context", "history")

    @property
    def takes_short_histories(self) -> bool:
        return self.features in ("context", "history")


class TouData(MeterDataModule[TouSettings]):
    task = TASK
    settings_type = TouSettings
    causes = CAUSES

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return pd.DatetimeIndex(tables.series.times).to_period("M")

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        read = was_read(tables.series.values)
        found = {"the month's registers are missing": ~read, "last month is missing": ~earlier(read, 1, False)}
        if self.settings.exam.year_on_year and not self.settings.takes_short_histories:
            found["the same month last year is missing"] = ~earlier(read, YEAR, False)
        return found

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        registers, yearly = complete(tables.series.values), self.settings.exam.year_on_year
        meter, month = rows["customer"].to_numpy(), rows["period"].to_numpy()
        view, inputs = self.settings.features, dict[str, Features | np.ndarray]()
        if view in ("paper", "paper+context"):
            values, names = differences(registers, meter, month, yearly)
            inputs["differences"] = Features(values / past_level(registers)[meter, month, None], names)
        if view == "hand":
            values, names = differences(np.log1p(registers.clip(0)), meter, month, yearly)
            inputs["features"] = Features(values.astype(np.float32), names)
        if self.settings.with_context:
            months = seasoned(registers, tables.series.times, meter, month, np.array(self.encoders["usual_steps"]))
            inputs["features"] = context_features(months)
            inputs |= forecast_inputs(months) if view == "history" else {}
        return Inputs(**inputs)

    def onset(self, history: History) -> int:
        """A verdict is on what began in the month itself."""
        return history.period_start

    def signs(self, tables: Tables, fall: Fall) -> Iterable[Sign]:
        return register_signs(tables, fall)

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        if not self.settings.with_context:
            return {}
        series = train.tables.series
        return {"usual_steps": usual_steps(log_channels(complete(series.values)), series.times).tolist()}

    def _labels(self, tables: Tables) -> tuple[np.ndarray, np.ndarray]:
        """Format 1 studies took no events from inspections."""
        return event_labels(
            tables, tables.records("events") if self.settings.exam.rules == 1 else recorded_events(tables)
        )

    def strata(self, tables: Tables) -> np.ndarray:
        return self._labels(tables)[0]

    def evaluable(self, tables: Tables) -> np.ndarray:
        """The same months whatever the features, so that all models can be compared."""
        read = was_read(tables.series.values)
        return read & earlier(read, 1, False) & earlier(read, YEAR if self.settings.exam.year_on_year else 1, False)

    def recorded_split(self, name: str) -> Split:
        """A split before any injection, short histories included. Its tables hold its own meters, to its last month."""
        tables, mask = own_customers(*self.known_to(name))
        (labels, unsettled), read, evaluable = (
            self._labels(tables),
            was_read(tables.series.values),
            self.evaluable(tables),
        )
        mask = mask & read & earlier(read, 1, False)
        if mask.any() and not (mask & evaluable).any():
            raise InputError("No month has the same month last year beside it. Set data.exam.year_on_year=false.")
        rows = rows_of(mask & ~unsettled, label=labels.astype(int), evaluable=evaluable, injected=np.array(False))
        return Split(tables, rows)

    def _enough_events(self, rows: pd.DataFrame) -> bool:
        return bool(np.bincount(rows["label"], minlength=len(CAUSES) + 1)[1:].min() >= self.settings.exam.min_events)

    def make_split(self, name: str) -> Split:
        split, exam = self.recorded_split(name), self.settings.exam
        if name == "train" or split.rows.empty:
            return split
        split = where(split, split.rows["evaluable"])
        if self._enough_events(split.rows):
            return split
        quiet = self._labels(split.tables)[0].max(axis=1) == 0  # recorded events stay as they are
        rng = np.random.default_rng([exam.seed, self.fold, SPLITS.index(name)])
        return with_events(
            split, quiet[split.rows["customer"]], without(exam, exam.unseen), self.settings.read.tariff, rng
        )

    @property
    def unseen_kinds(self) -> tuple[str, ...]:
        return self.settings.exam.unseen

    def make_unseen_split(self, name: str) -> Split:
        split, exam = self.recorded_split(name), self.settings.exam
        normal = where(split, split.rows["evaluable"] & (split.rows["label"] == 0))
        eligible, rng = np.ones(len(normal.rows), bool), unseen_rng(exam.seed, self.fold, name)
        return with_events(normal, eligible, only(exam, exam.unseen), self.settings.read.tariff, rng)

    def draw_training(self, rng: np.random.Generator) -> Samples:
        split, settings = self.split("train"), self.settings
        injection = without(settings.injection, self.unseen_kinds)
        recorded = where(split, split.rows["evaluable"])
        pieces = [(recorded, 1.0)]
        if settings.takes_short_histories:  # it also scores new meters, so it must have seen some
            pieces.append((with_short_histories(recorded, rng), SHORT_HISTORY_WEIGHT))
        else:
            split = recorded
        normal = where(split, split.rows["label"] == 0)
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
        labels, unsettled = self._labels(self.tables)
        counts = ", ".join(f"{(labels == label).sum():,} {cause}" for label, cause in enumerate(CAUSES, 1))
        notes = [f"Recorded events: {counts}. The {unsettled.sum():,} months that follow them closely are left out."]
        for name in SPLITS[1 : 2 + self.has_test]:
            if self.split(name).rows["injected"].any():
                notes.append(
                    f"The {name} split has under {self.settings.exam.min_events} recorded events of some cause, so "
                    "events were injected into it. Its metrics show how well injected events are found, not real ones."
                )
        if self.settings.injection.copies:
            notes.append("Training also learns from events injected into the normal months.")
        remaining = was_read(self.tables.series.values)
        for reason, mask in self.exclusions(self.tables).items():
            if count := (mask & remaining).sum():
                notes.append(f"{count:,} months get no verdict: {reason}.")
            remaining &= ~mask
        if unevaluated := (remaining & ~self.evaluable(self.tables)).sum():
            notes.append(
                f"{unevaluated:,} months without the same month last year get a verdict, but are not in these metrics. "
                "Set data.exam.year_on_year=false to include them."
            )
        return notes
