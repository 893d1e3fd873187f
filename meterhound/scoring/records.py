"""What the utility already knows: account events that explain a fall, and thieves already caught."""

import numpy as np
import pandas as pd

from datamodules.cases import day_column
from datamodules.tables.model import Tables
from meterhound.scoring.history import Fall

EVENT_WORDS = {
    "moved": "a move",
    "vacant": "a vacancy",
    "meter_replaced": "a new meter",
    "solar_added": "new solar panels",
}
EVENT_REACH = np.timedelta64(31, "D")  # between an event and the fall that it explains
EXPLAINED_ODDS = 0.1  # what is left of the odds of theft when a fall has an innocent cause
RECOVERY_DAYS = np.timedelta64(7, "D")  # a fall must come this long after a catch to be a new sign


def explanations(tables: Tables, fall: Fall, last_day: np.datetime64) -> pd.Series:
    """A sentence for each customer (by row) whose fall came with an account event known by `last_day`."""
    events = tables.records("account_events")
    dates = day_column(events)[:, 0]
    near = (dates <= last_day) & (np.abs(dates - fall.start_date[events["customer"]]) <= EVENT_REACH)
    events = events[near].sort_values("date").drop_duplicates("customer", keep="last").set_index("customer")
    words = events["event"].map(EVENT_WORDS).astype("str")
    return "Suspicion lowered: " + words + " on " + events["date"].dt.strftime("%Y-%m-%d") + " explains the fall. "


def lowered(scores: np.ndarray) -> np.ndarray:
    return scores * EXPLAINED_ODDS / (1 - scores * (1 - EXPLAINED_ODDS) + 1e-9)


def already_caught(tables: Tables, fall: Fall, known_by: np.datetime64) -> pd.Series:
    """A sentence for each customer (by row) who was caught by `known_by` and has shown no new sign since."""
    cases = tables.records("cases")
    caught = cases[day_column(cases)[:, 0] <= known_by].groupby("customer")["date"].max()
    fell_again = fall.start_date[caught.index] > caught.to_numpy() + RECOVERY_DAYS
    return "already caught, on " + caught[~fell_again].dt.strftime("%Y-%m-%d")
