"""Context samples: of any customers on any days, and of a district with theft injected for training."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from datamodules.cases import CaseLabels
from datamodules.features.named import Features
from datamodules.monthly.context import context_features
from datamodules.monthly.district import District, month_periods
from datamodules.monthly.injection import Injected, TheftInjection, some_areas, thinned, with_later_start
from datamodules.samples import Inputs, Samples, rows_of
from datamodules.tables.model import Tables

DRAW_CUSTOMERS = 5000  # most customers in one draw of injected theft
DRAW_DATES = 4  # days on which each draw is looked at


def history_features(
    features: Callable[[District, int], pd.DataFrame], district: District, customers: pd.Series, stops: np.ndarray
) -> Features:
    """Each customer's features, from the days before their stop."""
    tables = (features(district, stop).iloc[customers[stops == stop]] for stop in np.unique(stops))
    blocks = [Features(table.to_numpy(), list(table)) for table in tables]
    return Features.of_blocks(blocks, stops)


def context_draw(
    tables: Tables,
    mask: np.ndarray,
    cases: CaseLabels,
    injection: TheftInjection,
    size: int | None,
    rng: np.random.Generator,
) -> Samples:
    """A stretch of some areas with fresh thieves, looked at on a few days, and not only at month ends."""
    usable = mask & ~(cases.stealing | cases.doubtful | cases.catch)
    tables, kept = some_areas(tables, DRAW_CUSTOMERS, rng)
    first_month = month_periods(tables)[0]
    tables = with_later_start(tables, int(len(tables.series.times) * rng.random() ** 3 * 0.8))
    usable = usable[kept, (month_periods(tables)[0] - first_month).n :]
    caught = (cases.catch & mask).any(axis=1)[kept]
    injected = Injected(tables, usable.any(axis=1), caught, injection, rng)

    district = District(injected.tables)
    days_back = (district.days * rng.random(DRAW_DATES) ** 1.5).astype(int)
    stops = np.unique(district.days - days_back).clip(min(10, district.days))
    months = np.searchsorted(district.month_stops, stops)
    rows = rows_of(usable[:, months] & ~injected.unclear(stops), label=injected.stealing(stops).astype(int))
    rows = rows.iloc[thinned(rows, size, rng)].reset_index(drop=True)
    inputs = Inputs(features=history_features(context_features, district, rows["customer"], stops[rows["period"]]))
    return Samples(
        rows.assign(customer=kept[rows["customer"]], kind=injected.kind[rows["customer"]], weight=1.0, trusted=False),
        inputs,
    )
