"""What probabilities are fitted on. Caught thieves would not do: they are few, and the most obvious."""

import numpy as np

from datamodules.monthly.balance.model import group_rows
from datamodules.monthly.district import District, of_customers
from datamodules.monthly.injection import Injected, TheftInjection
from datamodules.samples import Split, rows_of
from datamodules.tables.model import Tables

MOST_CUSTOMERS = 6000
MONTHS_BACK = (0, 2)  # from the last that can be scored
RATE, FEWEST_THIEVES = 0.1, 30  # more would crowd each other's areas


def recorded_and_injected(
    tables: Tables, scorable: np.ndarray, injection: TheftInjection, rng: np.random.Generator
) -> tuple[Split, Split]:
    """Some whole areas in their latest months: everyone as recorded, and those given a theft in a copy."""
    groups = group_rows(tables)
    groups = [groups[at] for at in rng.permutation(len(groups))]
    before = np.cumsum([0, *map(len, groups)])
    customers = np.sort(np.concatenate(groups[: np.searchsorted(before, MOST_CUSTOMERS)]))
    tables, scorable = of_customers(tables, customers), scorable[customers]
    months = np.flatnonzero(scorable.any(axis=0))
    mask = scorable & np.isin(np.arange(scorable.shape[1]), months[-1] - np.array(MONTHS_BACK))

    district, uncaught = District(tables), ~tables.series.ids.isin(tables.table("cases")["customer_id"])
    rate = float(np.clip(FEWEST_THIEVES / len(customers), RATE, 0.5))
    injected = Injected(tables, uncaught, ~uncaught, injection.model_copy(update={"rate": rate}), rng)
    stealing = injected.stealing(district.month_stops.clip(max=district.days))
    return Split(tables, rows_of(mask, label=np.array(0))), Split(
        injected.tables, rows_of(mask & stealing, label=np.array(1))
    )
