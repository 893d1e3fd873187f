"""One date or time, as people write it."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from datamodules.tables.values.months import month_called

DAY = 86_400
EPOCH, _SPREADSHEET_EPOCH = date(1970, 1, 1).toordinal(), 25_569
_NAME = r"(?P<name>[^\W\d_]{3,})\.?"
_WEEKDAY = r"(?:[^\W\d_]{2,}\.?,? )?"
_CLOCK = r"(\d\d?)[:h](\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.? ?m\.?|uhr)?"
_TIME = re.compile(rf"(.*?)(?:[ t:_]|(?<=日)) *{_CLOCK} ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?")
_COMPACT_TIME = re.compile(r"^((?:19|20)\d{6})t?(\d\d)(\d\d)(?:\d\d)?(z?)$")
_DOTTED_TIME = re.compile(r"(?<=\d\d) (\d\d?)\.(\d\d)(?:\.00)?$")
_DAYS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4,5}) ?[-/._年] ?(?P<m>\d\d?)(?: ?[-/._月] ?(?P<d>\d\d?)[日.]?|月)?",
        r"(?P<y>[12]\d{3})(?P<m>\d\d)(?P<d>\d\d)?",
        rf"{_WEEKDAY}(?P<a>\d\d?)[-/.] ?(?P<b>\d\d?)[-/.] ?(?P<y>\d{{4}}|\d\d)",
        r"(?P<m>\d\d?)[-/](?P<y>\d{4})",
        r"(?P<m>\d\d)\.(?P<y>(?:19|20)\d\d)",
        rf"(?:{_WEEKDAY}(?P<d>\d\d?)(?:st|nd|rd|th|er| de)?[-/. ]*)?{_NAME}(?: de)?[-/, ]*(?P<y>\d{{4}}|\d\d)",
        rf"{_WEEKDAY}{_NAME} (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{{4}})",
        rf"(?P<y>\d{{4}})[-/ ]{_NAME}(?:[-/ ](?P<d>\d\d?))?",
    )
)


class Written(NamedTuple):
    """What a text says. The days count from 1970, and are None where the text cannot be read that way."""

    day_first: int | None
    month_first: int | None
    whole_month: bool = False
    seconds: float = 0
    utc_offset: int | None = None
    year_first: int | None = None  # of 13-01-15
    spelling: str = ""  # "dd/mm" for numbers in any order, with "/yy" or "-yy" for a short year


def day_number(year: int, month: int, day: int) -> int | None:
    try:
        return date(year, month, day).toordinal() - EPOCH
    except ValueError:
        return None


def _year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else 1970 + (int(digits) + 30) % 100


@lru_cache(maxsize=65_536)
def _read_day(text: str) -> Written | None:
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's serial number
        day, seconds = divmod(round((float(text.replace(",", ".")) - _SPREADSHEET_EPOCH) * DAY), DAY)
        return Written(day, day, False, seconds)
    parts = next((found.groupdict() for pattern in _DAYS if (found := pattern.fullmatch(text))), None)
    if parts is None:
        return None
    year = _year(parts["y"])
    if "a" not in parts:
        month = month_called(parts["name"]) if "name" in parts else int(parts["m"])
        number = day_number(year, month or 0, int(parts.get("d") or 1))
        return None if number is None else Written(number, number, whole_month=not parts.get("d"))
    a, b, short = int(parts["a"]), int(parts["b"]), len(parts["y"]) == 2
    day_first, month_first = day_number(year, b, a), day_number(year, a, b)
    if "." in text and day_first is not None:  # nobody writes the month first with dots
        month_first = None
    year_first = day_number(_year(parts["a"]), b, int(parts["y"])) if short and len(parts["a"]) == 2 else None
    if (day_first, month_first, year_first) == (None, None, None):
        return None
    spelling = "dd/mm" + ("-yy" if "-" in text else "/yy") * short
    return Written(day_first, month_first, year_first=year_first, spelling=spelling)


def _seconds(hour: str, minute: str, second: str | None, half: str | None) -> float | None:
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    seconds = hours * 3600 + int(minute) * 60 + float((second or "0").replace(",", "."))
    return seconds if seconds <= DAY and int(minute) < 60 else None


@lru_cache(maxsize=2**16)  # each partition of a fleet has the same dates
def read_date(text: str) -> Written | None:
    text = _COMPACT_TIME.sub(r"\1 \2:\3\4", unicodedata.normalize("NFKC", text).strip().lower().removeprefix("'"))
    text = _DOTTED_TIME.sub(r" \1:\2", text)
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
    return written._replace(whole_month=False, seconds=clock, utc_offset=offset)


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
