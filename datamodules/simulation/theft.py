"""Theft applied to daily tables: the meter records less, the area loses more, and now and then an alarm trips."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from datamodules.settings import Settings, Share
from datamodules.tables.model import DATE, Series, Tables

Kind = Literal["scale", "random_scale", "some_days", "stopped", "clip", "offset", "peak_hours"]
# The simulators never use these, so that they can be kept for evaluation.
OtherKind = Literal["fixed_reading", "replayed", "big_appliances", "creeping"]
AnyKind = Kind | OtherKind
TAMPER_ALARMS = ("cover_opened", "current_imbalance", "phase_loss", "reverse_energy")


def _usual(kwh: np.ndarray) -> float:
    return float(np.nansum(kwh)) / max(int((kwh > 0).sum()), 1)


def _some_days(kwh: np.ndarray, kept: float, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(len(kwh)) < kept, 1, rng.choice([0, rng.uniform(0, 0.3)]))


def _replayed(kwh: np.ndarray, kept: float, rng: np.random.Generator) -> np.ndarray:
    """The same modest fortnight, over and over."""
    return (kept * np.resize(np.nan_to_num(kwh[:14], nan=_usual(kwh)), len(kwh)) / kwh.clip(1e-6)).clip(0, 1)


# The share of each day's energy that is recorded, from the day's true kWh and a strength between 0.1 and 0.8.
RECORDED_SHARE: dict[AnyKind, Callable[[np.ndarray, float, np.random.Generator], np.ndarray]] = {
    "scale": lambda kwh, kept, rng: np.full(len(kwh), kept),
    "random_scale": lambda kwh, kept, rng: (kept + rng.uniform(0.05, 0.5) * rng.uniform(-1, 1, len(kwh))).clip(0, 1),
    "some_days": _some_days,
    "stopped": lambda kwh, kept, rng: np.full(len(kwh), max(0, rng.uniform(-0.05, 0.1))),  # or very nearly
    "clip": lambda kwh, kept, rng: (kept * _usual(kwh) / kwh.clip(1e-6)).clip(0, 1),
    "offset": lambda kwh, kept, rng: (1 - (1 - kept) * _usual(kwh) / kwh.clip(1e-6)).clip(0, 1),
    "peak_hours": lambda kwh, kept, rng: np.full(len(kwh), 0.8 * kept),
    "fixed_reading": lambda kwh, kept, rng: kept * _usual(kwh) / kwh.clip(1e-6),
    "replayed": _replayed,
    "big_appliances": lambda kwh, kept, rng: np.sqrt(kept * kept * _usual(kwh) / kwh.clip(1e-6)).clip(0, 1),
    "creeping": lambda kwh, kept, rng: 0.9 * kept ** (np.arange(len(kwh)) / 90),
}


def draw_episodes(
    customers: np.ndarray, days: int, shares: Mapping[Any, float], rng: np.random.Generator
) -> pd.DataFrame:
    """One open-ended theft for each customer. Some began before the first reading, as in life."""
    weights = np.array(list(shares.values()), float)
    return pd.DataFrame(
        {
            "customer": customers,
            "start": rng.integers(-min(days // 8, 45), days, len(customers)),
            "end": days,
            "kind": rng.choice(list(shares), len(customers), p=weights / weights.sum()),
            "kept": rng.uniform(0.1, 0.8, len(customers)),
        }
    )


class Habits(Settings):
    """The shares of thieves who make their theft harder to see, in each of these ways."""

    ease_in: Share = 0  # over weeks or months
    use_more: Share = 0  # once it is free, which hides part of the fall
    pause: Share = 0  # on fixed days of the week, or for weeks at a time


def with_habits(episodes: pd.DataFrame, habits: Habits, rng: np.random.Generator) -> pd.DataFrame:
    def some(share: float, low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, len(episodes)) * (rng.random(len(episodes)) < share)

    return episodes.assign(
        ramp_days=some(habits.ease_in, 10, 120),
        extra_use=some(habits.use_more, 0.05, 0.6),
        paused=some(habits.pause, 0.15, 0.5),
    )


def _effort(episode: Any, days: int, rng: np.random.Generator) -> np.ndarray:
    """[days]: how much of its full strength the theft has, from 0 to 1."""
    age = np.arange(days) - min(episode.start, 0)
    effort = ((age + 1) / (episode.ramp_days + 1)).clip(max=1)
    if episode.paused:
        spell = age % 7 if rng.random() < 0.5 else age // rng.integers(5, 20) % 50
        effort *= (rng.random(50) > episode.paused)[spell]
    return effort


def _record(honest: np.ndarray, episode: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """What is recorded and what is used, each [days, channels]: kwh, peak and valley."""
    effort = _effort(episode, len(honest), rng)[:, None]
    used = honest * (1 + episode.extra_use * effort) if episode.extra_use else honest
    recorded = used * RECORDED_SHARE[episode.kind](used[:, 0], episode.kept, rng)[:, None]
    if episode.kind == "peak_hours":  # the valley is left alone, where the meter tells it apart
        recorded[:, 0] += np.nan_to_num(used[:, 2] - recorded[:, 2])
        recorded[:, 2] = used[:, 2]
    recorded += (1 - effort) * (used - recorded)
    # Rounded as the meter rounds, so that no artefact gives the theft away.
    decimals = next((n for n in range(3) if not (np.abs(honest - honest.round(n)) > 1e-4).any()), 3)
    return recorded.round(decimals), used


def tamper(
    series: Series, episodes: pd.DataFrame, alarm_rate: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The readings, the kWh really used and the alarms, if each episode ran from day `start` to before `end`."""
    values, used = series.values.copy(), series.values[:, :, 0].copy()
    alarms: list[tuple[int, int, str]] = []
    plain = {habit: 0 for habit in ("ramp_days", "extra_use", "paused") if habit not in episodes}
    episode: Any
    for episode in episodes.assign(**plain).itertuples():
        customer, first, end = episode.customer, max(episode.start, 0), episode.end
        recorded, drawn = _record(values[customer, first:end], episode, rng)
        used[customer, first:end], values[customer, first:end] = drawn[:, 0], recorded
        # Tampering trips an alarm as it is done, or while it lasts. A meter at zero may report itself stopped.
        for day in (episode.start, *rng.integers(first, max(end, first + 1), rng.poisson(len(recorded) / 200))):
            if day >= 0 and rng.random() < alarm_rate:
                alarms.append((customer, day, rng.choice(TAMPER_ALARMS)))
        stopped = (recorded[:, 0] == 0) & (rng.random(len(recorded)) < alarm_rate * rng.random() ** 4)
        alarms += [(customer, first + int(day), "meter_stopped") for day in np.flatnonzero(stopped)]

    found = np.array(alarms, [("who", int), ("when", int), ("what", object)])
    tripped = {
        "customer_id": series.ids[found["who"]],
        "date": series.times[found["when"]].astype(DATE),
        "alarm": pd.array(found["what"], "str"),
    }
    return values, used, pd.DataFrame(tripped)


