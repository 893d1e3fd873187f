"""Who is known to steal, who is taken to be honest, and when that was found."""

from typing import NamedTuple

import numpy as np

from datamodules.cases import visit_labels
from datamodules.tables.model import Tables
from datamodules.tables.side.joining import all_cases_were_inspections

UNKNOWN = -1


class Labels(NamedTuple):
    """Each array is [customers]."""

    label: np.ndarray  # 1, 0 or UNKNOWN
    day: np.ndarray  # of a thief's first catch, or of the visit that alone makes a customer honest; else NaT
    dated: bool  # every thief has a day


def _days(tables: Tables, name: str, which: str) -> np.ndarray:
    days = tables.records(name).groupby("customer")["date"].agg(which)
    return days.reindex(range(len(tables.series.ids))).to_numpy("datetime64[D]")


def known_labels(tables: Tables, use_dates: bool = True) -> Labels:
    """The label column, and what visits found. Without that column, the uncaught are taken to be honest, unless the
    inspections say whom the catches came from."""
    attributes, none = tables.attributes(), np.full(len(tables.series.ids), np.nan)
    given = attributes["label"].to_numpy(float) if "label" in attributes else none
    found = visit_labels(tables) if use_dates else none
    label, day = np.fmax(given, found), _days(tables, "cases", "min")
    if np.isnan(given).all() and (found == 1).any():
        if all_cases_were_inspections(tables.side):
            day = np.where(label == 0, _days(tables, "inspections", "max"), day)
        else:
            label = np.nan_to_num(label)
    undated = (label == 1) & np.isnat(day)
    dated = use_dates and bool(undated.sum() < (label == 1).sum() / 2)
    return Labels(np.where(np.isnan(label) | (dated & undated), UNKNOWN, label).astype(int), day, dated)


def like_ends(ends: np.ndarray, examples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`ends` with each NaN drawn from the `examples`, so that a history's length and dates say nothing of its label."""
    return np.where(np.isnan(ends), rng.choice(examples, len(ends)), ends).astype(int)


def ends_before_catches(label: np.ndarray, visited: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The last time of each history. `visited` is the last time before each customer's visit, or NaN.

    Those who were found honest take the thieves' ends in the order of their own visits, but none after their own.
    """
    caught, ends = visited[label == 1], np.where(label == 1, visited, np.nan)
    if len(cleared := np.flatnonzero((label == 0) & ~np.isnan(visited))):
        cleared = cleared[np.lexsort((rng.random(len(cleared)), visited[cleared]))]
        matched = np.quantile(caught, (np.arange(len(cleared)) + 0.5) / len(cleared), method="inverted_cdf")
        ends[cleared] = np.minimum(visited[cleared], matched)
    return like_ends(ends, caught, rng)
