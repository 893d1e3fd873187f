"""Which register moved."""

from collections.abc import Iterator

import numpy as np

from datamodules.features.history import Fall
from datamodules.reasons import Sign
from datamodules.tables.model import REGISTERS, Tables


def register_signs(tables: Tables, fall: Fall) -> Iterator[Sign]:
    month = fall.history.span.start + fall.history.period_start
    before, now = tables.series.values[:, max(month - 1, 0)], tables.series.values[:, month]
    moved = np.nan_to_num(np.abs(now - before))
    register, rows = moved.argmax(1), np.arange(len(now))
    names = np.array([name.replace("_", " ") for name in REGISTERS])
    yield Sign(
        moved.max(1) > 0.1 * np.nansum(before, axis=1),
        "The {} register moved most, from {:.0f} to {:.0f} kWh.".format,
        (names[register], before[rows, register], now[rows, register]),
    )
