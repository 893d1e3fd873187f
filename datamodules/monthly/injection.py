"""Theft injected into a utility's own district, for when it has few cases or none."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, field_validator

from datamodules.features.neighbours import area_codes
from datamodules.features.statistics import known_mean
from datamodules.settings import Settings, Share
from datamodules.simulation.theft import AnyKind, Habits, draw_episodes, steal, with_habits
from datamodules.tables.model import DATE, Series, Tables

THEFT_DAYS = 10  # a theft counts once it has run this long
STOPPED_SHARE = 0.2  # of injected thefts, which end, to show what a recovery looks like


class TheftInjection(Settings):
    rate: Share
    shares: dict[AnyKind, NonNegativeFloat]
    alarm_rate: Share
    size_bias: NonNegativeFloat
    area_spread: NonNegativeFloat
    habits: Habits = Habits()
    backwards: Share = 0  # of training's draws, with features=balance

    @field_validator("shares")
    @classmethod
    def _some_kind(cls, shares: dict[AnyKind, float]) -> dict[AnyKind, float]:
        if not any(shares.values()):
            raise ValueError("at least one kind needs a share above 0")
        return shares


def propensity(tables: Tables, caught: np.ndarray, injection: TheftInjection, rng: np.random.Generator) -> np.ndarray:
    """Theft pays more on a larger bill, and spreads among neighbours.

    Each area's rate is drawn from a gamma distribution, updated by the thieves `caught` there.
    """
    level = np.nan_to_num(known_mean(tables.series.values[:, :, 0], axis=1)).astype(float)
    odds = (level > 0) * level.clip(0, np.quantile(level, 0.99)) ** injection.size_bias
    if injection.area_spread:
        area, shape = area_codes(tables)[0], injection.area_spread**-2
        odds *= (rng.gamma(shape + np.bincount(area, caught)) / (shape + caught.mean() * np.bincount(area)))[area]
    return odds


class Injected:
    """A district in which `rate` of the eligible customers steal."""

    def __init__(
        self,
        tables: Tables,
        eligible: np.ndarray,
        caught: np.ndarray,
        injection: TheftInjection,
        rng: np.random.Generator,
    ) -> None:
        customers, days = tables.series.values.shape[:2]
        odds = propensity(tables, caught, injection, rng) * eligible
        count = int(np.ceil(injection.rate * np.count_nonzero(odds)))
        thieves = rng.choice(customers, count, replace=False, p=odds / odds.sum()) if count else np.zeros(0, int)
        episodes = draw_episodes(thieves, days, injection.shares, rng)
        stops = episodes["start"].clip(0) + rng.integers(20, 180, len(episodes))
        episodes["end"] = stops.where(rng.random(len(episodes)) < STOPPED_SHARE, days).clip(upper=days)
        if injection.habits != Habits():
            episodes = with_habits(episodes, injection.habits, rng)
        self.kind = episodes.set_index("customer")["kind"].reindex(range(customers)).to_numpy(object)
        self.tables = steal(tables, episodes, injection.alarm_rate, rng)
        self.start, self.end = np.full((2, customers, 1), np.iinfo(np.int32).max // 2)
        self.start[thieves, 0], self.end[thieves, 0] = episodes["start"], episodes["end"]

    def stealing(self, stops: np.ndarray) -> np.ndarray:
        """[customers, stops]: on the eve of each day."""
        return (self.start + THEFT_DAYS <= stops) & (stops <= self.end)

    def unclear(self, stops: np.ndarray) -> np.ndarray:
        """Only just begun, or only just ended."""
        return (self.start < stops) & (stops < self.end + THEFT_DAYS) & ~self.stealing(stops)


def some_areas(tables: Tables, customers: int, rng: np.random.Generator) -> tuple[Tables, np.ndarray]:
    """Whole areas, up to about this many customers, and their rows in the series."""
    area, ids = area_codes(tables)
    if len(area) <= customers:
        return tables, np.arange(len(area))
    chance = np.where(ids[area] == "", rng.random(len(area)), rng.random(len(ids))[area])
    rows = np.flatnonzero(chance <= np.partition(chance, customers)[customers])
    series, loss = tables.series, tables.side.get("line_loss")
    side = {**tables.side, **({} if loss is None else {"line_loss": loss[loss["area_id"].isin(ids[area[rows]])]})}
    return replace(tables, series=Series(series.ids[rows], series.times, series.values[rows]), side=side), rows


def with_later_start(tables: Tables, first_day: int) -> Tables:
    series = tables.series
    return replace(tables, series=Series(series.ids, series.times[first_day:], series.values[:, first_day:]))


def reversed_in_time(tables: Tables) -> Tables:
    """Honest use looks much the same backwards, but the start of an uncaught theft looks like a recovery."""
    series, side = tables.series, {name: table for name, table in tables.side.items() if name != "cases"}
    for name in side.keys() & {"line_loss", "alarms"}:
        day = side[name]["date"].to_numpy("datetime64[D]") - series.times[0]
        side[name] = side[name].assign(date=(series.times[-1] - day).astype(DATE))
    return replace(tables, series=replace(series, values=series.values[:, ::-1]), side=side)


def thinned(rows: pd.DataFrame, size: int | None, rng: np.random.Generator) -> np.ndarray:
    """Positions of all the thefts and trusted rows, and of as many others as fit in `size`, or else in half of it."""
    precious = ((rows["label"] > 0) | rows.get("trusted", False)).to_numpy()
    others = np.flatnonzero(~precious)
    room = len(others) if size is None else min(len(others), max(size - precious.sum(), size // 2))
    return np.concatenate([np.flatnonzero(precious), rng.choice(others, room, replace=False)])
