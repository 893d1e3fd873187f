"""A simulated district: areas, their losses, alarms, thieves, and the share of them who are caught."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, validate_call

from datamodules.simulation.faults import Faults
from datamodules.simulation.households import absences, coldness, customer_ids
from datamodules.simulation.rough import RoughDistrict, Thieves
from datamodules.simulation.theft import Kind, draw_episodes, steal
from datamodules.tables.model import ALARMS, DATE, Series, Tables

AREA_SIZE = 36
THIEVES_PER_YEAR = 0.08
CAUGHT_SHARE = 0.7
FALSE_ALARMS_PER_YEAR = 0.5


def describe_customers(count: int, rng: np.random.Generator) -> pd.DataFrame:
    area = np.sort(rng.integers(max(1, count // AREA_SIZE), size=count))
    business = rng.random(count) < 0.08
    return pd.DataFrame(
        {
            "customer_id": customer_ids(count),
            "area_id": [f"A{number:05d}" for number in area],
            "industry": pd.Series(rng.choice(["shop", "catering", "workshop"], count)).where(business),
            "usage_class": np.where(business, "commercial", "residential"),
            "urban": (area % 3 > 0).astype(float),
            "contract_kva": np.where(business, 20.0, rng.choice([4.0, 8.0, 12.0], count)),
        }
    )


def daily_load(business: bool, cold: np.ndarray, day_off: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[days, 3]: kwh, peak and valley."""
    days = len(cold)
    drift = np.interp(np.arange(days), np.linspace(0, days, days // 30 + 2), rng.normal(0, 0.1, days // 30 + 2))
    kwh = rng.lognormal(2.8 if business else 1.8, 0.55) * (1 + rng.exponential(0.5) * cold)
    kwh *= np.exp(drift + rng.normal(0, rng.uniform(0.1, 0.3), days)) * np.where(day_off, 0.6 if business else 1.1, 1)
    kwh *= np.where(absences(days, rng), rng.uniform(0, 0.4), 1)
    peak = (kwh * (rng.uniform(0.55, 0.8) + rng.normal(0, 0.04, days)).clip(0, 1)).round(2)
    return np.column_stack([kwh.round(2), peak, (kwh.round(2) - peak).clip(0)])


def random_records(tables: Tables, per_year: float, rng: np.random.Generator) -> pd.DataFrame:
    ids, times = tables.series.ids, tables.series.times
    count = rng.poisson(per_year * len(ids) * len(times) / 365)
    return pd.DataFrame(
        {"customer_id": ids[rng.integers(len(ids), size=count)], "date": rng.choice(times, count).astype(DATE)}
    )


def false_alarms(tables: Tables, rng: np.random.Generator) -> pd.DataFrame:
    alarms = random_records(tables, FALSE_ALARMS_PER_YEAR, rng)
    return alarms.assign(alarm=rng.choice(ALARMS, len(alarms)))


def with_honest_drops(tables: Tables, rng: np.random.Generator) -> Tables:
    """Moves and new panels cut use for good. The utility hears of half of them."""
    changes = random_records(tables, 0.05, rng)
    changes["event"] = rng.choice(["moved", "solar_added"], len(changes))
    series = tables.series
    for row, date in zip(series.ids.get_indexer(changes["customer_id"]), changes["date"], strict=True):
        after = series.values[row, np.searchsorted(series.times, np.datetime64(date, "D")) :]
        after[:] = (after * rng.uniform(0.4, 0.9)).round(2)
    return replace(tables, side={**tables.side, "account_events": changes[::2]})


def with_line_loss(tables: Tables, rng: np.random.Generator) -> Tables:
    """Technical loss rises with load. Some areas are lossy with no thief, and some days go uncollected."""
    series = tables.series
    used = pd.DataFrame(series.values[:, :, 0]).groupby(tables.attributes()["area_id"].to_numpy()).sum()
    billed, count = used.to_numpy(float), len(used)
    base = rng.uniform(0.02, 0.06, (count, 1)) + (rng.random((count, 1)) < 0.1) * rng.uniform(0.03, 0.08, (count, 1))
    rate = base * (0.5 + 0.5 * billed / billed.mean(1, keepdims=True)) + rng.normal(0, 0.01, billed.shape)
    line_loss = pd.DataFrame(
        {
            "area_id": used.index.repeat(len(series.times)),
            "date": np.tile(series.times, count).astype(DATE),
            "supplied_kwh": (billed * (1 + rate)).ravel().round(1),
            "billed_kwh": billed.ravel().round(1),
        }
    )
    areas = pd.DataFrame({"area_id": used.index, "capacity_kva": rng.choice([100.0, 200.0, 315.0], count)})
    collected = line_loss[rng.random(len(line_loss)) > 0.03]
    return replace(tables, side={**tables.side, "areas": areas, "line_loss": collected})


def with_thieves(tables: Tables, rng: np.random.Generator) -> Tables:
    """A catch ends the theft, and the inspection opens the meter's cover."""
    ids, times = tables.series.ids, tables.series.times
    thieves = np.flatnonzero(rng.random(len(ids)) < THIEVES_PER_YEAR * len(times) / 365)
    episodes = draw_episodes(thieves, len(times), dict.fromkeys(get_args(Kind), 1), rng)
    found = episodes["start"].clip(0) + 20 + rng.gamma(2, 35, len(episodes)).astype(int)
    caught = (rng.random(len(episodes)) < CAUGHT_SHARE) & (found < len(times))
    # Those never caught give up, or move, after a year or so.
    episodes["end"] = found.where(
        caught, (episodes["start"] + rng.integers(200, 600, len(episodes))).clip(upper=len(times))
    )
    cases = pd.DataFrame({"customer_id": ids[thieves[caught]], "date": times[found[caught]].astype(DATE)})

    alarms = pd.concat([false_alarms(tables, rng), cases.assign(alarm="cover_opened")], ignore_index=True)
    cases["start_date"] = pd.Series(dtype=DATE)
    return steal(replace(tables, side={**tables.side, "cases": cases, "alarms": alarms}), episodes, 0.3, rng)


def honest_customers(customers: int, days: int, start: str, rng: np.random.Generator) -> Tables:
    times = np.datetime64(start, "D") + np.arange(days)
    cold, day_off = coldness(times, rng), ~np.is_busday(times)
    described = describe_customers(customers, rng)
    values = np.empty((customers, days, 3), np.float32)
    for row, usage in enumerate(described["usage_class"]):
        values[row] = daily_load(usage == "commercial", cold, day_off, rng)
    tables = Tables(Series(customer_ids(customers), times, values), {"customers": described}, simulated=True)
    return with_honest_drops(tables, rng)


def rough_district(
    customers: int = 3000,
    days: int = 730,
    start: str = "2015-01-01",
    seed: int = 0,
    faults: Faults | None = None,
    thieves: Thieves | None = None,
) -> RoughDistrict:
    """A district with the faults of real records, subtler thieves and biased catches, which knows its own truth."""
    rng = np.random.default_rng(seed)
    honest = honest_customers(customers, days, start, rng)
    honest = replace(honest, side={**honest.side, "alarms": false_alarms(honest, rng)})
    return RoughDistrict.draw(honest, faults or Faults(), thieves or Thieves(), rng)


@validate_call
def simulate_district(
    customers: PositiveInt = 3000,
    days: PositiveInt = 730,
    start: str = "2015-01-01",
    seed: NonNegativeInt = 0,
    rough: bool = False,
) -> Tables:
    if rough:
        return rough_district(customers, days, start, seed).tables
    rng = np.random.default_rng(seed)
    tables = with_thieves(with_line_loss(honest_customers(customers, days, start, rng), rng), rng)
    gaps = tables.series.values.size // 1500
    tables.series.values[rng.integers(customers, size=gaps), rng.integers(days, size=gaps)] = np.nan
    return tables
