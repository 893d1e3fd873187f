"""What a customer's neighbours did at the same time."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from datamodules.features.statistics import known_mean
from datamodules.tables.model import Tables


def area_codes(tables: Tables) -> tuple[np.ndarray, pd.Index]:
    """Each customer's place among the area ids. Customers with no area share one, whose id is empty."""
    attributes = tables.attributes()
    ids = attributes.get("area_id", pd.Series(index=attributes.index, dtype="str")).fillna("")
    return pd.factorize(ids, sort=True)


def area_sums(values: np.ndarray, area: np.ndarray) -> np.ndarray:
    """[times, customers] without gaps → [times, areas]."""
    members = csr_array((np.ones(len(area), np.float32), (np.arange(len(area)), area)))
    return values @ members


def own_and_shared(kwh: np.ndarray, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[times, customers]: log use in two parts. The second is how far the area's others were from their usual level.

    Each neighbour's say is bounded, and the mean is drawn towards zero where there are few.
    """
    log_use = np.log(kwh + 0.05 * known_mean(kwh) + 0.01)
    change = (log_use - known_mean(log_use)).clip(-0.8, 0.8)
    known = ~np.isnan(change)
    change[~known] = 0
    others = area_sums(known.astype(np.float32), area).take(area, axis=1) - known
    shared = (area_sums(change, area).take(area, axis=1) - change) / (others + 1)
    return log_use - shared, shared


def area_balance(tables: Tables, first_day: np.datetime64, days: int) -> tuple[np.ndarray, np.ndarray]:
    """Supplied and lost kWh, [days, areas]. NaN where the day was not collected."""
    table, ids = tables.table("line_loss"), area_codes(tables)[1]
    area, day = ids.get_indexer(table["area_id"]), (table["date"].to_numpy("datetime64[D]") - first_day).astype(int)
    inside = (area >= 0) & (day >= 0) & (day < days) & (table["supplied_kwh"] > 0).to_numpy()
    supplied, billed = grid = np.full((2, days, len(ids)), np.nan)
    grid[:, day[inside], area[inside]] = table[["supplied_kwh", "billed_kwh"]].to_numpy()[inside].T
    return supplied, supplied - billed
