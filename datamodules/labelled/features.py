"""Summaries of a daily or monthly series of any length, [customers, times] in kWh with gaps as NaN."""

from collections.abc import Callable

import numpy as np

from datamodules.features.named import Columns, Features, prefixed
from datamodules.features.statistics import (
    centred,
    correlation,
    mean,
    quantiles,
    ratio,
    run_lengths,
    spread,
    steps,
    stretch_means,
)

LOAD_FLOOR = 0.05  # kWh added before a logarithm
LEVELS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
BLOCK_VALUES = 2**18


def in_blocks(columns: Callable[[np.ndarray], Columns], kwh: np.ndarray) -> Features:
    """`columns` of a few rows at a time, which stay in the processor's cache and bound the memory."""
    blocks = np.array_split(kwh, min(len(kwh), kwh.size // BLOCK_VALUES + 1))
    return Features.of_blocks([Features.of(columns(block)) for block in blocks])


def log_use(kwh: np.ndarray) -> np.ndarray:
    """Log load where any energy was recorded. Many exports write a missed reading as zero."""
    return np.log(np.where(kwh > 0, kwh, np.nan) + np.float32(LOAD_FLOOR))


def relative_use(kwh: np.ndarray) -> np.ndarray:
    """`log_use`, less the customer's median."""
    used = log_use(kwh)
    return used - quantiles(used, (0.5,))


def _movement(log_load: np.ndarray, cycle: int) -> Columns:
    """Level, roughness, memory and trend."""
    times = np.arange(log_load.shape[1], dtype=np.float32)
    deviation, step, width = centred(log_load), steps(log_load), spread(log_load)
    trend = correlation(log_load, times)
    drift = np.nan_to_num(deviation).cumsum(1) / len(times)  # its extremes mark the largest rise and fall
    return {
        "quantile": quantiles(log_load, LEVELS),
        "step_quantile": quantiles(np.abs(step), LEVELS),
        "mean": mean(log_load),
        "spread": width,
        "skew": ratio(mean(deviation * deviation * deviation), width**3),
        "mean_step": mean(step),
        "step_spread": spread(step),
        "roughness": ratio(spread(step), width),
        "lag": np.column_stack([correlation(log_load[:, lag:], log_load[:, :-lag]) for lag in (1, 2, 3, cycle)]),
        "trend": trend,
        "trend_size": trend * width,
        "largest_fall": drift.max(1),
        "largest_rise": drift.min(1),
    }


def _spells(mask: np.ndarray) -> Columns:
    """How much of the series a condition holds for, and how that is spread."""
    counts = {
        "share": mask.sum(1),
        "longest": run_lengths(mask).max(1),
        "longest_without": run_lengths(~mask).max(1),
        "changes": np.count_nonzero(mask[:, 1:] != mask[:, :-1], axis=1),
        "at_start": mask.argmin(1),
        "at_end": mask[:, ::-1].argmin(1),
    }
    quarters = stretch_means(mask.astype(np.float32), 4)
    return {name: count / mask.shape[1] for name, count in counts.items()} | {"quarter": quarters}


def _recording(kwh: np.ndarray, relative: np.ndarray) -> Columns:
    """Traces of the meter and its collection: repeated and round values, and catching up after a miss."""
    unused, step = np.isnan(relative), steps(relative)
    hundredths = np.rint(np.nan_to_num(kwh) * 100).astype(np.int64)
    return {
        "after_a_miss": mean(np.where(unused[:, :-1], relative[:, 1:], np.nan)),
        "before_a_miss": mean(np.where(unused[:, 1:], relative[:, :-1], np.nan)),
        "repeats": ratio((step == 0).sum(1), (step == step).sum(1)),
        **{
            f"round_{unit}": ratio(((hundredths % unit == 0) & ~unused).sum(1), (~unused).sum(1))
            for unit in (2, 10, 100)
        },
        "distinct": (steps(np.sort(kwh, axis=1)) > 0).mean(1),
    }


def hand_features(kwh: np.ndarray, cycle: int) -> Columns:
    """`cycle` is the number of readings in which habits repeat."""
    relative = relative_use(kwh)
    return {
        **prefixed("with_zeros", _movement(np.log(kwh.clip(0) + np.float32(LOAD_FLOOR)), cycle)),
        **prefixed("without_zeros", _movement(log_use(kwh), cycle)),
        "relative_quantile": quantiles(relative, (0, 0.1, 0.25, 0.75, 0.9, 1)),
        "relative_quarter": stretch_means(relative, 4),
        "variation": ratio(spread(kwh), mean(kwh)),
        "kwh_step_quantile": quantiles(np.abs(steps(np.where(kwh > 0, kwh, np.nan))), (0.25, 0.5, 0.9)),
        **prefixed("zeros", _spells(kwh == 0)),
        **prefixed("gaps", _spells(np.isnan(kwh))),
        **_recording(kwh, relative),
    }
