"""What the area's loss and the meter's alarms show."""

from collections.abc import Iterator

import numpy as np

from datamodules.features.history import Fall
from datamodules.features.running import Running
from datamodules.features.statistics import ratio
from datamodules.monthly.district import District
from datamodules.reasons import Sign
from datamodules.tables.model import ALARMS, Tables


def loss_signs(tables: Tables, fall: Fall) -> Iterator[Sign]:
    history = fall.history
    supplied, lost = (values[history.span] for values in history.usage.balance)
    jump = Running(lost).of_columns(fall.area).step(fall.at, 21)
    yield Sign(
        fall.clear & (jump > 0.4 * (fall.before - fall.after)),
        "The area's line loss rose by {:.1f} kWh a day at the same time.".format,
        (jump,),
    )
    alarms = District(tables).alarm_counts(history.span.stop - 90, history.span.stop)
    names = np.array([name.replace("_", " ") for name in ALARMS])
    yield Sign(
        alarms.sum(1) > 0,
        lambda count, name: f"{count} meter alarm{'s, chiefly' if count > 1 else ','} '{name}' in the last 90 days.",
        (alarms.sum(1), names[alarms.argmax(1)]),
    )
    rate = ratio(*(np.nansum(values[history.period_start :], axis=0) for values in (lost, supplied)))[fall.area]
    yield Sign(rate > 0.09, "The area lost {:.0%} of its supply in this period.".format, (rate,))
