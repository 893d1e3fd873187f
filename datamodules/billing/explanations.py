"""What a customer's bills show."""

from collections.abc import Iterator

import numpy as np

from datamodules.billing.features import YEAR, daily_kwh, log_use
from datamodules.billing.histories import Bills, Histories
from datamodules.features.history import Fall
from datamodules.features.statistics import quantiles, ratio, run_lengths, steps
from datamodules.reasons import Sign
from datamodules.tables.model import Tables


def _typical(values: np.ndarray) -> np.ndarray:
    return np.full(len(values), quantiles(values[None], (0.5,))[0, 0])


def bill_signs(tables: Tables, fall: Fall) -> Iterator[Sign]:
    """The last three apply to nearly everyone."""
    bills, everyone = Bills(tables), np.arange(len(tables.series.ids))
    last_days = np.full(len(everyone), fall.history.last_day.astype(int))
    own, gas = Histories(bills, everyone, last_days), Histories(bills, everyone, last_days, gas=True)
    since = own.last_days[:, None] - fall.history.times[fall.at, None].astype("datetime64[D]").astype(int)

    change = (
        ratio(daily_kwh(gas, gas.age < since), daily_kwh(gas, (gas.age >= since) & (gas.age < since + 2 * YEAR))) - 1
    )
    yield Sign(fall.clear & (change > -0.1), "Their gas did not fall with it: it changed by {:+.0%}.".format, (change,))
    backwards = ((own["index_break"] < 0) | (own["index_step"] < 0)) & (own["after_estimate"] == 0)
    yield Sign(
        (backwards & (own.age < 5 * YEAR)).any(1),
        "The meter's index ran backwards on {} of the bills of the last five years.".format,
        ((backwards & (own.age < 5 * YEAR)).sum(1),),
    )
    for holds, words in ((own["kwh"] == 0, "for no energy"), (own["estimated"] > 0, "estimates")):
        count = run_lengths(holds)[:, -1]
        yield Sign(count > 1, f"Their last {{}} bills are {words}.".format, (count,))

    latest, ever = daily_kwh(own, own.age < YEAR), daily_kwh(own)
    best = np.fmax.reduce([daily_kwh(own, own.age // YEAR == back) for back in range(1, 8)])
    yield Sign(
        ~fall.clear & (latest < 0.7 * best),
        "Their last year of bills came to {:.1f} kWh a day, against {:.1f} in their highest year.".format,
        (latest, best),
    )
    swing = np.expm1(quantiles(np.abs(steps(log_use(own))), (0.5,))[:, 0])
    usual_swing = Sign(
        swing >= 0,
        "Their use changes by {:.0%} from one bill to the next; a typical customer's by {:.0%}.".format,
        (swing, _typical(swing)),
    )
    yield Sign(swing > 2 * _typical(swing), usual_swing.wording, usual_swing.arguments)
    yield Sign(
        latest >= 0,
        "Their bills in the year to {} came to {:.1f} kWh a day; a typical customer's to {:.1f}.".format,
        (own.last_days.astype("datetime64[D]").astype(str), latest, _typical(latest)),
    )
    yield Sign(ever >= 0, "Over {} bills they averaged {:.1f} kWh a day.".format, (own.given.sum(1), ever))
    yield Sign(swing <= 2 * _typical(swing), usual_swing.wording, usual_swing.arguments)
