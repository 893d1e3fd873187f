"""What a week's readings say of the home and its meter: the standby load, the appliances, the hours, the texture.

A home's habits swing from week to week, but these stay put in ways that tampering upsets.
"""

from functools import reduce

import numpy as np

from datamodules.features.named import Columns, Features
from datamodules.features.statistics import quantiles
from datamodules.tables.model import SLOTS_PER_DAY

FLOOR = np.float32(0.003)  # kWh added before a logarithm
QUANTILES = (0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.994, 1)
STEP_QUANTILES = (0.15, 0.3, 0.5, 0.7, 0.9, 0.98)
STEP_RANKS, SWING_RANKS = (80, 130, 180, 240, 300, 325), (4, 10, 18, 28)
LAGS = (1, 2, 3, 4, 6, 12, 24, SLOTS_PER_DAY, 2 * SLOTS_PER_DAY)
BLOCKS = 12  # of a day
LEVELS = slice(0, 87)  # the features that are logarithms of kWh
MATCHED_WEEKS = 52
RECENT_WEEKS = (2, 5, 12, 26)


def _log(kwh: np.ndarray) -> np.ndarray:
    return np.log(kwh + FLOOR)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ws,ws->w", first, second)


def _share(mask: np.ndarray) -> np.ndarray:
    """As a root, since the first few readings say most."""
    return np.sqrt(mask.view(np.uint8).sum(1, dtype=np.uint16) / np.float32(mask.shape[1]))


