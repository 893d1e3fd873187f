"""What a data set looks like, in a few numbers that are about no one customer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from datamodules.features.history import imported_kwh
from datamodules.features.statistics import known_mean
from datamodules.tables.model import SLOTS_PER_DAY, Tables
from datamodules.tables.spec import TableSpec

SAMPLED_CUSTOMERS = 500
READINGS_A_DAY = {"m": SLOTS_PER_DAY, "D": 1, "M": 12 / 365}


@dataclass(frozen=True)
class Profile:
    """Medians over the customers, which thieves hardly move."""

    customers: int
    missing: list[str]  # optional tables and columns
    daily_kwh: float
    zeros: float  # as a share of the readings, like the next two
    gaps: float
    repeats: float

    @classmethod
    def of(cls, tables: Tables, spec: TableSpec, missing: list[str], customers: np.ndarray | bool = True) -> Self:
        kwh = imported_kwh(tables, spec)
        read = np.flatnonzero(customers & ~np.isnan(np.fmax.reduce(kwh, axis=1)))
        kwh = kwh[read[:: 1 + len(read) // SAMPLED_CUSTOMERS]]
        used = np.where(kwh > 0, kwh, np.nan)
        steps = np.diff(used, axis=1, prepend=np.nan)
        level = known_mean(used, 1) * READINGS_A_DAY[np.datetime_data(tables.series.times.dtype)[0]]
        each = [level, (kwh == 0).mean(1), np.isnan(kwh).mean(1), known_mean(1 - np.abs(np.sign(steps)), 1)]
        return cls(len(read), missing, *pd.DataFrame(np.transpose(each)).median().fillna(0).astype(float))

    @classmethod
    def combined(cls, parts: Sequence[Self]) -> Self:
        missing = [name for name in parts[0].missing if all(name in part.missing for part in parts)]
        medians = np.median([(part.daily_kwh, part.zeros, part.gaps, part.repeats) for part in parts], axis=0)
        return cls(sum(part.customers for part in parts), missing, *medians.tolist())
