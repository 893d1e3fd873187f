"""Readings that cannot be true, such as the 99999.99 that some systems write for a failed read."""

import numpy as np
import pandas as pd

SPIKE = 20  # times the customer's recent high
# By the calendar's unit: the kWh of a reading that a home could reach, and how many earlier readings are recent.
PLAUSIBLE = {"m": (50, 1344), "D": (500, 60), "M": (9000, 12)}


def impossible_readings(kwh: np.ndarray, unit: str) -> np.ndarray:
    """[customers, times]: beyond any home, and far beyond that customer's own earlier readings."""
    plausible, recent = PLAUSIBLE[unit]
    found = kwh > plausible
    large = np.flatnonzero(found.any(axis=1))
    used = pd.DataFrame(np.where(kwh[large] > 0, kwh[large], np.nan).T)
    high = used.shift().rolling(recent, min_periods=1).quantile(0.9, interpolation="lower").fillna(plausible)
    found[large] &= (used > SPIKE * high).to_numpy(bool).T
    return found
