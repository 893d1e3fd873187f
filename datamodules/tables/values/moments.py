"""A column's dates, read together: a single 13/01 settles the order of day and month for all."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np

from datamodules.errors import InputError
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.values.dates import DAY, EPOCH, Written, day_number, read_date

Dates = dict[int, Written]  # by place among the texts
Describe = Callable[[int], str]  # from a place to the file, column and text


@dataclass(frozen=True)
class Moments:
    """What a column's distinct texts mean."""

    local: np.ndarray  # datetime64[s] on the wall clock; NaT where the text is no date
    utc_offset: np.ndarray  # seconds; NaN where none is written
    whole_month: np.ndarray  # the text names a month and no day
    midnight_ends: bool = False  # 24:00 occurs, so times are the ends of intervals
    day_first: bool | None = None  # where the order mattered


def read_dates(
    texts: Sequence[str], options: ReadOptions, where: Callable[[int], str], months: bool = False
) -> Moments:
    def describe(at: int) -> str:
        return f"{where(at)}: '{texts[at]}'"

    dates = {at: one for at, one in enumerate(map(read_date, texts)) if one}
    if _year_comes_first(dates, options, describe):
        dates |= {at: _on_day(one, one.year_first) for at, one in dates.items() if one.spelling.endswith("yy")}
    columns: defaultdict[str, Dates] = defaultdict(dict)
    for at, one in dates.items():
        columns[where(at)][at] = one
    for column in columns.values():
        dates |= _swapped_back(column, options, describe)
    day_first = _day_comes_first(dates, texts, options, describe, months)
    zone = ZoneInfo(options.timezone) if options.timezone else None
    local, offsets = np.full(len(texts), np.datetime64("NaT", "s")), np.full(len(texts), np.nan)
    whole_month = np.zeros(len(texts), bool)
    for at, one in dates.items():
        if (day := one.month_first if day_first is False else one.day_first) is None:
            continue
        seconds, offset = day * DAY + round(one.seconds), one.utc_offset
        if zone and offset is not None and day > 0:
            shift = datetime.fromtimestamp(seconds - offset, zone).utcoffset()
            there = int(shift.total_seconds()) if shift else 0
            seconds, offset = seconds - offset + there, there
        local[at], offsets[at], whole_month[at] = seconds, np.nan if offset is None else offset, one.whole_month
    return Moments(local, offsets, whole_month, any(one.seconds == DAY for one in dates.values()), day_first)


def _on_day(written: Written, day: int | None) -> Written:
    return written._replace(day_first=day, month_first=day, spelling="")


def _date(day: int | None) -> date:
    return date.fromordinal(EPOCH + (day or 0))


def _regularity(days: Sequence[int | None]) -> int:
    """2 for a run of days, 1 for a run of months, 0 for other dates, -1 where some are no date."""
    if None in days:
        return -1
    waits = np.diff(np.unique(np.array(days)))
    return 0 if not len(waits) else 2 if (waits == 1).mean() > 0.95 else int((np.abs(waits - 30) < 3).mean() > 0.9)


def _year_comes_first(dates: Dates, options: ReadOptions, describe: Describe) -> bool:
    """13-01-15 lies in 2013 or in 2015. Read the wrong way, a run of days is scattered over decades."""
    short = {at: one for at, one in dates.items() if one.spelling.endswith("yy")}
    if not short:
        return False
    days = [one.year_first for one in short.values()]
    first = _regularity(days)
    last = max(_regularity([one[order] for one in short.values()]) for order in (0, 1))  # type: ignore[misc]
    dashed = next((at for at, one in short.items() if one.spelling.endswith("-yy")), None)
    telling = first != last and (dashed is not None or len(set(days)) >= 5)
    chosen = options.choose("year_first", first > last if telling else None)
    if chosen is None and dashed is not None and first >= 0 and options.day_first is None:
        raise InputError(
            f"{describe(dashed)} could have the year first or last, and no date there settles it. "
            f"Set {option('year_first=false')}, or true."
        )
    return bool(chosen)


def _swapped_back(column: Dates, options: ReadOptions, describe: Describe) -> Dates:
    """A spreadsheet set to the other order converts 02/01 to the wrong day, and leaves 13/01 as text."""
    left = {at: one for at, one in column.items() if one.spelling}
    if not left or any(None not in (one.day_first, one.month_first) for one in left.values()):
        return {}
    converted = {at: _date(one.day_first) for at, one in column.items() if not one.spelling}
    if any(day.day > 12 for day in converted.values()) or all(day.day == day.month for day in converted.values()):
        return {}
    if options.swapped_dates is None:
        raise InputError(
            f"{describe(min(left))} is text, but the dates up to the 12th were converted, as by a spreadsheet that "
            f"swapped their day and month. Swap them back with {option('swapped_dates=true')}, or set it to false."
        )
    swapped = {at: _on_day(column[at], day_number(day.year, day.day, day.month)) for at, day in converted.items()}
    return swapped if options.swapped_dates else {}


def _day_comes_first(
    dates: Dates, texts: Sequence[str], options: ReadOptions, describe: Describe, months: bool
) -> bool | None:
    dated = {at: one for at, one in dates.items() if one.day_first != one.month_first}
    only_day = next((at for at, one in dated.items() if one.month_first is None), None)
    only_month = next((at for at, one in dated.items() if one.day_first is None), None)
    if only_day is not None and only_month is not None:
        raise InputError(
            f"{describe(only_month)} has the month first, but '{texts[only_day]}' has the day first. "
            "Write all dates one way."
        )
    if only_day is not None or only_month is not None:
        return only_month is None
    if options.day_first is not None or not dated:
        return options.day_first
    if months:  # a spreadsheet turns 2013-06 into the first of June
        for day_first in (True, False):
            if all(_date(one.day_first if day_first else one.month_first).day == 1 for one in dated.values()):
                return day_first
    raise InputError(
        f"{describe(min(dated))} could have the day or the month first, and no date there settles it. "
        f"Set {option('day_first=true')}, or false."
    )