def _levels(days: np.ndarray, ordered: np.ndarray, steps: np.ndarray) -> Columns:
    count, at = len(days), np.rint(np.multiply(QUANTILES, ordered.shape[1] - 1)).astype(int)
    blocks = np.sort(days.reshape(count, 7, BLOCKS, -1).swapaxes(1, 2).reshape(count, BLOCKS, -1))
    by_day, levels = np.sort(days), ordered[:, at]
    day_stats = {"low": by_day[..., 1], "quarter": by_day[..., 12], "high": by_day[..., -3], "mean": _mean(days)}
    day_stats["peak"] = by_day[..., -1]
    # The quietest stretches show the fridge alone, whatever the standby load is.
    stretches = np.moveaxis(days.reshape(count, -1, 6), 2, 0)
    swings = np.sort(reduce(np.maximum, stretches) - reduce(np.minimum, stretches))
    kwh = {
        "quantile": levels,
        "mean": _mean(ordered),
        "hours_low": blocks[..., 1],
        "hours_median": blocks[..., blocks.shape[2] // 2],
        "hours_mean": _mean(blocks),
        **{f"day_{name}": np.sort(values)[:, ::2] for name, values in day_stats.items()},
        "step": np.column_stack([_mean(each) for each in np.split(np.sort(steps), STEP_RANKS, axis=1)]),
        "swing": np.column_stack([_mean(each) for each in np.split(swings, SWING_RANKS, axis=1)[:-1]]),
        "span": levels[:, [4, 6, 8, 11, 13]] - levels[:, [2, 3, 6, 9, 11]],
    }
    return {name: _log(values) for name, values in kwh.items()}


def _mean(values: np.ndarray) -> np.ndarray:
    """Along the last axis. A product is several times as fast as NumPy's own mean of short rows."""
    return np.einsum("...s->...", values) / np.float32(values.shape[-1])


def _texture(log_days: np.ndarray) -> Columns:
    count = len(log_days)
    log_load = log_days.reshape(count, -1)
    centred = log_load - _mean(log_load)[:, None]
    energy = _dot(centred, centred) + 0.01
    steps = log_load - np.roll(log_load, 1, axis=1)
    power, by_day = _dot(steps, steps) + 0.01, steps.reshape(log_days.shape)
    # A timer leaves a step at the same half hour of each day, and a forged day leaves one at midnight.
    edges, sizes = np.einsum("wds->ws", by_day.clip(-0.7, 0.7)) / 7, np.einsum("wds->ws", np.abs(by_day)) / 7
    reversed_seam = _mean(np.abs(log_days[:, 1:, -1] - log_days[:, :-1, 0]))
    return {
        "spread": np.log(energy) / 2,
        "roughness": np.log(power) / 2,
        "log_step": np.log(quantiles(np.abs(steps), STEP_QUANTILES) + 0.02),
        **{f"lag_{lag}": _dot(centred[:, lag:], centred[:, :-lag]) / energy for lag in LAGS},
        **{f"step_lag_{lag}": _dot(steps[:, lag:], steps[:, :-lag]) / power for lag in (1, 2, SLOTS_PER_DAY)},
        "rises_less_falls": _mean(np.sign(steps)),
        "step_skew": np.arcsinh(_dot(steps * steps, steps) / power**1.5 * 18),  # load switches on faster than it fades
        "edge": np.sort(edges)[:, [0, 1, -2, -1]],
        "seam": np.log((sizes[:, 0] + 0.02) / (_mean(sizes) + 0.02)),
        "seam_against_reversed": np.log((_mean(np.abs(by_day[:, 1:, 0])) + 0.02) / (reversed_seam + 0.02)),
    }


def _ties(ordered: np.ndarray, steps: np.ndarray) -> Columns:
    """A coarse meter repeats its values, and so does one that is capped or forged."""
    gaps, top = np.diff(ordered), ordered[:, -1:]
    tied = gaps < 5e-5
    return {
        "zeros": _share(ordered <= 0),
        "at_top": _share(ordered >= 0.98 * top),
        "near_top": _share(ordered >= 0.8 * top),
        "tied": _share(tied),
        "tied_above_median": _share(tied[:, tied.shape[1] // 2 :]),
        "often_tied": _share(ordered[:, 12:] - ordered[:, :-12] < 5e-5),
        "widest_gap": np.log((gaps[:, :-16] / (ordered[:, 1:-16] + FLOOR)).max(1) + 0.01),
        "resolution": np.log((gaps + tied).min(1).clip(1e-3, 1)),
        "repeats_in_the_hour": _share(steps[:, ::2] < 5e-5),
        "repeats_across_hours": _share(steps[:, 1::2] < 5e-5),
    }


def _of_weeks(days: np.ndarray) -> Features:
    load = days.reshape(len(days), -1)
    ordered, steps = np.sort(load), np.abs(np.diff(load))
    return Features.of(_levels(days, ordered, steps) | _texture(_log(days)) | _ties(ordered, steps))


def _new_edges(steps: np.ndarray) -> Columns:
    """A timer adds the same step at the same half hour of each day. Over some weeks, it stands out from any habit."""
    daily = np.einsum("cwds->cws", steps) / 7
    ago = np.arange(steps.shape[1])[:, None] - np.arange(steps.shape[1])
    known = daily.any(2)[:, None].astype(np.float32)
    columns: Columns = {}
    for weeks in RECENT_WEEKS:
        recent, earlier = (
            known * ((first <= ago) & (ago < end)) for first, end in ((0, weeks), (weeks, MATCHED_WEEKS))
        )
        sizes = recent.sum(2, keepdims=True), earlier.sum(2, keepdims=True)
        change = (recent / sizes[0].clip(1) - earlier / sizes[1].clip(1)) @ daily * (sizes[1] > 0)
        ends = np.sort(change)[..., [0, -1]] / np.sqrt(_mean(change * change) + 1e-4)[..., None]
        columns |= {f"new_fall_{weeks}": ends[..., 0], f"new_rise_{weeks}": ends[..., 1]}
        columns[f"new_edges_{weeks}"] = np.ptp(change, axis=2)
    return columns


def _repetition(steps: np.ndarray) -> Columns:
    """How closely each day's steps match an earlier day's: on the same weekday of the last year, or in its own week."""
    count = steps.shape[1]
    steps = steps / np.sqrt(np.einsum("cwds,cwds->cwd", steps, steps) + 1e-4)[..., None]
    apart = np.arange(count) - np.arange(count)[:, None]
    by_weekday = steps.swapaxes(1, 2)
    earlier = (by_weekday @ by_weekday.swapaxes(2, 3) * ((apart > 0) & (apart <= MATCHED_WEEKS))).max(2)
    own_week = (steps @ steps.swapaxes(2, 3))[..., *np.triu_indices(7, 1)]
    return {
        "replayed": earlier.mean(1),
        "replayed_most": earlier.max(1),
        "days_alike": own_week.mean(2),
        "days_alike_most": own_week.max(2),
    }


def _against_earlier(weeks: np.ndarray) -> Features:
    log_load = _log(weeks).reshape(*weeks.shape[:2], -1)
    steps = np.diff(log_load, prepend=log_load[..., :1]).clip(-0.3, 0.3).reshape(weeks.shape)
    return Features.of({name: values.ravel() for name, values in (_new_edges(steps) | _repetition(steps)).items()})


def fingerprints(weeks: np.ndarray) -> Features:
    """[customers, weeks, 7, 48] without gaps → values of [customers, weeks, features].

    A few customers at a time, so that the work stays in the processor's cache.
    """
    blocks = []
    for few in np.array_split(weeks, min(len(weeks), weeks[..., 0, 0].size // 256 + 1)):
        few = few.clip(0)
        own, repeated = _of_weeks(few.reshape(-1, 7, SLOTS_PER_DAY)), _against_earlier(few)
        blocks.append(Features(np.hstack([own.values, repeated.values]), own.names + repeated.names))
    values, names = Features.of_blocks(blocks)
    return Features(values.reshape(*weeks.shape[:2], -1), names)
