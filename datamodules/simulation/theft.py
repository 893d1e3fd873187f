"""Theft applied to daily tables: the meter records less, the area loses more, and now and then an alarm trips."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from datamodules.tables.model import DATE, Tables

Kind = Literal["scale", "random_scale", "some_days", "stopped", "clip", "offset", "peak_hours"]
TAMPER_ALARMS = ("cover_opened", "current_imbalance", "phase_loss", "reverse_energy")


def _usual(kwh: np.ndarray) -> float:
    return float(np.nansum(kwh)) / max(int((kwh > 0).sum()), 1)


def _some_days(kwh: np.ndarray, kept: float, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(len(kwh)) < kept, 1, rng.choice([0, rng.uniform(0, 0.3)]))


# The share of each day's energy that is recorded, from the day's true kWh and a strength between 0.1 and 0.8.
RECORDED_SHARE: dict[Kind, Callable[[np.ndarray, float, np.random.Generator], np.ndarray]] = {
    "scale": lambda kwh, kept, rng: np.full(len(kwh), kept),
    "random_scale": lambda kwh, kept, rng: (kept + rng.uniform(0.05, 0.5) * rng.uniform(-1, 1, len(kwh))).clip(0, 1),
    "some_days": _some_days,
    "stopped": lambda kwh, kept, rng: np.full(len(kwh), max(0, rng.uniform(-0.05, 0.1))),  # or very nearly
    "clip": lambda kwh, kept, rng: (kept * _usual(kwh) / kwh.clip(1e-6)).clip(0, 1),
    "offset": lambda kwh, kept, rng: (1 - (1 - kept) * _usual(kwh) / kwh.clip(1e-6)).clip(0, 1),
    "peak_hours": lambda kwh, kept, rng: np.full(len(kwh), 0.8 * kept),
}


def draw_episodes(
    customers: np.ndarray, days: int, shares: Mapping[Kind, float], rng: np.random.Generator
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


def _record(used: np.ndarray, kind: Kind, kept: float, rng: np.random.Generator) -> np.ndarray:
    """[days, channels]: kwh, peak and valley."""
    share = RECORDED_SHARE[kind](used[:, 0], kept, rng)
    recorded = used * share[:, None]
    if kind == "peak_hours":  # the valley is left alone, where the meter tells it apart
        recorded[:, 0] += np.nan_to_num(used[:, 2] - recorded[:, 2])
        recorded[:, 2] = used[:, 2]
    # Rounded as the meter rounds, so that no artefact gives the theft away.
    decimals = next((n for n in range(3) if not (np.abs(used - used.round(n)) > 1e-4).any()), 3)
    return recorded.round(decimals)


def steal(tables: Tables, episodes: pd.DataFrame, alarm_rate: float, rng: np.random.Generator) -> Tables:
    """The tables as recorded if each episode ran from day `start` to before day `end`."""
    series = tables.series
    values = series.values.copy()
    alarms: list[tuple[int, int, str]] = []
    for customer, start, end, kind, kept in episodes[["customer", "start", "end", "kind", "kept"]].to_numpy(object):
        first = max(start, 0)
        recorded = values[customer, first:end] = _record(values[customer, first:end], kind, kept, rng)
        # Tampering trips an alarm as it is done, or while it lasts. A meter at zero may report itself stopped.
        for day in (start, *rng.integers(first, max(end, first + 1), rng.poisson(len(recorded) / 200))):
            if day >= 0 and rng.random() < alarm_rate:
                alarms.append((customer, day, rng.choice(TAMPER_ALARMS)))
        stopped = (recorded[:, 0] == 0) & (rng.random(len(recorded)) < alarm_rate * rng.random() ** 4)
        alarms += [(customer, first + int(day), "meter_stopped") for day in np.flatnonzero(stopped)]

    side = dict(tables.side)
    if "alarms" in side and alarms:
        who, when, what = map(np.array, zip(*alarms, strict=True))
        tripped = pd.DataFrame({"customer_id": series.ids[who], "date": series.times[when].astype(DATE), "alarm": what})
        side["alarms"] = pd.concat([side["alarms"], tripped], ignore_index=True)
    if "line_loss" in side and "area_id" in tables.table("customers"):
        thieves = episodes["customer"].unique()
        stolen = pd.DataFrame(series.values[thieves, :, 0] - values[thieves, :, 0])
        by_area = stolen.groupby(tables.attributes()["area_id"].to_numpy()[thieves]).sum()
        loss = side["line_loss"]
        area = by_area.index.get_indexer(loss["area_id"])
        day = pd.DatetimeIndex(series.times).get_indexer(loss["date"])
        unbilled = np.pad(by_area.to_numpy(float), (0, 1))[area, day]  # what is not found takes the padding's zero
        side["line_loss"] = loss.assign(billed_kwh=loss["billed_kwh"] - unbilled)
    return replace(tables, series=replace(series, values=values), side=side)
