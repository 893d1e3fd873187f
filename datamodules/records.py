"""What the utility already knows, and what that does to a list. Evaluation and scoring both apply it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from datamodules.features.history import SHORTEST, Fall, History
from datamodules.simulation.injection import AFTERMATH

EVENT_WORDS = {
    "moved": "a move",
    "vacant": "a vacancy",
    "meter_replaced": "a new meter",
    "solar_added": "new solar panels",
}
# Days between an event and the fall that it explains. A bill smears a fall over its months.
EVENT_REACH = {"D": 31, "M": 31, "bills": 124}
RECOVERY = np.timedelta64(7, "D")  # a sign must come this long after a visit to be a new one
NEW_FALL = 1 / 3  # the best of many dates always shows some fall, so a new sign must be large, and last
HOLD_DAYS = 180
END_OF_TIME = np.datetime64("9999-12-31")


def _day_text(dates: pd.Series) -> pd.Series:
    return dates.dt.strftime("%Y-%m-%d")


class Records:
    """As known at the end of a period, or, for `today`'s list, all that the files hold.

    Results are sentences, indexed by the customer's row, for those of `customers` whom they concern.
    """

    def __init__(
        self,
        history: History,
        customers: np.ndarray,
        onset: int | None,
        today: bool = False,
        hold_days: int = HOLD_DAYS,
    ) -> None:
        self.history, self.customers, self.onset, self.today = history, customers, onset, today
        self.known_by, self.hold = END_OF_TIME if today else history.last_day, np.timedelta64(hold_days, "D")

    def _table(self, name: str, until: np.datetime64, column: str = "date") -> pd.DataFrame:
        table = self.history.usage.tables.records(name)
        return table[(table[column] <= until) & table["customer"].isin(self.customers)].sort_values(column)

    @staticmethod
    def _latest(table: pd.DataFrame) -> pd.DataFrame:
        return table.drop_duplicates("customer", keep="last").set_index("customer")

    def _fall_dates(self, customers: pd.Series | pd.Index) -> np.ndarray:
        if customers.empty:  # most data has no such records, and the search costs time
            return np.empty(0, "datetime64[D]")
        return Fall(self.history, customers.to_numpy(), self.onset).start_date

    def explained(self) -> pd.Series:
        """Those whose fall came with an account event."""
        events = self._table("account_events", self.history.last_day)
        reach = np.timedelta64(EVENT_REACH[self.history.usage.cadence], "D")
        near = np.abs(events["date"].to_numpy() - self._fall_dates(events["customer"])) <= reach
        events = self._latest(events[near])
        words = events["event"].map(EVENT_WORDS).astype("str")
        return "Suspicion lowered: " + words + " on " + _day_text(events["date"]) + " explains the fall. "

    def _without_new_fall(self, visits: pd.DataFrame) -> pd.DataFrame:
        if visits.empty:
            return visits
        history, day = self.history, visits["date"].to_numpy("datetime64[D]")
        # An older and larger fall would hide a new one, so the time since the visit is also searched by itself.
        since = Fall(history, visits.index.to_numpy(), self.onset, history.usage.position(day) - history.span.start)
        lasted = len(history.times) - since.at >= 2 * SHORTEST[history.usage.cadence]
        return visits[~((since.exceeds(NEW_FALL) & lasted) | (self._fall_dates(visits.index) > day + RECOVERY))]

    def _reasons_to_hold(self) -> Iterator[pd.Series]:
        history = self.history
        caught = self._without_new_fall(self._latest(self._table("cases", self.known_by)))
        yield "already caught, on " + _day_text(caught["date"])

        visits = self._latest(self._table("inspections", self.known_by)).query("outcome != 'theft'")
        visits = self._without_new_fall(visits[visits["date"] + self.hold > history.last_day + 1])
        alarms = self._latest(self._table("alarms", history.last_day))["date"].reindex(visits.index)
        visits = visits[~(alarms > visits["date"] + RECOVERY)]
        found = visits["outcome"].map({"clean": "found clean", "meter_fault": "found to have a meter fault"})
        yield found.astype("str") + ", on " + _day_text(visits["date"])

        # A period's own event is its label, which only today's list may know.
        events = self._latest(self._table("events", END_OF_TIME if self.today else history.first_day - 1, "month"))
        events = events[events["month"] >= (history.first_day.astype("datetime64[M]") - AFTERMATH).astype("M8[D]")]
        yield "an event is already recorded, on " + events["month"].dt.strftime("%Y-%m")

        limit = history.usage.closed_after
        silent = np.isnan(history.kwh[-limit:, self.customers]).all(0)
        yield pd.Series(f"no reading for {limit} {'days' if history.unit == 'D' else 'months'}", self.customers[silent])

    def held_back(self) -> pd.Series:
        """Those whom a visit would tell nothing new."""
        reasons = pd.concat(self._reasons_to_hold()).astype("str")
        return reasons[~reasons.index.duplicated()]
