"""Applies a tampering plan to a split, and labels its rows."""

from copy import copy
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from datamodules.samples import Split
from datamodules.tables.model import Tables
from datamodules.weekly.generator.recording import record_families
from datamodules.weekly.honest_changes import shuffled_seasons
from datamodules.weekly.tampering import MODE_NAMES, Tampering, meter_resolution, plan_tampering, tamper

LATE_JOINERS = 0.15
MOST_HISTORIES = 1500


def groups_of(tables: Tables) -> np.ndarray:
    attributes = tables.attributes()
    return attributes.get("group", pd.Series(index=attributes.index, dtype="str")).fillna("all").to_numpy(str)


class Injector:
    """Tampers with one split's weeks. Confirmed thefts stay as recorded."""

    def __init__(self, split: Split, weeks: Tensor, first_week: int = 0) -> None:
        self.first_week = first_week  # the rate of tampering holds from this week on
        self.weeks = weeks  # [customers, weeks, 7, 48]
        self.order = np.broadcast_to(np.arange(weeks.shape[1]), weeks.shape[:2])  # each week's place in the calendar
        self.groups = pd.factorize(groups_of(split.tables), sort=True)[0]
        self.resolution = meter_resolution(split.tables.series.values[:, :, 0])
        self.confirmed = np.zeros(len(weeks), bool)
        self.confirmed[split.rows.loc[split.rows["confirmed"], "customer"]] = True

    def some_customers(
        self, rows: pd.DataFrame, rng: np.random.Generator, most: int | None = None
    ) -> tuple[Self, pd.DataFrame]:
        """At most MOST_HISTORIES, numbered anew, so that a draw of whole histories does not grow with the fleet."""
        most = min(most or MOST_HISTORIES, MOST_HISTORIES)
        if len(self.weeks) <= most:
            return self, rows
        chosen, fewer = np.sort(rng.choice(len(self.weeks), most, replace=False)), copy(self)
        fewer.weeks = self.weeks[torch.from_numpy(chosen)]
        for name in ("order", "groups", "resolution", "confirmed"):
            setattr(fewer, name, getattr(self, name)[chosen])
        rows = rows[rows["customer"].isin(chosen)]
        return fewer, rows.assign(customer=np.searchsorted(chosen, rows["customer"]))

    def _resized(self, weeks: Tensor, customers: np.ndarray, size: np.ndarray) -> Tensor:
        """In place, and at each meter's resolution. `customers` and `size` go with the leading axes of `weeks`."""
        step, factor = (torch.tensor(each).to(weeks)[..., None, None] for each in (self.resolution[customers], size))
        return weeks.mul_(factor / step).round_().mul_(step)

    def varied(
        self, rows: pd.DataFrame, variation: float, rng: np.random.Generator, shuffled: float = 0
    ) -> tuple[Self, pd.DataFrame]:
        """Other honest histories from the same customers, since a model soon learns a few hundred by heart.

        Each home is resized, half the time the weeks run in reverse order, and some customers join late.
        """
        customers, count = self.weeks.shape[:2]
        backwards = ~self.confirmed & (rng.random() < 0.5)
        order = np.where(backwards[:, None], np.arange(count)[::-1], np.arange(count))
        if shuffled:
            order = np.take_along_axis(order, shuffled_seasons(~self.confirmed, count, shuffled, rng), axis=1)
        joined = rng.integers(count, size=customers) * (rng.random(customers) < LATE_JOINERS)
        size = np.where(np.arange(count) < joined[:, None], np.nan, rng.lognormal(0, variation, (customers, 1)))

        varied, everyone = copy(self), np.arange(customers)[:, None]
        varied.weeks = self._resized(self.weeks[torch.from_numpy(everyone), torch.from_numpy(order)], everyone, size)
        varied.order = order
        rows = rows.assign(period=order.argsort()[rows["customer"], rows["period"]])
        return varied, rows[rows["period"] >= joined[rows["customer"]]]

    def _inject(
        self,
        index: tuple[np.ndarray, ...],
        rows: pd.DataFrame,
        tampering: Tampering,
        variation: float,
        rng: np.random.Generator,
    ) -> tuple[Tensor, pd.DataFrame]:
        mode, strength = plan_tampering(self.groups, self.weeks.shape[1], tampering, rng, self.first_week)
        mode[self.confirmed] = 0
        honest = self.weeks[tuple(map(torch.tensor, index))]
        if variation:
            size = rng.lognormal(0, variation, len(honest))
            honest = self._resized(honest, index[0], size).roll(int(rng.integers(7)), dims=1)
        recorded = tamper(honest, mode[index], strength[index], self.resolution[index[0]], tampering.ranges, rng)
        faint = np.zeros(mode.shape, bool)
        faint[index] = record_families(
            recorded, index, MODE_NAMES[mode], self.weeks, self.resolution, tampering.kinds, rng
        )
        row_mode = np.where(rows["confirmed"], len(MODE_NAMES), mode[rows["customer"], rows["period"]])
        names = pd.Categorical.from_codes(row_mode, [*MODE_NAMES, "confirmed"])
        rows = rows.assign(label=(row_mode > 0).astype(int), mode=names, faint=faint[rows["customer"], rows["period"]])
        return recorded, rows.reset_index(drop=True)

    def single_weeks(
        self, rows: pd.DataFrame, tampering: Tampering, variation: float, rng: np.random.Generator
    ) -> tuple[Tensor, pd.DataFrame]:
        """The rows' own weeks, [rows, 7, 48], and the rows with their labels.

        With `variation`, each week is first resized, and the days are rotated.
        """
        return self._inject((rows["customer"].to_numpy(), rows["period"].to_numpy()), rows, tampering, variation, rng)

    def whole_histories(
        self, rows: pd.DataFrame, tampering: Tampering, rng: np.random.Generator
    ) -> tuple[Tensor, pd.DataFrame]:
        """Every week of every customer, [customers, weeks, 7, 48], and the rows with their labels."""
        recorded, rows = self._inject(np.nonzero(np.ones(self.weeks.shape[:2])), rows, tampering, 0, rng)
        return recorded.view_as(self.weeks), rows
