"""Labels from the list of caught thieves and from inspections."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.tables.model import Tables


def first_days(periods: pd.PeriodIndex) -> np.ndarray:
    return periods.start_time.to_numpy().astype("datetime64[D]")


def last_days(periods: pd.PeriodIndex) -> np.ndarray:
    return periods.end_time.to_numpy().astype("datetime64[D]")


def day_column(records: pd.DataFrame, column: str = "date") -> np.ndarray:
    """[records, 1], to compare with a row of days."""
    return records[column].to_numpy().astype("datetime64[D]")[:, None]


def per_customer(tables: Tables, records: pd.DataFrame, hits: np.ndarray) -> np.ndarray:
    """[records, periods] summed into [customers, periods]."""
    counts = np.zeros((len(tables.series.ids), hits.shape[1]), np.int32)
    np.add.at(counts, records["customer"].to_numpy(), hits)
    return counts


@dataclass(frozen=True)
class CaseLabels:
    """Masks of [customers, periods]."""

    stealing: np.ndarray  # ends within the horizon before a catch, or after the theft's known start
    catch: np.ndarray  # holds a catch, and so the inspection's own traces
    doubtful: np.ndarray  # before a catch whose theft has no known start: not safe as an honest example
    cleared: np.ndarray  # ends within the horizon before an inspection that found nothing, or holds it


def case_labels(tables: Tables, periods: pd.PeriodIndex, horizon_days: int) -> CaseLabels:
    firsts, lasts = first_days(periods), last_days(periods)
    horizon = np.timedelta64(horizon_days, "D")

    cases = tables.records("cases")
    caught, started = day_column(cases), day_column(cases, "start_date")
    before = lasts < caught
    stealing = before & (lasts >= np.where(np.isnat(started), caught - horizon, started))

    visits = tables.records("inspections").query("outcome == 'clean'")
    visited = day_column(visits)
    return CaseLabels(
        stealing=per_customer(tables, cases, stealing) > 0,
        catch=per_customer(tables, cases, (firsts <= caught) & ~before) > 0,
        doubtful=per_customer(tables, cases, before & ~stealing & np.isnat(started)) > 0,
        cleared=per_customer(tables, visits, (firsts <= visited) & (lasts >= visited - horizon)) > 0,
    )
