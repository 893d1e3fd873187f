"""Simulated customers with a label: daily load, honest drops in use, thieves, and spells with no collection."""

from dataclasses import replace
from typing import Annotated, get_args

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, validate_call

from datamodules.simulation.district import daily_load, describe_customers, with_honest_drops
from datamodules.simulation.households import coldness, customer_ids
from datamodules.simulation.theft import Kind, draw_episodes, steal
from datamodules.tables.model import Series, Tables

THIEVES = 0.085
START = np.datetime64("2015-01-01")


@validate_call
def simulate_labelled(
    customers: PositiveInt = 4000,
    days: Annotated[int, Field(ge=2)] = 364,
    seed: NonNegativeInt = 0,
    missing: Annotated[float, Field(ge=0, le=0.5)] = 0.05,
) -> Tables:
    """`missing` is the mean share of days without a reading. It is the same for thieves and honest customers."""
    rng = np.random.default_rng(seed)
    times = START + np.arange(days)
    cold, day_off = coldness(times, rng), ~np.is_busday(times)
    described = describe_customers(customers, rng).drop(columns="area_id")
    values = np.empty((customers, days, 3), np.float32)
    for row, usage in enumerate(described["usage_class"]):
        values[row] = daily_load(usage == "commercial", cold, day_off, rng)

    thief = rng.random(customers) < THIEVES
    episodes = draw_episodes(np.flatnonzero(thief), days, dict.fromkeys(get_args(Kind), 1), rng)
    honest = with_honest_drops(Tables(Series(customer_ids(customers), times, values)), rng)
    series = steal(honest, episodes, 0, rng).series

    kwh = series.values[:, :, :1].copy()
    for row, length in enumerate(np.rint(rng.uniform(0, 2 * missing * days, customers)).astype(int)):
        kwh[row, (rng.integers(days) + np.arange(length)) % days] = np.nan
    side = {"customers": described.assign(label=thief.astype(float))}
    return Tables(replace(series, values=kwh), side, simulated=True)
