"""What a user can ask of a list."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from datamodules.records import HOLD_DAYS
from datamodules.tables.model import Tables


@dataclass(frozen=True)
class ListOptions:
    period: str = "latest"
    top: int | None = None
    rank_by: str = "score"
    prevalence: float | None = None
    hold_days: int = HOLD_DAYS
    charts: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise InputError(f"--top {self.top}: give a number of suspects, 1 or more.")
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(f"--prevalence {self.prevalence:g}: give a share between 0 and 1, such as 0.02.")
        if self.rank_by not in ("score", "kwh"):
            raise InputError(f"--rank-by {self.rank_by}: choose score or kwh.")
        if self.hold_days < 0:
            raise InputError(f"--hold-days {self.hold_days}: give a number of days, 0 or more.")

    @property
    def for_today(self) -> bool:
        """Today's list takes in every record so far. An earlier period's knows only what was known then."""
        return self.period.lower() == "latest"


def period_names(periods: pd.PeriodIndex) -> pd.Index:
    return periods.start_time.strftime("%Y-%m" if periods.freqstr[0] in "MQY" else "%Y-%m-%d")


def chosen_periods(data: MeterDataModule, tables: Tables, wanted: str) -> np.ndarray:
    periods = data.periods(tables)
    if wanted.lower() == "all":
        return np.arange(len(periods))
    if wanted.lower() == "latest":
        return np.array([max(data.latest_period(tables), 0)])
    names = period_names(periods)
    try:
        span = pd.Period(wanted) if wanted[:4].isdigit() else None
    except ValueError:
        span = None
    if span is None:
        raise InputError(f"--period {wanted}: give latest, all, or a date with the year first, such as {names[-1]}.")
    # A day picks the period that holds it; a longer span, the periods that start in it.
    holds = (periods.start_time <= span.start_time) & (span.end_time <= periods.end_time)
    starts = (span.start_time <= periods.start_time) & (periods.start_time <= span.end_time)
    if not (holds | starts).any():
        raise InputError(f"--period {wanted} is outside the data, which runs from {names[0]} to {names[-1]}.")
    return np.flatnonzero(holds | starts)
