"""Labels from the list of caught thieves and from inspections."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.tables.model import DATE, OUTCOMES, REGISTERS, Tables

ONSET_MONTHS = 3  # before a visit, in which what it found is taken to have begun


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
    doubtful: np.ndarray  # before a catch of unknown start, or just before a fault was found: no safe honest example
    cleared: np.ndarray  # ends within the horizon before an inspection that found nothing, or holds it


def case_labels(tables: Tables, periods: pd.PeriodIndex, horizon_days: int) -> CaseLabels:
    firsts, lasts = first_days(periods), last_days(periods)
    horizon = np.timedelta64(horizon_days, "D")

    cases = tables.records("cases")
    caught, started = day_column(cases), day_column(cases, "start_date")
    before = lasts < caught
    stealing = before & (lasts >= np.where(np.isnat(started), caught - horizon, started))

    def leading_up_to(outcome: str) -> np.ndarray:
        visits = tables.records("inspections").query("outcome == @outcome")
        visited = day_column(visits)
        return per_customer(tables, visits, (firsts <= visited) & (lasts >= visited - horizon)) > 0

    return CaseLabels(
        stealing=per_customer(tables, cases, stealing) > 0,
        catch=per_customer(tables, cases, (firsts <= caught) & ~before) > 0,
        doubtful=(per_customer(tables, cases, before & ~stealing & np.isnat(started)) > 0)
        | leading_up_to("meter_fault"),
        cleared=leading_up_to("clean"),
    )


def outcomes(inspections: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Every visit's outcome, oldest first. A case is a visit that found theft."""
    caught = cases.drop(columns="start_date").assign(outcome="theft")
    found = pd.concat([inspections, caught], ignore_index=True).drop_duplicates()
    return found.sort_values("date", kind="stable", ignore_index=True)


def visit_labels(tables: Tables) -> np.ndarray:
    """[customers]: 1 if a visit ever found theft, 0 if visits found none, and NaN if there was no visit."""
    found = outcomes(tables.records("inspections"), tables.records("cases"))
    thieves = (found["outcome"] == "theft").groupby(found["customer"]).max()
    return thieves.astype(float).reindex(range(len(tables.series.ids))).to_numpy()


def recorded_events(tables: Tables) -> pd.DataFrame:
    """The events table of monthly registers, with the thefts and meter faults that visits found.

    A visit does not say when the trouble began. That is taken to be the steepest fall in the months just before it.
    """
    events, series = tables.records("events"), tables.series
    found = tables.records("inspections").query("outcome != 'clean'")
    customers = found["customer"].to_numpy()
    imports = series.values[customers][:, :, [name.startswith("import") for name in REGISTERS]]
    use = np.where(np.isnan(imports).all(2), np.nan, np.log1p(np.nansum(imports, 2).clip(0)))
    months_before = (day_column(found).astype("datetime64[M]") - series.times).astype(int)
    steps = np.diff(use, axis=1, prepend=np.nan)
    steps = np.where((months_before >= 1) & (months_before <= ONSET_MONTHS) & ~np.isnan(steps), steps, np.inf)
    began = found.assign(month=series.times[steps.argmin(1)].astype(DATE), cause=found["outcome"])
    began = began[np.isfinite(steps).any(1)]
    pairs = began.reset_index().merge(events, on="customer", suffixes=("", "_known"))
    known = pairs["index"][(pairs["month"] - pairs["month_known"]).abs().dt.days <= 31 * ONSET_MONTHS]
    return pd.concat([events, began.drop(known)[events.columns]], ignore_index=True)


def visit_findings(tables: Tables, trained: np.ndarray) -> list[str]:
    """For a run's report: what inspections added. `trained` marks the customers of the training split."""
    visits = tables.records("inspections")
    if visits.empty:
        return []
    found, learned = (
        each["outcome"].value_counts().reindex(OUTCOMES, fill_value=0)
        for each in (visits, visits[trained[visits["customer"]]])
    )
    return [
        "Inspections found {:,} thefts, {:,} meter faults and {:,} honest customers. ".format(*found)
        + "Of those, {:,}, {:,} and {:,} label the training split, and the others are held out.".format(*learned)
    ]
