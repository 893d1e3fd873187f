"""Registers by calendar month: which months were read, and what came before each."""

import numpy as np

YEAR = 12


def earlier(values: np.ndarray, months: int, fill: float = np.nan) -> np.ndarray:
    """[meters, months, ...] as it stood that many months before."""
    shifted = np.full_like(values, fill)
    shifted[:, months:] = values[:, : max(values.shape[1] - months, 0)]
    return shifted


def past_sum(values: np.ndarray, months: int) -> np.ndarray:
    """The sum over that many months before each month."""
    total = np.zeros(values.shape, np.result_type(values, np.int8))
    for lag in range(1, months + 1):
        total[:, lag:] += values[:, :-lag]
    return total


def was_read(registers: np.ndarray) -> np.ndarray:
    """[meters, months]. A blank register is a gap if it was reported in the year before; else the meter lacks it."""
    known = ~np.isnan(registers)
    return known.any(axis=2) & (known | (past_sum(known, YEAR) == 0)).all(axis=2)


def complete(registers: np.ndarray) -> np.ndarray:
    """Zero in the registers that a meter lacks, and NaN throughout a month that was not fully read."""
    return np.where(was_read(registers)[:, :, None], np.where(np.isnan(registers), 0, registers), np.nan)


def past_level(registers: np.ndarray) -> np.ndarray:
    """[meters, months]: the mean import of a month in the year before, and at least 1 kWh."""
    total = registers[:, :, :4].sum(axis=2)
    return (past_sum(np.nan_to_num(total), YEAR) / past_sum(~np.isnan(total), YEAR).clip(1)).clip(1)


def lagged(values: np.ndarray, meter: np.ndarray, month: np.ndarray, lag: int) -> np.ndarray:
    """[rows, channels] of `lag` months before each row; NaN before the calendar starts."""
    found = values[meter, (month - lag).clip(0)]
    found[month < lag] = np.nan
    return found
