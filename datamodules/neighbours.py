"""What a customer's neighbours did at the same time."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from datamodules.running import known_mean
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


def neighbours_change(log_use: np.ndarray, area: np.ndarray) -> np.ndarray:
    """[times, customers]: how far the area's other customers were from their own usual level.

    Each neighbour's say is bounded, and the mean is drawn towards zero where there are few.
    """
    change = (log_use - known_mean(log_use)).clip(-0.8, 0.8)
    known = ~np.isnan(change)
    change = np.where(known, change, 0)
    others = area_sums(known.astype(np.float32), area)[:, area] - known
    return (area_sums(change, area)[:, area] - change) / (others + 1)