def steal(tables: Tables, episodes: pd.DataFrame, alarm_rate: float, rng: np.random.Generator) -> Tables:
    """The tables as recorded if each episode ran from day `start` to before day `end`."""
    series, side = tables.series, dict(tables.side)
    values, used, tripped = tamper(series, episodes, alarm_rate, rng)
    if "alarms" in side:
        side["alarms"] = pd.concat([side["alarms"], tripped], ignore_index=True)
    if "line_loss" in side and "area_id" in tables.table("customers"):
        thieves, loss = episodes["customer"].unique(), side["line_loss"]
        areas, honest = tables.attributes()["area_id"].to_numpy()[thieves], series.values[thieves, :, 0]
        unbilled, extra = (
            pd.DataFrame(kwh).groupby(areas).sum() for kwh in (honest - values[thieves, :, 0], used[thieves] - honest)
        )
        at = unbilled.index.get_indexer(loss["area_id"]), pd.DatetimeIndex(series.times).get_indexer(loss["date"])
        side["line_loss"] = loss.assign(  # what is not found takes the padding's zero
            billed_kwh=loss["billed_kwh"] - np.pad(unbilled.to_numpy(float), (0, 1))[at],
            supplied_kwh=loss["supplied_kwh"] + np.pad(extra.to_numpy(float), (0, 1))[at],
        )
    return replace(tables, series=replace(series, values=values), side=side)
