"""Dates and times as people write them. Each distinct text is read once."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from datamodules.errors import InputError
from datamodules.tables.options import ReadOptions, option

DAY = 86_400
_EPOCH, _SPREADSHEET_EPOCH = date(1970, 1, 1).toordinal(), 25_569
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*\.?"
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)?"
_TIME = re.compile(rf"(.*?)(?:[ t:_]|(?<=日)) *{_CLOCK} ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?")
_COMPACT_TIME = re.compile(r"^((?:19|20)\d{6})t?(\d\d)(\d\d)(?:\d\d)?(z?)$")
_DAYS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4,5}) ?[-/._年] ?(?P<m>\d\d?)(?: ?[-/._月] ?(?P<d>\d\d?)日?|月)?",
        r"(?P<y>[12]\d{3})(?P<m>\d\d)(?P<d>\d\d)?",
        r"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<y>\d{4})",
        r"(?P<a>\d\d?)[/.](?P<b>\d\d?)[/.](?P<y>\d\d)",
        r"(?P<m>\d\d?)[-/](?P<y>\d{4})",
        rf"(?:(?P<d>\d\d?)[-/. ]*)?{_NAME}[-/ ]*(?P<y>\d{{4}}|\d\d)",
        rf"{_NAME} (?P<d>\d\d?),? (?P<y>\d{{4}})",
    )
)


class Written(NamedTuple):
    """What a text says. The two days, counted from 1970, differ where day and month could be swapped."""

    day_first: int | None
    month_first: int | None
    whole_month: bool = False
    seconds: float = 0
    utc_offset: int | None = None


def _day_number(year: int, month: int, day: int) -> int | None:
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return None


@lru_cache(maxsize=65_536)
def _read_day(text: str) -> Written | None:
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's serial number
        day, seconds = divmod(round((float(text.replace(",", ".")) - _SPREADSHEET_EPOCH) * DAY), DAY)
        return Written(day, day, False, seconds)
    parts = next((found.groupdict() for pattern in _DAYS if (found := pattern.fullmatch(text))), None)
    if parts is None:
        return None
    year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
    if "a" in parts:
        a, b = int(parts["a"]), int(parts["b"])
        day_first, month_first = _day_number(year, b, a), _day_number(year, a, b)
        if "." in text and day_first is not None:  # nobody writes the month first with dots
            month_first = None
    else:
        month = _MONTHS.index(parts["m"]) + 1 if parts["m"] in _MONTHS else int(parts["m"])
        day_first = month_first = _day_number(year, month, int(parts.get("d") or 1))
    if day_first is None and month_first is None:
        return None
    return Written(day_first, month_first, whole_month="a" not in parts and not parts.get("d"))


def _seconds(hour: str, minute: str, second: str | None, half: str | None) -> float | None:
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    seconds = hours * 3600 + int(minute) * 60 + float((second or "0").replace(",", "."))
    return seconds if seconds <= DAY and int(minute) < 60 else None


def read_date(text: str) -> Written | None:
    text = _COMPACT_TIME.sub(r"\1 \2:\3\4", unicodedata.normalize("NFKC", text).strip().lower())
    if re.fullmatch(r"1\d{9}(\d{3})?", text):  # Unix time
        day, seconds = divmod(int(text[:10]), DAY)
        return Written(day, day, False, seconds, 0)
    if not (found := _TIME.fullmatch(text)):
        return _read_day(text)
    written, clock, zone = _read_day(found[1].rstrip(" ,")), _seconds(*found.groups()[1:5]), found[6]
    if written is None or clock is None:
        return None
    offset = None if zone is None else 0
    if zone and zone[0] in "+-":
        offset = int(zone[:3]) * 3600 + int(zone[0] + (zone[3:].lstrip(":") or "0")) * 60
    return Written(written.day_first, written.month_first, False, clock, offset)


def looks_like_date(text: str) -> bool:
    return any(map(str.isdigit, text)) and read_date(text) is not None


def clock_minutes(text: str) -> int | None:
    """The minute of the day in `0:30`, `12:30 AM`, `00:30-01:00` or London's `hh_1`."""
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if half_hour := re.fullmatch(r"hh_(\d\d?)", text):
        return 30 * int(half_hour[1])
    found = re.fullmatch(rf"{_CLOCK}(?: ?[-–~] ?\d\d?:\d\d)?", text)
    seconds = _seconds(*found.groups()) if found else None
    return None if seconds is None else round(seconds / 60)


@dataclass(frozen=True)
class Moments:
    """What a column's distinct texts mean."""

    local: np.ndarray  # datetime64[s] on the wall clock; NaT where the text is no date
    utc_offset: np.ndarray  # seconds; NaN where none is written
    whole_month: np.ndarray  # the text names a month and no day
    midnight_ends: bool  # 24:00 occurs, so times are the ends of intervals


def read_dates(
    texts: Sequence[str], options: ReadOptions, where: Callable[[int], str], months: bool = False
) -> Moments:
    """Read one column's texts together, since a single 13/01 settles the order of day and month for all."""
    written = [read_date(text) for text in texts]
    day_first = _day_comes_first(written, texts, options, where, months)
    zone = ZoneInfo(options.timezone) if options.timezone else None
    local, offsets = np.full(len(texts), np.datetime64("NaT", "s")), np.full(len(texts), np.nan)
    for at, one in enumerate(written):
        if one is None or (day := one.day_first if day_first else one.month_first) is None:
            continue
        seconds, offset = day * DAY + round(one.seconds), one.utc_offset
        if zone and offset is not None and day > 0:
            shift = datetime.fromtimestamp(seconds - offset, zone).utcoffset()
            there = int(shift.total_seconds()) if shift else 0
            seconds, offset = seconds - offset + there, there
        local[at], offsets[at] = seconds, np.nan if offset is None else offset
    whole_month = np.array([bool(one and one.whole_month) for one in written], bool)
    return Moments(local, offsets, whole_month, any(one and one.seconds == DAY for one in written))


def _day_comes_first(
    written: list[Written | None], texts: Sequence[str], options: ReadOptions, where: Callable[[int], str], months: bool
) -> bool:
    dated = [(at, one) for at, one in enumerate(written) if one and one.day_first != one.month_first]
    only_day = next((at for at, one in dated if one.month_first is None), None)
    only_month = next((at for at, one in dated if one.day_first is None), None)
    if only_day is not None and only_month is not None:
        raise InputError(
            f"{where(only_month)}: '{texts[only_month]}' has the month first, but '{texts[only_day]}' has the day "
            "first. Write all dates one way."
        )
    if only_day is not None or only_month is not None or not dated:
        return only_month is None
    if options.day_first is not None:
        return options.day_first
    if months:  # a spreadsheet turns 2013-06 into the first of June
        for day_first in (True, False):
            days = [one.day_first if day_first else one.month_first for _, one in dated]
            if all(date.fromordinal(_EPOCH + (day or 0)).day == 1 for day in days):
                return day_first
    at = dated[0][0]
    raise InputError(
        f"{where(at)}: '{texts[at]}' could have the day or the month first, and no date there settles it. "
        f"Set {option('day_first=true')}, or false."
    )
