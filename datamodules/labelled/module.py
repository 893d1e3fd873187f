"""The labelled task: one sample for each customer, with a real label."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.errors import InputError
from datamodules.features.named import Features
from datamodules.labelled.attributes import attribute_features, fit_attributes
from datamodules.labelled.context import context_features, fit_population
from datamodules.labelled.features import hand_features, in_blocks
from datamodules.labelled.shortcuts import find_shortcuts
from datamodules.labelled.task import TASK
from datamodules.samples import Inputs, Split, rows_of
from datamodules.settings import DataSettings
from datamodules.tables.model import Tables

SHORTFALL = 0.1  # a series to score may be shorter than the model's by this share: a month of 28 days, say


class Cadence(NamedTuple):
    unit: str
    input_name: str
    cycle: int


CADENCES = {"D": Cadence("days", "series", 7), "M": Cadence("months", "bills", 12)}


def cadence_of(tables: Tables) -> Cadence:
    return CADENCES[np.datetime_data(tables.series.times.dtype)[0]]


def has_readings(kwh: np.ndarray) -> np.ndarray:
    return ~np.isnan(kwh).all(axis=1)


class LabelledSettings(DataSettings):
    split: Literal["customer"]
    features: Literal["paper", "hand", "context"]
    window: int | None = Field(ge=2)
    training_only = ("window",)


class LabelledData(MeterDataModule[LabelledSettings]):
    task = TASK
    settings_type = LabelledSettings

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return pd.period_range(str(tables.series.times[-1]), periods=1, freq="M")

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        kwh = self._window(tables)
        return {f"no readings in the last {kwh.shape[1]} {cadence_of(tables).unit}": ~has_readings(kwh)[:, None]}

    def feature_key(self) -> Hashable:
        return self.settings.features, self.settings.window

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        tables, customers = train.tables, train.rows["customer"]
        kwh = tables.series.values[customers, -(self.settings.window or len(tables.series.times)) :, 0]
        encoders = {
            "unit": cadence_of(tables).unit,
            "length": kwh.shape[1],
            "attributes": fit_attributes(tables.attributes().iloc[customers]),
        }
        return encoders | ({"population": fit_population(kwh)} if self.settings.features == "context" else {})

    def _window(self, tables: Tables) -> np.ndarray:
        """[customers, times]: the latest readings, no more of them than the model was trained on."""
        unit, length, given = self.encoders["unit"], self.encoders["length"], len(tables.series.times)
        if cadence_of(tables).unit != unit:
            raise InputError(f"The model was trained on {unit}, and this data has {cadence_of(tables).unit}.")
        if given < (1 - SHORTFALL) * length:
            raise InputError(
                f"The model reads {length} {unit}, and this data has {given}. Train one with data.window={given}."
            )
        return tables.series.values[:, -length:, 0]

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        cadence, view = cadence_of(tables), self.settings.features
        kwh = self._window(tables)[rows["customer"]]
        if short := self.encoders["length"] - kwh.shape[1]:  # mirrored, since gaps would themselves look suspicious
            kwh = np.pad(kwh, ((0, 0), (short, 0)), mode="reflect")
        arrays: dict[str, Features | np.ndarray]
        if view == "paper":
            arrays = {cadence.input_name: kwh[:, None]}
        else:
            arrays = {"features": in_blocks(partial(hand_features, cycle=cadence.cycle), kwh)}
        if view == "context":
            arrays["context"] = in_blocks(partial(context_features, population=self.encoders["population"]), kwh)
        if columns := self.encoders["attributes"]:
            arrays["table"] = attribute_features(tables.attributes().iloc[rows["customer"]], columns)
        return Inputs(**arrays)

    def strata(self, tables: Tables) -> np.ndarray:
        """[customers, 1]: 1, 0, or -1 for a customer who has no label or no readings."""
        attributes = tables.attributes()
        if "label" not in attributes or attributes["label"].isna().all():
            raise InputError(
                f"{self.settings.path or 'The data'} has no labels. Add a column named label: 1 for a thief, else 0."
            )
        usable = has_readings(tables.series.values[:, :, 0])
        return attributes["label"].where(usable).fillna(-1).to_numpy(int)[:, None]

    def make_split(self, name: str) -> Split:
        (tables, mask), labels = self.known_to(name), self.strata(self.tables)
        # The records of visits are where such labels come from. A list would hold those customers back.
        side = {table: rows for table, rows in tables.side.items() if table not in ("cases", "inspections", "events")}
        return Split(replace(tables, side=side), rows_of(mask & (labels >= 0), label=labels))

    def shortcuts(self) -> pd.DataFrame:
        return self.prepared("shortcuts", lambda: find_shortcuts(self.tables, self.split("train").rows))

    def findings(self) -> list[str]:
        labels, columns = self.strata(self.tables), ", ".join(self.encoders["attributes"]) or "none"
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
