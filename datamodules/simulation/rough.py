"""A simulated district that knows its own truth, and in which a visit ends a theft."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, get_args

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat

from datamodules.features.statistics import known_mean
from datamodules.settings import Settings, Share
from datamodules.simulation.faults import Faults, Network, with_hidden_panels
from datamodules.simulation.theft import Habits, Kind, draw_episodes, tamper, with_habits
from datamodules.tables.model import DATE, Tables

EARLIEST_START = -365  # days before the first reading


class Thieves(Settings):
    per_year: Share = 0.08  # of customers start to steal
    kinds: tuple[Kind, ...] = get_args(Kind)
    habits: Habits = Habits(ease_in=0.35, use_more=0.35, pause=0.15)
    alarm_rate: Share = 0.2
    catch_rate: NonNegativeFloat = 4  # catches a year of a thief whose meter shows nothing; far fewer of a subtle one
    catches_until: int | None = None  # the day from which only `visited` catches anyone


def _draw_thefts(tables: Tables, area: np.ndarray, thieves: Thieves, rng: np.random.Generator) -> pd.DataFrame:
    """Theft is likelier on a large bill, and in some areas. Those never caught give up after a year or two."""
    days = len(tables.series.times)
    odds = np.sqrt(np.nan_to_num(known_mean(tables.series.values[:, :, 0], 1))) * rng.gamma(2, size=len(area))[area]
    chance = odds / odds.mean() * thieves.per_year * (days - EARLIEST_START) / 365
    thefts = draw_episodes(np.flatnonzero(rng.random(len(odds)) < chance), days, dict.fromkeys(thieves.kinds, 1), rng)
    thefts["start"] = rng.integers(EARLIEST_START, days, len(thefts))
    thefts["end"] = (thefts["start"] + rng.integers(200, 800, len(thefts))).clip(upper=days)
    return with_habits(thefts[thefts["end"] > 0].reset_index(drop=True), thieves.habits, rng)


def _catch_days(
    thefts: pd.DataFrame, honest: np.ndarray, recorded: np.ndarray, thieves: Thieves, rng: np.random.Generator
) -> np.ndarray:
    """Routine checks notice a fall in the bill, so the deeper it is, the sooner they come."""
    days = np.arange(honest.shape[1])
    during = (thefts[["start"]].to_numpy() <= days) & (days < thefts[["end"]].to_numpy())
    billed, due = (np.nansum(kwh[thefts["customer"]] * during, axis=1) for kwh in (recorded, honest))
    per_day = thieves.catch_rate / 365 * (0.03 + 0.97 * (1 - billed / (due + 1e-6)).clip(0) ** 2)
    # One who began before the data did may have been caught before it, too.
    return thefts["start"].to_numpy() + 20 + rng.exponential(1 / (per_day + 1e-9)).astype(int)


@dataclass(frozen=True)
class RoughDistrict:
    """`tables` is all that the utility sees. The rest is the truth."""

    honest: Tables  # had nobody stolen, and had every meter been read
    network: Network  # its `customers` and `areas` list the faults
    thefts: pd.DataFrame  # customer (a row of the series), start and end (day numbers), caught, kind and habits
    tampered: np.ndarray  # [thefts, days, channels]: the readings while each theft lasts
    used: np.ndarray  # [thefts, days]: the kWh really used then
    tripped: pd.DataFrame  # the alarms of thefts that nobody ends
    inspections: pd.DataFrame

    @classmethod
    def draw(cls, honest: Tables, faults: Faults, thieves: Thieves, rng: np.random.Generator) -> Self:
        """`honest` needs daily readings and the customers' areas. Its load may be real."""
        series = replace(honest.series, values=with_hidden_panels(honest, faults.hidden_panels, rng))
        honest = replace(honest, series=series, simulated=True)
        network = Network(honest, faults, rng)
        thefts = _draw_thefts(honest, network.wired, thieves, rng)
        values, used, tripped = tamper(series, thefts, thieves.alarm_rate, rng)

        found = _catch_days(thefts, series.values[:, :, 0], values[:, :, 0], thieves, rng)
        last = len(series.times) if thieves.catches_until is None else thieves.catches_until
        thefts["caught"] = found < thefts["end"].clip(upper=last)
        thefts["end"] = thefts["end"].mask(thefts["caught"], found)
        thefts = thefts[thefts["end"] > 0].reset_index(drop=True)
        rows = thefts["customer"]
        return cls(honest, network, thefts, values[rows], used[rows], tripped, honest.table("inspections"))

    @property
    def _lasting(self) -> np.ndarray:
        """[thefts, days]."""
        days = np.arange(self.used.shape[1])
        return (self.thefts[["start"]].to_numpy() <= days) & (days < self.thefts[["end"]].to_numpy())

    def _for_everyone(self, during: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        values, rows = otherwise.copy(), self.thefts["customer"]
        values[rows] = np.where(self._lasting.T, during.T, otherwise[rows].T).T
        return values

    @property
    def stealing(self) -> np.ndarray:
        """[customers, days]."""
        return self._for_everyone(self._lasting, np.zeros(self.network.unread.shape, bool))

    @property
    def stolen_kwh(self) -> np.ndarray:
        """[customers, days]."""
        stolen = np.nan_to_num(self.used - self.tampered[:, :, 0]).clip(0)
        return self._for_everyone(stolen, np.zeros(self.network.unread.shape, np.float32))

    @cached_property
    def tables(self) -> Tables:
        series, thefts = self.honest.series, self.thefts
        values, honest = self._for_everyone(self.tampered, series.values), series.values[:, :, 0]
        values[self.network.unread] = np.nan
        caught = thefts[thefts["caught"]]
        cases = pd.DataFrame(
            {"customer_id": series.ids[caught["customer"]], "date": series.times[caught["end"]].astype(DATE)}
        )
        end = pd.Series(series.times[0] + thefts["end"].to_numpy(), series.ids[thefts["customer"]])
        tripped = self.tripped[self.tripped["date"].to_numpy() < end.reindex(self.tripped["customer_id"]).to_numpy()]
        alarms = [self.honest.table("alarms"), tripped, cases.assign(alarm="cover_opened")]
        side = {
            "cases": cases.assign(start_date=pd.Series(dtype=DATE)),
            "alarms": pd.concat(alarms, ignore_index=True),
            "line_loss": self.network.line_loss(honest, self._for_everyone(self.used, honest), values[:, :, 0]),
            **({"inspections": self.inspections} if len(self.inspections) else {}),
        }
        return replace(self.honest, series=replace(series, values=values), side={**self.honest.side, **side})

    def visited(self, customer_ids: Sequence[str], date: np.datetime64 | str) -> Self:
        """The district in which these customers are inspected on that day. A theft that is found ends then."""
        series, date = self.honest.series, np.datetime64(str(date), "D")
        day, rows = int((date - series.times[0]).astype(int)), series.ids.get_indexer(customer_ids)
        if (rows < 0).any() or not 0 <= day < len(series.times):
            raise ValueError("A visit needs customers and a date that the district has.")
        thefts = self.thefts
        found = thefts["customer"].isin(rows) & (thefts["start"] < day) & (day < thefts["end"])
        outcome = np.where(np.isin(rows, thefts["customer"][found]), "theft", "clean")
        visits = pd.DataFrame({"customer_id": series.ids[rows], "date": date.astype(DATE), "outcome": outcome})
        return replace(
            self,
            thefts=thefts.assign(end=thefts["end"].mask(found, day), caught=thefts["caught"] | found),
            inspections=pd.concat([self.inspections, visits], ignore_index=True),
        )
