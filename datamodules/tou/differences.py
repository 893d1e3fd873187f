"""The paper's 48 values."""

import numpy as np

from datamodules.features.named import Features
from datamodules.tables.model import REGISTERS
from datamodules.tou.history import YEAR, lagged

NEXT_PERIOD = [1, 2, 3, 0, 5, 6, 7, 4]


def differences(registers: np.ndarray, meter: np.ndarray, month: np.ndarray, year_on_year: bool) -> Features:
    """The registers, then less last month's, then less last year's; and the same three for the differences between
    tariff periods. Without the year-on-year values, there are 32.
    """
    now, lags = registers[meter, month], {"_less_last_month": 1} | ({"_less_last_year": YEAR} if year_on_year else {})
    blocks = {"": now} | {name: now - lagged(registers, meter, month, lag) for name, lag in lags.items()}
    blocks |= {f"_less_next_period{name}": block - block[:, NEXT_PERIOD] for name, block in blocks.items()}
    return Features(np.hstack(list(blocks.values())), [register + name for name in blocks for register in REGISTERS])
