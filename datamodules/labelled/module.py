"""The labelled task: one sample for each customer, with a real label."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from datamodules.batch import Batch
from datamodules.errors import InputError
from datamodules.features.named import Columns, Features
from datamodules.features.statistics import mean
from datamodules.labelled.attributes import attribute_features, fit_attributes
from datamodules.labelled.context import context_features, fit_population
from datamodules.labelled.customers import VISITS, CustomerData, CustomerSettings, without
from datamodules.labelled.features import hand_features, in_blocks, log_use
from datamodules.labelled.groups import (
    category_columns,
    category_groups,
    fit_group_means,
    fit_theft_rates,
    group_means,
    theft_rates,
)
from datamodules.labelled.task import TASK
from datamodules.labelled.traces import traces_in_use
from datamodules.samples import Inputs, Split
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


class LabelledSettings(CustomerSettings):
    split: Literal["customer"]
    features: Literal["paper", "hand", "context", "peers"]
    window: int | None = Field(ge=2)
    training_only = ("window",)


class LabelledData(CustomerData[LabelledSettings]):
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
        attributes = tables.attributes().iloc[customers]
        encoders: dict[str, Any] = {
            "unit": cadence_of(tables).unit,
            "length": kwh.shape[1],
            "attributes": fit_attributes(attributes),
        }
        if self.settings.features in ("context", "peers"):
            encoders["population"] = fit_population(kwh)
        if self.settings.features == "peers":
            groups = category_groups(attributes, names := category_columns(attributes, encoders["attributes"]))
            encoders["levels"] = {name: fit_group_means(groups[name], mean(log_use(kwh))) for name in names}
            encoders["rates"] = fit_theft_rates(groups, train.rows)
        return encoders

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
        if view in ("context", "peers"):
            arrays["context"] = in_blocks(partial(context_features, population=self.encoders["population"]), kwh)
        attributes = tables.attributes().iloc[rows["customer"]]
        if columns := self.encoders["attributes"]:
            arrays["table"] = attribute_features(attributes, columns)
        if levels := self.encoders.get("levels"):
            groups, level = category_groups(attributes, list(levels)), mean(log_use(kwh))
            arrays["peers"] = Features.of({name: level - group_means(groups[name], levels[name]) for name in levels})
            arrays["rates"] = Features.of(theft_rates(groups, self.encoders["rates"], rows))
        return Inputs(**arrays)

    def has_history(self, tables: Tables) -> np.ndarray:
        return has_readings(tables.series.values[:, :, 0])

    def ending_at(self, split: Split, ends: np.ndarray) -> Split:
        """Each series is moved to end where the calendar does, as a series that is scored would."""
        series, customers = split.tables.series, split.rows["customer"].to_numpy()
        length, values = len(series.times), series.values.copy()
        for end in np.unique(ends):
            own = customers[ends == end]
            values[own] = np.nan
            values[own, length - end - 1 :] = series.values[own, : end + 1]
        kept = (~np.isnan(values[customers, :, 0])).sum(axis=1) >= 2
        # The records' dates no longer fit the moved series.
        tables = without(replace(split.tables, series=replace(series, values=values)), (*VISITS, "account_events"))
        return Split(tables, split.rows[kept].reset_index(drop=True))

    def likely_traces(self, split: Split) -> dict[str, np.ndarray]:
        def ends(kwh: np.ndarray) -> Columns:
            found = traces_in_use(kwh).items()
            return {kind: np.where(shows.any(1), shows.argmax(1) - 1, np.nan) for kind, shows in found}

        traces = in_blocks(ends, split.tables.series.values[split.rows["customer"], :, 0])
        return dict(zip(traces.names, traces.values.T, strict=True))

    def findings(self) -> list[str]:
        columns = ", ".join(self.encoders["attributes"]) or "none"
        return [
            *super().findings(),
            f"The model reads the last {self.encoders['length']:,} {self.encoders['unit']}. Attributes: {columns}.",
            f"{np.isnan(self.tables.series.values).mean():.1%} of the readings are missing.",
        ]
