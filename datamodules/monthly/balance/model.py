"""The whole model of some areas' balances, from the days before `stop` alone."""

from collections.abc import Iterator
from copy import copy

import numpy as np

from datamodules.cases import day_column
from datamodules.features.neighbours import area_codes
from datamodules.monthly.balance.area_meters import AreaMeters
from datamodules.monthly.balance.attribution import Attribution
from datamodules.monthly.balance.readings import Readings
from datamodules.monthly.balance.wiring import Wiring
from datamodules.monthly.district import District, of_customers
from datamodules.tables.model import Tables

# Modelled together. Every customer is tried in every area of their group, so these keep the work linear.
GROUP_CUSTOMERS, GROUP_AREAS = 5000, 300


class Balance:
    def __init__(self, district: District, stop: int) -> None:
        self.district, self.readings = district, Readings(district, stop)
        self.meters = AreaMeters(district, self.readings)
        self.wiring = Wiring(self.readings, self.meters, district.area)
        cases = district.tables.records("cases")
        day = district.day_numbers(day_column(cases)[:, 0])
        caught = cases["customer"].to_numpy()[day < stop], day[day < stop]
        self.attribution = Attribution(self.readings, self.meters, self.wiring, *caught)

    def corrected(self) -> District:
        """The district with its customers in the areas that feed them, and its line loss free of the faults found."""
        district, readings, meters = copy(self.district), self.readings, self.meters
        balance = np.full((2, *self.district.balance[0].shape), np.nan, np.float32)
        corrected = np.where(meters.known, [meters.supplied, meters.loss], np.nan)
        balance[:, max(readings.first, 0) : readings.stop] = corrected[:, max(-readings.first, 0) :]
        district.area, district.balance = self.wiring.area, (balance[0], balance[1])
        return district


def group_rows(tables: Tables) -> list[np.ndarray]:
    """The customers of whole areas with consecutive ids, in groups of about equal size. Those with no area may part."""
    area, ids = area_codes(tables)
    count = max(round(len(area) / GROUP_CUSTOMERS), round(len(ids) / GROUP_AREAS), 1)
    sizes = np.bincount(area)
    place = np.where(ids[area] == "", np.cumsum(ids[area] == "") - 1, (np.cumsum(sizes) - sizes)[area])
    group = place * count // len(area)
    return [np.flatnonzero(group == each) for each in np.unique(group)]


def groups(tables: Tables) -> Iterator[tuple[np.ndarray, District]]:
    for rows in group_rows(tables):
        yield rows, District(of_customers(tables, rows))
