"""A month against what the meter's own past and its neighbours lead one to expect."""

from typing import NamedTuple

import numpy as np

from datamodules.features.named import Features, prefixed
from datamodules.features.statistics import quantiles
from datamodules.tou.history import YEAR, lagged
from datamodules.tou.neighbours import exporting, log_channels, season

IMPORTS = [0, 1, 2, 3, 8]  # of log_channels
ALL_IMPORT = slice(8, 9)
FORECAST = [0, 1, 2, 3, 9]  # the import periods, and all export
LAGS = np.arange(1, YEAR + 2)[:, None]


def over_months(past: np.ndarray, *levels: float) -> np.ndarray:
    """[months, rows, channels] → quantiles of [levels, rows, channels]."""
    return np.moveaxis(quantiles(np.moveaxis(past, 0, -1), levels, midpoint=True), -1, 0)


def shape(logs: np.ndarray) -> np.ndarray:
    """The import periods against all import: what a change by one factor leaves alone."""
    return logs[..., :4] - logs[..., ALL_IMPORT]


class Seasoned(NamedTuple):
    """Some months' log channels, and the 13 months before each: [13, rows, 10], latest first."""

    now: np.ndarray
    past: np.ndarray
    shifts: np.ndarray  # how the neighbours have moved since
    adjusted: np.ndarray  # each earlier month, as if it had this month's season
    months: np.ndarray  # [rows]


def seasoned(
    registers: np.ndarray, months: np.ndarray, meter: np.ndarray, month: np.ndarray, usual: np.ndarray
) -> Seasoned:
    logs = log_channels(registers)
    past = np.stack([lagged(logs, meter, month, lag) for lag in LAGS[:, 0]])
    seasons, group = season(logs, months, usual), exporting(past[0]).astype(int)
    shifts = seasons[group, month] - seasons[group, (month - LAGS).clip(0)]
    return Seasoned(logs[meter, month], past, shifts, (past + shifts * (past > 0)).clip(0), months[month])


def forecast_inputs(rows: Seasoned) -> dict[str, np.ndarray]:
    """now [rows, 5], and past [rows, 13, 10]: the adjusted months, then how far the season alone moved each."""
    log_days = lambda months: np.log(((months + 1).astype("M8[D]") - months).astype(int))[..., None]  # noqa: E731
    longer = (log_days(rows.months) - log_days(rows.months - LAGS)) * (rows.past > 0)
    past = [rows.adjusted[:, :, FORECAST], (rows.adjusted - rows.past - longer)[:, :, FORECAST]]
    past_first = np.concatenate(past, axis=2, dtype=np.float32).swapaxes(0, 1)
    return {"now": rows.now[:, FORECAST], "past": np.ascontiguousarray(past_first)}


def context_features(rows: Seasoned) -> Features:
    """What a short history cannot tell is NaN."""
    now, past, shifts, adjusted, months = rows
    (recent,), (low, middle, high) = over_months(adjusted[:3], 0.5), over_months(adjusted, 0, 0.5, 1)
    # The meter's own season: how it moved at this time last year, beyond its neighbours.
    own_step = adjusted[YEAR - 1] - adjusted[YEAR]
    last_year = np.where(np.isnan(adjusted[YEAR - 1]), middle, adjusted[YEAR - 1])
    expected = 0.5 * adjusted[0] + 0.25 * recent + 0.1 * middle + 0.15 * last_year + 0.15 * np.nan_to_num(own_step)
    surprise = now - expected
    steps = adjusted[:-1] - adjusted[1:]
    (noise,), (shape_noise,) = over_months(np.abs(steps[:, :, IMPORTS]), 0.6), over_months(np.abs(shape(steps)), 0.6)
    (usual_shape,) = over_months(shape(adjusted), 0.5)
    extra = (np.exp(now) - np.exp(expected)) / np.exp(expected[:, ALL_IMPORT])
    angle = 2 * np.pi * months.astype(int) / YEAR

    baselines = {"expected": expected, "last": adjusted[0], "last_but_one": adjusted[1], "recent": recent}
    baselines |= {"median": middle, "last_year": adjusted[YEAR - 1]}
    against = {name: now - each for name, each in baselines.items()}
    shapes = {name: shape(each) for name, each in against.items()} | {"usual": shape(now) - usual_shape}
    others = {"lowest": low, "highest": high, "last_as_read": past[0], "last_year_as_read": past[YEAR - 1]}
    others["eleven_ago"] = adjusted[YEAR - 2]
    return Features.of(
        {
            "now": now,
            "shape": shape(now),
            "expected": expected[:, 8:],
            **prefixed("against", against),
            **{f"shape_against_{name}": np.arcsinh(10 * each) for name, each in shapes.items()},
            **{f"shape_spread_against_{name}": np.log(each.std(axis=1) + 0.01) for name, each in shapes.items()},
            "surprise_between_periods": np.arcsinh(10 * (surprise[:, :4] - surprise[:, [1, 2, 3, 0]])),
            "sorted_surprise": np.sort(surprise[:, :4], axis=1),
            **{f"against_{name}": (now - each)[:, IMPORTS] for name, each in others.items()},
            "own_season": own_step[:, IMPORTS],
            "neighbours_season": shifts[0][:, 8:],
            "noise": np.log(noise + 0.01),
            "shape_noise": np.log(shape_noise + 0.01),
            "surprise_in_noise": np.arcsinh(surprise[:, IMPORTS] / (noise + 0.02)),
            "shape_surprise_in_noise": np.arcsinh(shape(surprise) / (shape_noise + 0.01)),
            "extra": np.arcsinh(5 * extra),
            "extra_both_ways": np.arcsinh(5 * (extra[:, :4] + extra[:, 4:8])),  # reversed wiring leaves this alone
            "extra_share": extra[:, :4] / (np.abs(extra[:, :4]).sum(axis=1, keepdims=True) + 0.05),
            "history": np.count_nonzero(~np.isnan(past[:, :, 0]), axis=0),
            "month_sine": np.sin(angle),
            "month_cosine": np.cos(angle),
        }
    )
