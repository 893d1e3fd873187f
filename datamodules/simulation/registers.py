"""Monthly time-of-use registers, with labelled events."""

from collections import Counter
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, validate_call

from datamodules.simulation.events import CAUSE_OF, HOUSEHOLD, RARE_KINDS, SUNSHINE, overlap
from datamodules.simulation.households import customer_ids
from datamodules.simulation.injection import KIND_LABELS, EventMix, inject_events, winter
from datamodules.tables.model import CAUSES, Series, Tables
from datamodules.tables.options import ReadOptions

FIRST_MONTH = np.datetime64("2012-01")
EVENT_RATE = 0.08
TARIFF = ReadOptions().tariff
PERIOD_OF_HOUR = TARIFF.periods()[::2]


def honest_registers(customers: int, months: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[customers, months, 8]: habits that drift, shared weather, trips away, and a solar roof on a quarter."""
    cells, each = (customers, len(months), 1), (customers, 1, 1)
    cold = (winter(months) + rng.normal(0, 0.08, len(months)))[:, None]
    usual = np.bincount(PERIOD_OF_HOUR, HOUSEHOLD) * rng.lognormal(0, 0.2, (customers, 1, 4))
    drift = np.exp(rng.normal(0, 0.03, cells).cumsum(axis=1)) * rng.lognormal(0, 0.06, cells)
    home = 1 - (rng.random(cells) < 0.06) * rng.uniform(0.1, 0.6, cells) * np.array([1, 1, 0.9, 0.5])
    use = rng.lognormal(5.5, 0.6, each) * usual * drift * home * (1 + rng.gamma(2, 0.25, each) * cold)
    use *= rng.lognormal(0, 0.05, use.shape)

    roof = (rng.random(each) < 0.25) * rng.uniform(150, 500, each)
    generated = roof * (1 - 0.6 * cold).clip(0) * rng.lognormal(0, 0.06, cells) * np.bincount(PERIOD_OF_HOUR, SUNSHINE)
    own = 0.75 * overlap(generated, use)
    return np.concatenate([use - own, generated - own], axis=2)


@validate_call
def simulate_registers(
    customers: PositiveInt = 1500, months: Annotated[int, Field(ge=2)] = 26, seed: NonNegativeInt = 0
) -> Tables:
    rng = np.random.default_rng(seed)
    ids, times = customer_ids(customers), FIRST_MONTH + np.arange(months)
    honest = Series(ids, times, honest_registers(customers, times, rng))
    read = rng.random((customers, months)) > 0.005
    common = {kind: cause for kind, cause in CAUSE_OF.items() if kind not in RARE_KINDS}
    kinds_per_cause = Counter(common.values())
    mix = EventMix(rate=EVENT_RATE, shares={kind: 1 / kinds_per_cause[cause] for kind, cause in common.items()})
    values, kinds = inject_events(honest, read & (times > FIRST_MONTH), mix, rng, TARIFF)
    values[~read] = np.nan

    customer, month = np.nonzero(kinds)
    causes = np.array(CAUSES)[KIND_LABELS[kinds[customer, month]] - 1]
    events = pd.DataFrame(
        {"customer_id": ids[customer], "month": times[month].astype("datetime64[s]"), "cause": causes}
    )
    return Tables(Series(ids, times, values.round(2)), {"events": events}, simulated=True)
