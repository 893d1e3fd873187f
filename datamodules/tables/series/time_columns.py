"""Which columns say when: by their headers where we know them, and else by their cells."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import Literal, NamedTuple

from datamodules.tables.cells.sheet import Sheet
from datamodules.tables.values.dates import clock_minutes, read_date
from datamodules.tables.values.numbers import is_number
from datamodules.tables.values.units import folded
from datamodules.tables.values.words import is_blank

TIMES = ("timestamp", "date", "month", "interval_end", "period")
Side = Literal["start", "end"]
_SIDES: dict[Side, re.Pattern[str]] = {
    "start": re.compile(r"start|begin|in[ií][cz]io|d[ée]but|alku|开始|起始|\b(from|von|van|desde)\b"),
    "end": re.compile(r"结束|截止|loppu|\b(end(e|ing)?(time|date)?|eind\w*|until|to|bis|tot|hasta|fin|fim|fine|he)\b"),
}
_HOUR = re.compile(r"\b(hour|hr|he|hora|heure|stunde|uur|ora|time|uhrzeit|zeit|tijd)\b|小时")
_INTERVAL = re.compile(r"interval|period|slot|时段")


class TimeColumns(NamedTuple):
    day: int | None  # where the time of day stands apart
    time: int
    end: int | None = None  # where each row gives both its start and its end
    side: Side | None = None  # of its period that `time` names, if its header says


def _kind_of_cell(text: str) -> str:
    if text.isdecimal() and len(text) < 5:
        return "count"
    if is_number(text):
        return "code" if text.isdecimal() else "number"
    if clock_minutes(text) is not None:
        return "clock"
    written = read_date(text)
    return "word" if written is None else "moment" if written.seconds else "day"


def kind_of(sheet: Sheet, place: int) -> str:
    """What most of a column's first cells hold: moment, day, clock, count, code, number, word or nothing."""
    kinds = Counter(_kind_of_cell(text) for text in set(sheet.sample(place)) if not is_blank(text))
    if kinds["moment"]:
        kinds["moment"] += kinds.pop("day", 0)
    if kinds["number"]:
        kinds["number"] += kinds.pop("count", 0) + kinds.pop("code", 0)
    return kinds.most_common(1)[0][0] if kinds else "nothing"


def _words(name: str) -> str:
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name))


def side_of(name: str) -> Side | None:
    sides = [side for side, pattern in _SIDES.items() if pattern.search(_words(name))]
    return sides[0] if len(sides) == 1 else None


def repeats(sheet: Sheet, places: Collection[int | None]) -> bool:
    """Whether these columns fail to tell the first rows apart."""
    rows = list(filter(all, zip(*(sheet.sample(place) for place in places if place is not None), strict=True)))
    return len(set(rows)) < 0.75 * len(rows)


def time_columns(sheet: Sheet, free: Collection[int], key: int | None, cumulative: bool) -> TimeColumns:
    header, kind = sheet.header, cache(lambda place: kind_of(sheet, place))

    def on_side(places: list[int], side: Side) -> int | None:
        return next((place for place in places if side_of(header.names[place]) == side), None)

    def likeliest(places: list[int]) -> int | None:
        ranked = (on_side(places, "start"), places[0] if len(places) == 1 else None, on_side(places, "end"))
        return next((place for place in ranked if place is not None), None)

    time, day = header.find(*TIMES), header.find("date")
    dated = [place for place in free if place != time and kind(place) in ("moment", "day")]
    if time is None and (time := likeliest(dated)) is None:
        raise header.lacks("timestamp", " If each column is a day or a month, head it as 2013-01-31 or 2013-01.")
    if day in (None, time):
        day = None
        if kind(time) in ("clock", "count") and time != header.find("month"):
            day = likeliest(dated)
        elif kind(time) == "day":
            clock = likeliest([place for place in free if _is_time_of_day(sheet, place, kind(place), (key, time))])
            day, time = (None, time) if clock is None else (time, clock)
    side: Side | None = "end" if time == header.find("interval_end") else side_of(header.names[time])
    if day is not None or time == header.find("month"):
        return TimeColumns(day, time, None, side)

    # The start of a contract, say, does not change from row to row as the readings' times do.
    count = len(set(sheet.sample(time)))
    partners = [place for place in dated if place != time and count / 2 <= len(set(sheet.sample(place))) <= 2 * count]
    start = time if side == "start" else on_side(partners, "start")
    end = time if side == "end" else on_side(partners, "end")
    if start in (None, time) and end in (None, time):
        return TimeColumns(None, time, None, side)
    start, end = time if start is None else start, time if end is None else end
    return TimeColumns(None, end, None, "end") if cumulative else TimeColumns(None, start, end, "start")


def _is_time_of_day(sheet: Sheet, place: int, kind: str, row_key: Collection[int | None]) -> bool:
    """A daily table may give the time of its peak, which is no part of its dates."""
    name = _words(sheet.header.names[place])
    if kind == "clock":
        return bool(side_of(name) or _HOUR.fullmatch(name)) or repeats(sheet, row_key)
    if kind == "count" and (_HOUR.search(name) or _INTERVAL.search(name)):
        return bool(_HOUR.fullmatch(name)) or (repeats(sheet, row_key) and len(set(sheet.sample(place))) > 1)
    return False
