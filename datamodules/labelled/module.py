"""The labelled task: one sample for each customer, with a real label."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import torch
from pydantic import Field

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.errors import InputError
from datamodules.labelled.attributes import attribute_features, fit_attributes
from datamodules.labelled.context import context_features, fit_population
from datamodules.labelled.features import hand_features, in_blocks
from datamodules.labelled.shortcuts import find_shortcuts
from datamodules.labelled.task import TASK
from datamodules.samples import Samples, Split, rows_of
from datamodules.settings import DataSettings
from datamodules.simulation.labelled import simulate_labelled
from datamodules.splits import assign_splits, sites
from datamodules.tables.model import Tables

SHORTFALL = 0.1  # a series to score may be shorter than the model's by this share: a month of 28 days, say


class Calendar(NamedTuple):
    unit: str
    input_name: str
    cycle: int


CALENDARS = {"D": Calendar("days", "series", 7), "M": Calendar("months", "bills", 12)}


def calendar_of(tables: Tables) -> Calendar:
    return CALENDARS[np.datetime_data(tables.series.times.dtype)[0]]


def has_readings(kwh: np.ndarray) -> np.ndarray:
    return ~np.isnan(kwh).all(axis=1)


class LabelledSettings(DataSettings):
    split: Literal["customer"]
    features: Literal["paper", "hand", "context"]
    window: int | None = Field(ge=2)


class LabelledData(MeterDataModule[LabelledSettings]):
    task = TASK
    settings_type = LabelledSettings

    def simulate(self) -> Tables:
        return simulate_labelled(**self.settings.simulator)

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return pd.period_range(str(tables.series.times[-1]), periods=1, freq="M")

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        kwh = self._window(tables)
        return {f"no readings in the last {kwh.shape[1]} {calendar_of(tables).unit}": ~has_readings(kwh)[:, None]}

    def feature_key(self) -> Hashable:
        return self.settings.features, self.settings.window

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        tables, customers = train.tables, train.rows["customer"]
        kwh = tables.series.values[customers, -(self.settings.window or len(tables.series.times)) :, 0]
        encoders = {
            "unit": calendar_of(tables).unit,
            "length": kwh.shape[1],
            "attributes": fit_attributes(tables.attributes().iloc[customers]),
        }
        return encoders | ({"population": fit_population(kwh)} if self.settings.features == "context" else {})

    def _window(self, tables: Tables) -> np.ndarray:
        """[customers, times]: the latest readings, no more of them than the model was trained on."""
        unit, length, given = self.encoders["unit"], self.encoders["length"], len(tables.series.times)
        if calendar_of(tables).unit != unit:
            raise InputError(f"The model was trained on {unit}, and this data has {calendar_of(tables).unit}.")
        if given < (1 - SHORTFALL) * length:
            raise InputError(
                f"The model reads {length} {unit}, and this data has {given}. Train one with data.window={given}."
            )
        return tables.series.values[:, -length:, 0]

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        calendar, view = calendar_of(tables), self.settings.features
        kwh = self._window(tables)[rows["customer"]]
        if short := self.encoders["length"] - kwh.shape[1]:  # mirrored, since gaps would themselves look suspicious
            kwh = np.pad(kwh, ((0, 0), (short, 0)), mode="reflect")
        if view == "paper":
            arrays = {calendar.input_name: kwh[:, None]}
        else:
            arrays = {"features": in_blocks(partial(hand_features, cycle=calendar.cycle), kwh)}
        if view == "context":
            arrays["context"] = in_blocks(partial(context_features, population=self.encoders["population"]), kwh)
        if columns := self.encoders["attributes"]:
            arrays["table"] = attribute_features(tables.attributes().iloc[rows["customer"]], columns)
        return {name: torch.from_numpy(values) for name, values in arrays.items()}

    def _labels(self) -> np.ndarray:
        """[customers, 1]: 1, 0, or -1 for a customer who has no label or no readings."""
        attributes = self.tables.attributes()
        if "label" not in attributes or attributes["label"].isna().all():
            raise InputError(f"{self.settings.path} has no labels. Add a column named label: 1 for a thief, else 0.")
        usable = has_readings(self.tables.series.values[:, :, 0])
        return attributes["label"].where(usable).fillna(-1).to_numpy(int)[:, None]

    def make_split(self, name: str) -> Split:
        labels = self._labels()
        parts = assign_splits(sites(self.tables), labels, 1, 1, self.settings, self.fold)
        return Split(self.tables, rows_of(self.mask_of(name, parts) & (labels >= 0), label=labels))

    def draw_training(self, rng: np.random.Generator) -> Samples:
        samples, size = self.samples("train"), self.settings.epoch_size
        return samples if size is None else samples.take(rng.permutation(len(samples))[:size])

    def shortcuts(self) -> pd.DataFrame:
        return self.prepared("shortcuts", lambda: find_shortcuts(self.tables, self.split("train").rows))

    def findings(self) -> list[str]:
        labels, columns = self._labels(), ", ".join(self.encoders["attributes"]) or "none"
        notes = [
            f"{(labels == 1).sum():,} of {(labels >= 0).sum():,} labelled customers are thieves. "
            "If a thief who was never caught is labelled honest, precision is a lower bound.",
            f"The model reads the last {self.encoders['length']:,} {self.encoders['unit']}. Attributes: {columns}.",
            f"{np.isnan(self.tables.series.values).mean():.1%} of the readings are missing.",
        ]
        if left_out := (labels < 0).sum():
            notes.append(f"{left_out:,} customers have no label or no readings, and were left out.")
        return notes + [
            f"{source} alone can predict the label, with AUROC {auroc:.2f}. {advice}"
            for source, auroc, advice in self.shortcuts().itertuples(index=False)
            if advice
        ]
