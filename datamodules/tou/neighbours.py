"""How everyone's registers moved from one month to the next: the season, the weather and the month's length."""

import numpy as np

from datamodules.tou.history import YEAR

TOO_FEW, ENOUGH = 10, 50  # neighbours: between these, their own change takes over from the usual one


def log_channels(registers: np.ndarray) -> np.ndarray:
    """[meters, months, 10]: the registers, all import and all export."""
    totals = registers.reshape(*registers.shape[:2], 2, 4).sum(axis=3)
    return np.log1p(np.concatenate([registers, totals], axis=2).clip(0), dtype=np.float32)


def exporting(logs: np.ndarray) -> np.ndarray:
    """Meters with a solar roof have seasons of their own."""
    return logs[..., -1] > 1


def median_steps(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[not exporting and exporting, months, 10]: the median change since last month, and how far to trust it."""
    steps, counts = np.zeros((2, *logs.shape[1:])), np.zeros((2, logs.shape[1], 1))
    for month in range(1, logs.shape[1]):
        change, exports = logs[:, month] - logs[:, month - 1], exporting(logs[:, month - 1])
        for group in (0, 1):
            members = change[(exports == group) & ~np.isnan(change[:, 0])]
            if len(members):
                steps[group, month], counts[group, month] = np.median(members, axis=0), len(members)
    return steps, ((counts - TOO_FEW) / (ENOUGH - TOO_FEW)).clip(0, 1)


def usual_steps(logs: np.ndarray, months: np.ndarray) -> np.ndarray:
    """[2, 12, 10]: the change into each month of the year. It is saved, to stand in where neighbours are few."""
    steps, trust = median_steps(logs)
    of_year = np.eye(YEAR)[:, months.astype(int) % YEAR]
    return of_year @ (steps * trust) / (of_year @ trust).clip(1)


def season(logs: np.ndarray, months: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """[2, months, 10]: the neighbours' changes, accumulated."""
    steps, trust = median_steps(logs)
    return (trust * steps + (1 - trust) * usual[:, months.astype(int) % YEAR]).cumsum(axis=1).astype(np.float32)
