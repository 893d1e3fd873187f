"""What a user can ask of a list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from datamodules.records import HOLD_DAYS
from datamodules.tables.model import Tables

RECOVERY_MONTHS = 12


@dataclass(frozen=True)
class ListOptions:
    period: str = "latest"
    top: int | None = None
    rank_by: str | None = None
    prevalence: float | None = None
    hold_days: int = HOLD_DAYS
    price: float | None = None
    visit_cost: float | None = None
    recovery_months: float = RECOVERY_MONTHS
    explore: float = 0
    seed: int = 0
    lists: Sequence[str | PathLike[str] | pd.DataFrame] = ()  # earlier ones, whose visits correct the probabilities
    columns: Sequence[str] | None = None  # of the customers table
    split_by: str | None = None
    reasons: bool = True
    charts: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise InputError(f"--top {self.top}: give a number of suspects, 1 or more.")
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(f"--prevalence {self.prevalence:g}: give a share between 0 and 1, such as 0.02.")
        if self.rank_by not in (None, "score", "kwh"):
            raise InputError(f"--rank-by {self.rank_by}: choose score or kwh.")
        if self.hold_days < 0:
            raise InputError(f"--hold-days {self.hold_days}: give a number of days, 0 or more.")
        self._check_money()
        if not 0 <= self.explore <= 1:
            raise InputError(f"--explore {self.explore:g}: give a share of the visits, from 0 to 1, such as 0.1.")
        if self.explore and self.top is None and (self.price is None or self.explore == 1):
            raise InputError("--explore is a share of the visits. Say how many there are, with --top N.")

    def _check_money(self) -> None:
        if (self.price is None) != (self.visit_cost is None):
            raise InputError("Give --price, of one kWh, and --visit-cost together.")
        for name in ("price", "visit_cost", "recovery_months"):
            if (value := getattr(self, name)) is not None and not 0 < value < inf:
                raise InputError(f"--{name.replace('_', '-')} {value:g}: give a number above 0.")
        if self.price and self.rank_by == "score":
            raise InputError("With --price, the list is ranked by expected gain. Leave out --rank-by score.")

    def written_to(self, out: Path) -> Self:
        """Only a page has charts, and not if it must hide the random visits."""
        return replace(self, charts=out.suffix.lower() == ".html" and not self.explore)

    @property
    def by_energy(self) -> bool:
        """Expected gain rises with expected energy, so the two give the same order."""
        return self.rank_by == "kwh" or self.price is not None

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
