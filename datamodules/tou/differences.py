"""The paper's 48 values, and their counterpart in log ratios."""

import numpy as np

from datamodules.tou.history import YEAR, lagged

NEXT_PERIOD = [1, 2, 3, 0, 5, 6, 7, 4]


def differences(registers: np.ndarray, meter: np.ndarray, month: np.ndarray, year_on_year: bool) -> np.ndarray:
    """[rows, 48]: the registers, then less last month's, then less last year's; and the same three for the
    differences between tariff periods. Without the year-on-year values, [rows, 32].
    """
    now = registers[meter, month]
    changes = [now - lagged(registers, meter, month, lag) for lag in ((1, YEAR) if year_on_year else (1,))]
    blocks = np.stack([now, *changes], axis=1)
    return np.concatenate([blocks, blocks - blocks[:, :, NEXT_PERIOD]], axis=1).reshape(len(now), blocks.shape[1] * 16)


def log_ratios(registers: np.ndarray, meter: np.ndarray, month: np.ndarray, year_on_year: bool) -> np.ndarray:
    return differences(np.log1p(registers.clip(0)), meter, month, year_on_year).astype(np.float32)
