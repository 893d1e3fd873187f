"""From the readings' times as written to moments on the wall clock."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.clock_changes import on_wall_clock
from datamodules.tables.series.keys import Stamp
from datamodules.tables.series.scan import Scan
from datamodules.tables.values.dates import DAY, clock_minutes
from datamodules.tables.values.moments import Moments, read_dates
from datamodules.tables.values.words import is_blank

MAX_YEARS = 30
INTERVALS_A_DAY = (24, 48, 96, 144, 288)
_MIDNIGHT = re.compile(r"[ T]0?0:00[:.0]*\s*$")
_TIME_OF_DAY = re.compile(r"(\d\d?[:h]\d\d.*?)(?: ?[-–~] ?\d\d?:\d\d)?")
_CER_DAY_ZERO = np.datetime64("2008-12-31", "s")
_CER_LONG_DAYS = (298, 669)


def _text(stamp: Stamp) -> str:
    day, time = stamp[0], stamp[1].strip()
    if day and (found := _TIME_OF_DAY.fullmatch(time)) and clock_minutes(time) is not None:
        return f"{_MIDNIGHT.sub('', day).strip()} {found[1]}"
    return time or day


def _midnight_last(stamps: list[Stamp]) -> list[Stamp]:
    """Where a day's rows run from 00:30 to 00:00 under one date, that midnight is the day's end."""
    first = next((day for day, _, _ in stamps if day), None)
    minutes = [clock_minutes(time) for day, time, _ in stamps if day == first]
    ordered = sorted(filter(None, minutes))
    if len(minutes) < 24 or minutes not in ([*ordered, 0], [0, *ordered[::-1]]):
        return stamps
    return [(day, "24:00" if clock_minutes(time) == 0 else time, end) for day, time, end in stamps]


def _cer_moments(texts: list[str]) -> Moments:
    day, slot = np.divmod(np.array([int(text) if text.isdecimal() and len(text) < 9 else 0 for text in texts]), 100)
    long_day = np.isin(day, _CER_LONG_DAYS)
    winter = long_day & (slot > 4)  # slots 5 and 6 are 01:00 and 01:30 again
    local = _CER_DAY_ZERO + day * DAY + (slot - 1 - 2 * winter) * 1800
    local[(slot < 1) | (slot > 48 + 2 * long_day)] = np.datetime64("NaT")
    return Moments(local, np.where(long_day & ~winter, 3600.0, 0.0), np.zeros(len(texts), bool))


def _numbered_moments(scan: Scan, numbers: np.ndarray, options: ReadOptions) -> Moments:
    """For a day's intervals that are numbered from 1 or from 0. `numbers` is -1 where a stamp has none."""
    days = read_dates([stamp[0] for stamp in scan.stamps.cleaned], options, scan.origins.__getitem__)
    valued = (numbers >= 0) & (scan.weights[: len(numbers)] > 0)
    first = int(numbers[numbers >= 0].min() > 0)
    count = int(numbers[valued].max()) + 1 - first
    usual = next((usual for usual in INTERVALS_A_DAY if abs(count - usual) <= usual // 24), None)
    if usual is None:
        raise InputError(
            f"{scan.origins[0]}: a day's intervals are numbered up to {numbers.max()}, which gives no interval "
            "length. Write their times as 00:30."
        )
    step = DAY // usual
    elapsed = np.where(numbers >= 0, (numbers - first) * step, -1)
    local, offsets = on_wall_clock(days.local, elapsed, np.where(valued, elapsed + step, 0), options.timezone)
    return replace(days, local=local + step * first * scan.cumulative, utc_offset=offsets)


def _moments(scan: Scan) -> tuple[Moments, list[str], bool]:
    """With each stamp's text, and whether the moments are starts for certain."""
    stamps, options = scan.stamps.cleaned, scan.options
    options = options.model_copy(update={"day_first": options.choose("day_first", scan.clock.day_first)})
    numbers = np.array(
        [int(time) if day and time.strip().isdecimal() and len(time) < 5 else -1 for day, time, _ in stamps]
    )
    if (numbers >= 0).sum() > len(numbers) / 2 and scan.weights.any():
        if numbers.max() <= 300:
            return _numbered_moments(scan, numbers, options), [" ".join(stamp).strip() for stamp in stamps], True
        clocks = [f"{number // 100}:{number % 100:02}" for number in numbers]  # as in 0030 and 2400
        stamps = [(day, clock, "") for (day, _, _), clock in zip(stamps, clocks, strict=True)]
    texts = list(map(_text, _midnight_last(stamps)))
    if scan.clock.cer:
        return _cer_moments(texts), texts, True
    return read_dates(texts, options, scan.origins.__getitem__, scan.clock.months), texts, scan.clock.exact


def read_stamps(scan: Scan) -> tuple[Moments, str | None]:
    """A moment for each stamp, and whether they are periods' `start` or `end`. Stamps that are dropped are NaT."""
    (moments, texts, exact), options = _moments(scan), scan.options
    weights = scan.weights[: len(texts)]
    wrong = np.isnat(moments.local) & (weights > 0)
    if weights[wrong].sum() > 0.01 * weights.sum():
        at = int(wrong.argmax())
        raise InputError(f"{scan.origins[at]}: {texts[at][:40]!r} is not a date. Write dates as 2013-01-31 00:30.")
    scan.drop("readings whose time is not a date, dropped", wrong)
    days = moments.local.astype("datetime64[D]")
    early = days < np.datetime64(options.first_day or "NaT")
    scan.drop("readings before first_day, dropped", early)
    used = np.flatnonzero(~np.isnat(days) & ~early & (weights > 0))
    while len(strays := used[_strays(days[used].astype(np.int64), weights[used])]):
        if options.stray_dates == "refuse":
            raise InputError(
                f"{scan.origins[strays[0]]}: '{texts[strays[0]]}' lies far from the other dates; is its year mistyped? "
                f"Correct it, or leave such rows out with {option('stray_dates=drop')}."
            )
        scan.drop("readings dated far from all others, dropped", strays)
        used = np.setdiff1d(used, strays)
    local = np.full_like(moments.local, np.datetime64("NaT"))
    local[used] = moments.local[used]
    side = "start" if exact else options.choose("stamps", "end" if moments.midnight_ends else scan.clock.side)
    return replace(moments, local=local), side


def read_beside(texts: list[str], scan: Scan, moments: Moments, where: str) -> np.ndarray:
    """Dates of another column than the stamps', which follow the stamps' order of day and month."""
    options = scan.options.model_copy(update={"day_first": moments.day_first})
    local = read_dates(texts, options, lambda _: where).local
    for text in (text for text, moment in zip(texts, local, strict=True) if np.isnat(moment) and not is_blank(text)):
        if any(map(str.isdigit, text)):  # and so no repeated header
            raise InputError(
                f"{where}: {text[:40]!r} is not a date. Write dates as 2013-01-31 00:30, or pass the column over "
                f"with {option('columns.ignore=NAME')}."
            )
    return local


def _strays(days: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which days lie on the thin side of a long silence, and would stretch the calendar for everyone."""
    per_day = pd.Series(weights).groupby(days).sum()
    distinct, silences = per_day.index.to_numpy(), np.diff(per_day.index)
    before = per_day.cumsum().to_numpy() / weights.sum()
    for at in np.argsort(-silences)[:5]:
        early = before[at] < 0.5
        share, island = (before[at], at + 1) if early else (1 - before[at], len(silences) - at)
        thin = share < 0.01 or (island <= 2 and share < 0.25)
        monthly = len(silences) > 1 and np.median(np.delete(silences, at)) >= 25
        if silences.sum() > MAX_YEARS * 366 or (thin and silences[at] > (730 if monthly else 180)):
            return (days <= distinct[at]) == early
    return np.zeros(len(days), bool)
