"""The ways in which a table can hold readings. Each turns a batch of cells into times and values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header, forms_of, unit_of
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.model import REGISTERS
from datamodules.tables.options import ReadOptions
from datamodules.tables.values.words import distinct
from datamodules.tables.vocabulary import DIAL

CHANNELS = ("kwh", "export_kwh", *REGISTERS)
MULTIPLIER = "multiplier"
_SAME_CHANNEL = {"import_peak": ("peak_kwh",), "import_valley": ("valley_kwh",)}
_TIMES = ("timestamp", "date", "month", "interval_end", "period")

# A time as the file gives it: its text, and the time of day where that stands apart.
Stamp = tuple[str, str]


class Clock(NamedTuple):
    """What a layout knows about its times."""

    cer: bool = False  # day × 100 + slot
    months: bool = False
    ends: bool | None = None  # of intervals; None where the layout does not say
    day_first: bool | None = None
    declared: bool = False  # they are headers, and belong to the calendar even with no value under them


@dataclass(frozen=True)
class Layout:
    name: str
    clock: Clock
    time_columns: list[int]
    channels: dict[str, list[int]]  # each channel's columns, one for each reading in a row
    stamps: Callable[[Cells], tuple[np.ndarray, list[Stamp]]]  # [rows or 1, readings in a row] places among stamps
    dial: bool = False
    unit: str | None = None


def _value_columns(header: Header) -> dict[str, int]:
    places = {name: header.find(*_SAME_CHANNEL.get(name, ()), name) for name in CHANNELS}
    return {name: place for name, place in places.items() if place is not None}


def holds_readings(header: Header) -> bool:
    timed = any(name in header for name in _TIMES)
    valued = any(name in header for name in (*CHANNELS, "peak_kwh")) or len(header.clocks()) > 1
    return "customer_id" in header and ((timed and valued) or bool(header.dates()))


def recognise(sheet: Sheet, options: ReadOptions) -> Layout:
    header = sheet.header
    header.require("customer_id")
    if len(header.clocks()) > 1:
        return _row_per_day(header, options)
    if len(header.dates()) > (1 if "kwh" in header else 0):
        return _column_per_period(header)
    return _row_per_reading(sheet)


def _row_per_reading(sheet: Sheet) -> Layout:
    header, columns = sheet.header, _value_columns(sheet.header)
    time, day = header.require(*_TIMES), header.find("date")
    if all(name.startswith("export") for name in columns):
        raise header.lacks("kwh")
    day = None if day == time else day

    def stamps(batch: Cells) -> tuple[np.ndarray, list[Stamp]]:
        places, times = distinct(batch[time])
        if day is None:
            return places[:, None], [(text, "") for text in times]
        day_places, days = distinct(batch[day])
        places, pairs = pd.factorize(day_places.astype(np.int64) * len(times) + places)
        return places[:, None], [(days[pair // len(times)], times[pair % len(times)]) for pair in pairs]

    names = [header.names[place] for place in columns.values()]
    dial = any(DIAL.search(forms_of(name)[1]) for name in names)
    clock = Clock(
        cer=sheet.standard == "CER",
        months=time == header.find("month"),
        ends=False if sheet.standard else time == header.find("interval_end") or None,
    )
    name = sheet.standard or ("meter registers" if dial else "a row per reading")
    channels = {channel: [place] for channel, place in columns.items()}
    times = [time] if day is None else [day, time]
    return Layout(name, clock, times, channels, stamps, dial, unit_of(names[0]))


def _row_per_day(header: Header, options: ReadOptions) -> Layout:
    day, clocks = header.require("date", "timestamp"), header.clocks()
    minutes = list(clocks.values())
    if len(set(minutes)) < len(minutes) and minutes[-1] == 0:
        minutes[-1] = 1440
    if len(set(minutes)) < len(minutes) or ({0, 1440} <= set(minutes) and not options.cumulative):
        raise InputError(f"{header.where}: a time of day heads two columns. Keep one column for each interval.")
    ausgrid = "consumptioncategory" in {forms_of(name)[0] for name in header.names}
    ends = ausgrid or 1440 in minutes or (minutes[-1] == 0 and minutes[-2] == max(minutes) and len(minutes) > 2)
    stated = "end" if ends else "start" if minutes[0] == 0 else None
    if options.choose("stamps", stated) == "end" and not {0, 1440} <= set(minutes):
        step = 0 if options.cumulative else int(np.diff(sorted(minutes)).min())
        minutes = [(minute or 1440) - step for minute in minutes]
    times = [f"{minute // 60}:{minute % 60:02}" for minute in minutes]

    def stamps(batch: Cells) -> tuple[np.ndarray, list[Stamp]]:
        places, days = distinct(batch[day])
        first = places.astype(np.int64)[:, None] * len(times)
        return first + np.arange(len(times)), [(text, time) for text in days for time in times]

    clock = Clock(ends=False, day_first=True if ausgrid else None)
    return Layout("Ausgrid" if ausgrid else "a row per day", clock, [day], {"kwh": list(clocks)}, stamps)


def _column_per_period(header: Header) -> Layout:
    columns = header.dates()
    headers = np.arange(len(columns))[None], [(header.names[place], "") for place in columns]
    return Layout("a column per day or month", Clock(declared=True), [], {"kwh": columns}, lambda _: headers)
