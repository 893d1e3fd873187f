"""Training samples for `data.features=balance`: a stretch of the district with fresh thieves, on its last day."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from datamodules.cases import CaseLabels
from datamodules.monthly.balance.findings import fleet_features
from datamodules.monthly.balance.model import group_rows
from datamodules.monthly.context import HISTORY_DAYS
from datamodules.monthly.district import District, of_customers
from datamodules.monthly.draws import history_features
from datamodules.monthly.injection import Injected, TheftInjection, reversed_in_time, with_later_start
from datamodules.samples import Inputs, Samples
from datamodules.tables.model import Tables

SHORTEST_DRAW = 10  # days


class Stretch(NamedTuple):
    tables: Tables
    customers: np.ndarray  # their rows in the whole series
    months: slice  # of the whole calendar


def _some_stretch(district: District, rng: np.random.Generator) -> Stretch:
    """Neighbouring areas, mostly for as long as the features look back, and now and then for far less."""
    groups = group_rows(district.tables)
    customers = groups[rng.integers(len(groups))]
    length = int(min(district.days, HISTORY_DAYS) * (1 - rng.random() ** 2))
    length = min(max(length, SHORTEST_DRAW), district.days)
    stop = rng.integers(length, district.days + 1)
    first_month, last_month = np.searchsorted(district.month_stops, [stop - length + 1, stop])
    tables = of_customers(district.tables, customers).until(district.tables.series.times[stop - 1])
    return Stretch(with_later_start(tables, stop - length), customers, slice(first_month, last_month + 1))


def balance_draw(
    tables: Tables, scorable: np.ndarray, cases: CaseLabels, injection: TheftInjection, seed: int
) -> Samples:
    """The rows' `period` is the stretch's last month, whichever way time runs."""
    rng = np.random.default_rng(seed)
    tables, customers, months = _some_stretch(District(tables), rng)
    suspect = (cases.stealing | cases.doubtful | cases.catch)[customers]
    period, caught = months.stop - 1, cases.catch[customers, : months.stop - 1].sum(axis=1) > 0
    usable = scorable[customers, period] & ~suspect[:, period]
    if rng.random() < injection.backwards:
        tables, usable = reversed_in_time(tables), usable & scorable[customers, months.start] & ~suspect.any(axis=1)
    injected = Injected(tables, usable & ~caught, caught, injection, rng)

    stop = np.array([len(tables.series.times)])
    rows = pd.DataFrame({"customer": np.arange(len(customers)), "period": period, "kind": injected.kind})
    rows = rows.assign(label=injected.stealing(stop)[:, 0].astype(int))[usable & ~injected.unclear(stop)[:, 0]]
    if rows.empty:
        return Samples(rows, {})
    features = history_features(fleet_features, District(injected.tables), rows["customer"], stop.repeat(len(rows)))
    rows = rows.assign(customer=customers[rows["customer"]], weight=1.0, trusted=False)
    return Samples(rows.reset_index(drop=True), Inputs(features=features))
