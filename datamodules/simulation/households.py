"""Honest half-hourly load, including the honest customers who look suspicious."""

from functools import partial

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, validate_call

from datamodules.simulation import events
from datamodules.tables.model import SLOTS_PER_DAY, Series, Tables

GROUP_SHARES = {"residential": 0.66, "business": 0.08, "other": 0.26}
HOLIDAYS = ("01-01", "03-17", "05-01", "08-01", "12-25", "12-26")
HOURS = np.arange(SLOTS_PER_DAY) / 2
bump = partial(events.bump, at=HOURS)


def customer_ids(count: int) -> pd.Index:
    return pd.Index([f"{number:08d}" for number in range(1, count + 1)], dtype="str")


def coldness(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About 1 in mid-January and 0 in mid-July, with spells of weather that everyone shares."""
    season = 0.5 + 0.5 * np.cos(2 * np.pi * (pd.DatetimeIndex(days).day_of_year.to_numpy() - 15) / 365.25)
    weather = np.convolve(rng.normal(0, 0.25, len(days) + 6), np.ones(7) / 7, "valid")
    return (season + weather).clip(0)


def absences(days: int, rng: np.random.Generator) -> np.ndarray:
    """Days on which a home is empty: a few trips a year, and now and then months of vacancy."""
    away = np.zeros(days, bool)
    lengths = [*rng.integers(2, 15, rng.poisson(days / 150)), *rng.integers(30, 150, rng.poisson(days / 6000))]
    for length in lengths:
        start = rng.integers(days)
        away[start : start + length] = True
    return away


def activity(business: bool, day_off: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[days, 48]: how busy the premises are."""
    if business:
        opening = (rng.uniform(6, 10) <= HOURS) & (rng.uniform(16, 23) > HOURS)
        return np.where(day_off[:, None], rng.choice([0.03, 0.8]), 1.0) * opening
    shift = rng.normal(0, 0.8) if rng.random() > 0.03 else rng.uniform(4, 10)  # a few work nights
    evening = bump(19.5 + shift, rng.uniform(1.5, 2.8))
    workday = evening + rng.uniform(0.2, 0.8) * bump(7.5 + shift, 0.9) + rng.uniform(0, 0.5) * bump(13 + shift, 3)
    return np.where(day_off[:, None], evening + 0.7 * bump(12 + shift, 3), workday)


def customer_load(business: bool, day_off: np.ndarray, cold: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[days, 48], in kWh."""
    shape = (len(cold), SLOTS_PER_DAY)
    present = ~absences(len(cold), rng)[:, None]
    busy = (
        activity(business, day_off, rng) * present * (0.7 + 0.6 * cold[:, None]) * rng.lognormal(0, 0.2, (len(cold), 1))
    )
    fridge = np.sin(np.arange(busy.size).reshape(shape) * rng.uniform(1.2, 2.8)) > 0
    standby = rng.lognormal(-3.2, 0.5) + rng.uniform(0.01, 0.04) * fridge
    appliances = (rng.random(shape) < 0.2 * busy) * rng.exponential(0.15 if business else 0.5, shape)
    load = standby + 0.2 * busy * rng.lognormal(0, 0.3, shape) + appliances
    if not business and rng.random() < 0.08:
        load += present * (rng.uniform(4, 7) > HOURS) * rng.uniform(0.5, 2) * (cold[:, None] - 0.3).clip(0)
    load *= rng.lognormal(1.5 if business else 0, 0.4)

    for start in rng.integers(load.size, size=rng.poisson(len(cold) / 60)):
        load.flat[start : start + int(rng.choice([1, 4, 48, 300]))] = np.nan
    return load.round(3)


@validate_call
def simulate_households(
    customers: PositiveInt = 500, days: PositiveInt = 364, start: str = "2013-01-07", seed: NonNegativeInt = 0
) -> Tables:
    rng = np.random.default_rng(seed)
    dates = np.datetime64(start, "D") + np.arange(days)
    day_off = ~np.is_busday(dates) | pd.DatetimeIndex(dates).strftime("%m-%d").isin(HOLIDAYS)
    cold = coldness(dates, rng)
    groups = rng.choice(list(GROUP_SHARES), customers, p=list(GROUP_SHARES.values()))

    values = np.empty((customers, days * SLOTS_PER_DAY, 1), np.float32)
    for row, group in enumerate(groups):
        business = group == "business" or (group == "other" and rng.random() < 0.2)
        values[row, :, 0] = customer_load(business, day_off, cold, rng).ravel()

    ids = customer_ids(customers)
    times = dates[0] + np.timedelta64(30, "m") * np.arange(days * SLOTS_PER_DAY)
    side = {"customers": pd.DataFrame({"customer_id": ids, "group": groups})}
    return Tables(Series(ids, times, values), side, simulated=True)
