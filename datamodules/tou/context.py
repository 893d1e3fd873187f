"""A month against what the meter's own past and its neighbours lead one to expect."""

from typing import NamedTuple

import numpy as np

from datamodules.tou.history import YEAR, lagged
from datamodules.tou.neighbours import exporting, log_channels, season

IMPORTS = [0, 1, 2, 3, 8]  # of log_channels
ALL_IMPORT = slice(8, 9)
FORECAST = [0, 1, 2, 3, 9]  # the import periods, and all export
LAGS = np.arange(1, YEAR + 2)[:, None]


def quantiles(past: np.ndarray, *levels: float) -> list[np.ndarray]:
    """Over the first axis, without the gaps. Many times faster than nanquantile."""
    ordered, last = np.sort(past, axis=0), (np.count_nonzero(~np.isnan(past[:, :, :1]), axis=0) - 1).clip(0)
    at = lambda place: ordered[place[:, 0].astype(int), np.arange(len(place))]  # noqa: E731
    return [(at(np.floor(last * level)) + at(np.ceil(last * level))) / 2 for level in levels]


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


def history(rows: Seasoned) -> dict[str, np.ndarray]:
    """now [rows, 5], and past [rows, 13, 10]: the adjusted months, then how far the season alone moved each."""
    log_days = lambda months: np.log(((months + 1).astype("M8[D]") - months).astype(int))[..., None]  # noqa: E731
    longer = (log_days(rows.months) - log_days(rows.months - LAGS)) * (rows.past > 0)
    past = [rows.adjusted[:, :, FORECAST], (rows.adjusted - rows.past - longer)[:, :, FORECAST]]
    past_first = np.concatenate(past, axis=2, dtype=np.float32).swapaxes(0, 1)
    return {"now": rows.now[:, FORECAST], "past": np.ascontiguousarray(past_first)}


def context_features(rows: Seasoned) -> np.ndarray:
    """[rows, features]. What a short history cannot tell is NaN."""
    now, past, shifts, adjusted, months = rows
    (recent,), (low, middle, high) = quantiles(adjusted[:3], 0.5), quantiles(adjusted, 0, 0.5, 1)
    # The meter's own season: how it moved at this time last year, beyond its neighbours.
    own_step = adjusted[YEAR - 1] - adjusted[YEAR]
    last_year = np.where(np.isnan(adjusted[YEAR - 1]), middle, adjusted[YEAR - 1])
    expected = 0.5 * adjusted[0] + 0.25 * recent + 0.1 * middle + 0.15 * last_year + 0.15 * np.nan_to_num(own_step)
    surprise = now - expected
    steps = adjusted[:-1] - adjusted[1:]
    (noise,), (shape_noise,) = quantiles(np.abs(steps[:, :, IMPORTS]), 0.6), quantiles(np.abs(shape(steps)), 0.6)
    (usual_shape,) = quantiles(shape(adjusted), 0.5)
    extra = (np.exp(now) - np.exp(expected)) / np.exp(expected[:, ALL_IMPORT])
    angle = 2 * np.pi * months.astype(int)[:, None] / YEAR

    against = [now - each for each in (expected, adjusted[0], adjusted[1], recent, middle, adjusted[YEAR - 1])]
    shapes = [shape(each) for each in against] + [shape(now) - usual_shape]
    columns = [
        now,
        shape(now),
        expected[:, 8:],
        *against,
        *(np.arcsinh(10 * each) for each in shapes),
        *(np.log(each.std(axis=1, keepdims=True) + 0.01) for each in shapes),
        np.arcsinh(10 * (surprise[:, :4] - surprise[:, [1, 2, 3, 0]])),
        np.sort(surprise[:, :4], axis=1),
        *((now - each)[:, IMPORTS] for each in (low, high, past[0], past[YEAR - 1], adjusted[YEAR - 2])),
        own_step[:, IMPORTS],
        shifts[0][:, 8:],
        np.log(noise + 0.01),
        np.log(shape_noise + 0.01),
        np.arcsinh(surprise[:, IMPORTS] / (noise + 0.02)),
        np.arcsinh(shape(surprise) / (shape_noise + 0.01)),
        np.arcsinh(5 * extra),
        np.arcsinh(5 * (extra[:, :4] + extra[:, 4:8])),  # reversed wiring leaves this sum alone
        extra[:, :4] / (np.abs(extra[:, :4]).sum(axis=1, keepdims=True) + 0.05),
        np.count_nonzero(~np.isnan(past[:, :, :1]), axis=0),
        np.sin(angle),
        np.cos(angle),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)
