"""Summaries of a daily or monthly series of any length, [customers, times] in kWh with gaps as NaN."""

from collections.abc import Callable

import numpy as np

from datamodules.labelled.statistics import (
    centred,
    correlation,
    longest_run,
    mean,
    ratio,
    spread,
    stretch_means,
)
from datamodules.quantiles import quantiles

LOAD_FLOOR = 0.05  # kWh added before a logarithm
LEVELS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
BLOCK_VALUES = 2**18


def in_blocks(features: Callable[[np.ndarray], np.ndarray], kwh: np.ndarray) -> np.ndarray:
    """`features` of a few rows at a time, which stay in the processor's cache and bound the memory."""
    blocks = np.array_split(kwh, min(len(kwh), kwh.size // BLOCK_VALUES + 1))
    return np.concatenate([features(block) for block in blocks], dtype=np.float32)


def log_use(kwh: np.ndarray) -> np.ndarray:
    """Log load where any energy was recorded. Many exports write a missed reading as zero."""
    return np.log(np.where(kwh > 0, kwh, np.nan) + np.float32(LOAD_FLOOR))


def relative_use(kwh: np.ndarray) -> np.ndarray:
    """`log_use`, less the customer's median."""
    used = log_use(kwh)
    return used - quantiles(used, (0.5,))


def steps(values: np.ndarray) -> np.ndarray:
    return np.diff(values, axis=1, prepend=np.float32(np.nan))


def _movement(log_load: np.ndarray, cycle: int) -> list[np.ndarray]:
    """Level, roughness, memory and trend."""
    times = np.arange(log_load.shape[1], dtype=np.float32)
    deviation, step, width = centred(log_load), steps(log_load), spread(log_load)
    trend = correlation(log_load, times)
    drift = np.nan_to_num(deviation).cumsum(1) / len(times)  # its extremes mark the largest rise and fall
    return [
        quantiles(log_load, LEVELS),
        quantiles(np.abs(step), LEVELS),
        mean(log_load),
        width,
        ratio(mean(deviation * deviation * deviation), width**3),
        mean(step),
        spread(step),
        ratio(spread(step), width),
        *(correlation(log_load[:, lag:], log_load[:, :-lag]) for lag in (1, 2, 3, cycle)),
        trend,
        trend * width,
        drift.max(1),
        drift.min(1),
    ]


def _spells(mask: np.ndarray) -> list[np.ndarray]:
    """How much of the series a condition holds for, and how that is spread."""
    changes = np.count_nonzero(mask[:, 1:] != mask[:, :-1], axis=1)
    counts = [mask.sum(1), longest_run(mask), longest_run(~mask), changes, mask.argmin(1), mask[:, ::-1].argmin(1)]
    return [np.column_stack(counts) / mask.shape[1], stretch_means(mask.astype(np.float32), 4)]


def _recording(kwh: np.ndarray, relative: np.ndarray) -> list[np.ndarray]:
    """Marks of the meter and its collection: repeated and round values, and catching up after a miss."""
    unused, step = np.isnan(relative), steps(relative)
    hundredths = np.rint(np.nan_to_num(kwh) * 100).astype(np.int64)
    return [
        mean(np.where(unused[:, :-1], relative[:, 1:], np.nan)),
        mean(np.where(unused[:, 1:], relative[:, :-1], np.nan)),
        ratio((step == 0).sum(1), (step == step).sum(1)),
        *(ratio(((hundredths % unit == 0) & ~unused).sum(1), (~unused).sum(1)) for unit in (2, 10, 100)),
        (steps(np.sort(kwh, axis=1)) > 0).mean(1),
    ]


def hand_features(kwh: np.ndarray, cycle: int) -> np.ndarray:
    """[customers, features]. `cycle` is the number of readings in which habits repeat."""
    relative = relative_use(kwh)
    return np.column_stack(
        [
            *_movement(np.log(kwh.clip(0) + np.float32(LOAD_FLOOR)), cycle),
            *_movement(log_use(kwh), cycle),
            quantiles(relative, (0, 0.1, 0.25, 0.75, 0.9, 1)),
            stretch_means(relative, 4),
            ratio(spread(kwh), mean(kwh)),
            quantiles(np.abs(steps(np.where(kwh > 0, kwh, np.nan))), (0.25, 0.5, 0.9)),
            *_spells(kwh == 0),
            *_spells(np.isnan(kwh)),
            *_recording(kwh, relative),
        ]
    )
