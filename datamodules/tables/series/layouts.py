"""The ways in which a sheet can hold readings, and the part that each of its columns plays."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header, forms_of, without_unit
from datamodules.tables.cells.sheet import Sheet
from datamodules.tables.model import REGISTERS
from datamodules.tables.notes import listed
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.qualifiers import Qualifiers, flow_in
from datamodules.tables.series.time_columns import TIMES, Side, kind_of, repeats, time_columns
from datamodules.tables.side.attributes import attribute_columns
from datamodules.tables.values.months import month_called
from datamodules.tables.values.numbers import is_number, read_number
from datamodules.tables.values.units import POWER, folded, mentions_other_unit, unit_in
from datamodules.tables.values.words import is_total
from datamodules.tables.vocabulary import DIAL, plain

CHANNELS = ("kwh", "export_kwh", *REGISTERS)
MULTIPLIER = "multiplier"
_SAME_CHANNEL = {"import_peak": ("peak_kwh",), "import_flat": ("shoulder_kwh",), "import_valley": ("valley_kwh",)}
_ENERGY = re.compile(r"usage|consum|consomm|energ|verbr[au]|f[oö]rbruk|kulutus|电量")
_NO_ENERGY = re.compile(r"pri[cxj]|preis|cost|charge|amount|rate|per\b|/ ?[km]?wh|[$€£%]|avg|average|max|min|电费|价")
_PER_METER = " If each column is a meter, set id_from=header; if the file is one, id_from=file."
_MEASURES = {"l", "phase", "t", "rate", "tariff", "register", "channel", "ch", "temp", "v", "u", "i", "p", "q", "value"}
_NUMERIC = ("number", "count", "code")


class Clock(NamedTuple):
    """What a layout knows about its times."""

    cer: bool = False  # day × 100 + slot
    months: bool = False
    side: Side | None = None  # of a period that its time names, where the sheet says
    exact: bool = False  # they are starts, whatever the options say
    day_first: bool | None = None
    declared: bool = False  # they are headers, and belong to the calendar even with no value under them


@dataclass(frozen=True)
class Layout:
    name: str
    clock: Clock
    channels: dict[str, list[int]]  # each channel's columns, one for each reading in a row
    roles: dict[str, int]  # the other columns that are read, under our names
    column_times: list[str] = field(default_factory=list)  # of each reading in a row, where headers give them
    column_meters: bool = False  # each of a row's readings is another customer's
    cumulative: bool = False
    attributes: dict[str, int] = field(default_factory=dict)
    watched: list[int] = field(default_factory=list)  # unused columns of words

    @property
    def used(self) -> list[int]:
        values = (place for places in self.channels.values() for place in places)
        return sorted({*self.roles.values(), *self.attributes.values(), *values})


def holds_readings(header: Header) -> bool:
    timed = any(name in header for name in TIMES)
    valued = any(name in header for name in (*CHANNELS, "peak_kwh")) or len(header.clocks) > 1 or header.numbered
    return "customer_id" in header and bool((timed and valued) or header.dates)


def _free(sheet: Sheet, *taken: int | None) -> list[int]:
    return sorted(set(range(len(sheet.header.names))) - sheet.header.ignored - set(taken))


def _present(**places: int | None) -> dict[str, int]:
    return {role: place for role, place in places.items() if place is not None}


def _days(sheet: Sheet, *others: str) -> list[int]:
    """Of the first few columns that no date or time heads, those that hold days, or these other kinds."""
    header = sheet.header
    places = _free(sheet, *header.dates, *header.clocks, *header.numbered)[:20]
    return [place for place in places if place == header.find("date") or kind_of(sheet, place) in ("day", *others)]


def recognise(sheet: Sheet, options: ReadOptions, qualifiers: Qualifiers) -> Layout:
    header = sheet.header
    if header.absent and not header.mapped("kwh"):
        raise header.lacks("customer_id" if "customer_id" not in header else "kwh")
    key = header.find("customer_id")
    numbered = header.numbered and all(is_total(header.names[at]) for at in [header.find("kwh")] if at is not None)
    if len(header.clocks) > 1 or (numbered and (key is not None or "date" in header) and _days(sheet)):
        layout = _row_per_day(sheet, key, options)
    elif len(header.dates) > (1 if "kwh" in header else 0) and (key is not None or not _days(sheet, "moment")):
        layout = _column_per_period(sheet, header.require("customer_id"))
    else:
        layout = _row_per_reading(sheet, key, options)
    if options.cumulative is not None and not sheet.standard:
        layout = replace(layout, cumulative=options.cumulative)

    wide = layout.clock.declared  # one row is one customer, and all else in it is an attribute
    others = _present(
        meter_id=header.find("meter_id"),
        multiplier=header.find(MULTIPLIER) if layout.cumulative else None,
        version=None if wide else header.find("version"),
    )
    roles = {role: place for role, place in others.items() if place not in layout.used}
    asked = ("unit", "commodity") if wide else ("unit", "commodity", "channel", "quality")
    roles |= qualifiers.find(sheet, _free(sheet, *layout.used, *roles.values()), asked)
    layout = replace(layout, roles=layout.roles | roles)
    attributes = {} if key is None else attribute_columns(header, layout.used, known_only=not wide)
    if not wide:  # beside a reading, these words describe the reading
        attributes = {name: at for name, at in attributes.items() if plain(header.names[at]) not in ("flag", "code")}
    unused = _free(sheet, *layout.used, *attributes.values())
    if key is None and not layout.column_meters and options.id_from is None:
        _refuse_possible_ids(sheet, layout, unused)
    watched = [place for place in unused if header.names[place] and kind_of(sheet, place) in ("word", "nothing")]
    return replace(layout, attributes=attributes, watched=watched)


def _refuse_possible_ids(sheet: Sheet, layout: Layout, unused: list[int]) -> None:
    """A file with no id is one meter's, unless some column could be an id under a name that we do not know."""
    header = sheet.header
    suspects = [
        place
        for place in unused
        if not _NO_ENERGY.search(folded(header.names[place]))
        and kind_of(sheet, place) in ("word", "code", "count")
        and (repeats(sheet, [place]) or not header.is_unnamed(place))
    ]
    if suspects or repeats(sheet, [layout.roles.get(role) for role in ("date", "timestamp", "channel", "unit")]):
        raise header.lacks("customer_id", " If the file is one meter's, set id_from=file.")


def _value_columns(sheet: Sheet, free: list[int]) -> dict[str, list[int]]:
    header = sheet.header
    places = _present(**{name: header.find(*_SAME_CHANNEL.get(name, ()), name) for name in CHANNELS})
    columns = {name: [place] for name, place in places.items()}
    if header.mapped("kwh"):
        return columns | {"kwh": header.mapped("kwh")}
    others = [at for at in free if at not in places.values() and could_be_energy(sheet, at)]
    exports = [at for at in others if flow_in(header.names[at]) == "export"]
    if len(exports) == 1 and "export_kwh" not in columns:
        columns["export_kwh"] = exports
    others = [at for at in others if at not in exports]
    imports = [place for name, place in places.items() if not name.startswith("export")]
    if not imports and len(others) == 1:
        return {"kwh": others} | columns
    if not imports and len(others) > 1 and "customer_id" in header:
        names = [header.names[place] for place in others]
        raise InputError(
            f"{header.where}: {listed(names)} all hold energy. Name one, or all that are to be added: "
            f"{option(f'columns.kwh=[{names[0]},{names[1]}]')}."
        )
    if imports and others and not _add_up(sheet, imports, others):
        first, second = header.names[imports[0]], header.names[others[0]]
        both = f"columns.kwh=[{first},{second}]"
        raise InputError(
            f"{header.where}: '{second}' holds energy too, beside '{first}'. Add them with {option(both)}, or set "
            f"columns.export_kwh={second}, or pass it over with columns.ignore={second}."
        )
    return columns


def could_be_energy(sheet: Sheet, place: int) -> bool:
    name = folded(sheet.header.names[place])
    unit = unit_in(name)
    named = unit not in POWER if unit else bool(_ENERGY.search(name) or flow_in(name)) and not mentions_other_unit(name)
    other = _NO_ENERGY.search(name) or DIAL.search(forms_of(name)[1]) or flow_in(name) == "ignore"
    return named and not other and kind_of(sheet, place) in _NUMERIC


def _add_up(sheet: Sheet, some: list[int], others: list[int]) -> bool:
    """Whether one set of columns is the other's total, and so adds nothing to it."""
    numbers = [
        [read_number(text, "point", "") if is_number(text) else 0 for text in sheet.sample(at)]
        for at in (*some, *others)
    ]
    if len(numbers) < 3 or not np.any(numbers):
        return False
    return np.allclose(np.sum(numbers[: len(some)], axis=0), np.sum(numbers[len(some) :], axis=0), 0.01, 0.002)


def _row_per_reading(sheet: Sheet, key: int | None, options: ReadOptions) -> Layout:
    header = sheet.header
    free = _free(sheet, key, header.find("version"))
    by_header = key is None and options.id_from == "header"
    channels = {} if by_header else _value_columns(sheet, free)
    names = [header.names[place] for places in channels.values() for place in places]
    dial = any(DIAL.search(forms_of(name)[1]) for name in names)
    free = [place for place in free if not any(place in places for places in channels.values())]
    times = time_columns(sheet, free, key, dial if options.cumulative is None else options.cumulative)
    roles = _present(customer_id=key, date=times.day, timestamp=times.time, end=times.end)
    clock = Clock(
        cer=sheet.standard == "CER",
        months=times.time == header.find("month"),
        side=times.side,
        exact=bool(sheet.standard) or times.end is not None,
    )
    energy = not all(name.startswith("export") for name in channels)
    meters = [] if key is not None else _meter_columns(sheet, [at for at in free if at not in roles.values()])
    like_ids = _like_ids([folded(header.names[place]) for place in meters])
    if meters and (by_header or (len(meters) > 1 and like_ids and not header.absent and all(map(is_total, names)))):
        return Layout("a column per meter", clock, {"kwh": meters}, roles, column_meters=True)
    if energy and not (meters and names and all(map(is_total, names)) and options.id_from is None):
        return Layout(
            sheet.standard or ("meter registers" if dial else "a row per reading"),
            clock,
            channels,
            roles,
            cumulative=dial,
        )
    raise header.lacks("customer_id" if energy else "kwh", _PER_METER * (len(meters) > 1 or energy))


def _like_ids(names: list[str]) -> bool:
    """As `MT_001` and `meter 2` are, but not a meter's phases or registers."""
    words = {re.sub(r"[\W\d_]+", "", without_unit(name)) for name in names}
    measures = words & _MEASURES or any(_ENERGY.search(name) or mentions_other_unit(name) for name in names)
    return not measures and all(re.search(r"\d{3}" if words == {""} else r"\d", name) for name in names)


def _meter_columns(sheet: Sheet, free: list[int]) -> list[int]:
    named = [at for at in free if not (sheet.header.is_unnamed(at) or is_total(sheet.header.names[at]))]
    return [place for place in named if kind_of(sheet, place) in (*_NUMERIC, "nothing")]


def _row_per_day(sheet: Sheet, key: int | None, options: ReadOptions) -> Layout:
    header = sheet.header
    columns = header.clocks if len(header.clocks) > 1 else header.numbered
    dated = _days(sheet)
    day = dated[0] if len(dated) == 1 and "date" not in header else header.require("date", "timestamp")
    roles = _present(customer_id=key, date=day)
    if columns is header.numbered:
        return Layout("a row per day", Clock(), {"kwh": list(columns)}, roles, list(map(str, columns.values())))
    minutes = list(columns.values())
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
    clock = Clock(exact=True, day_first=True if ausgrid else None)
    return Layout("Ausgrid" if ausgrid else "a row per day", clock, {"kwh": list(columns)}, roles, times)


def _shape(name: str) -> str:
    return re.sub(r"[^\W\d]+\.?", "a", re.sub(r"\d+", "9", name))


def _column_per_period(sheet: Sheet, key: int) -> Layout:
    header = sheet.header
    shapes = tuple({_shape(header.names[place]) for place in header.dates})
    missed = [
        name
        for place in _free(sheet, key, *header.dates)
        if (_shape(name := header.names[place]).startswith(shapes) or (name.isalpha() and month_called(name)))
        and kind_of(sheet, place) in _NUMERIC
    ]
    if missed:
        raise InputError(
            f"{header.where}: {listed(missed)} cannot be read as a date, as the headers beside it are. Write it as "
            f"2013-01 or 2013-01-31, or pass it over with {option(f'columns.ignore={missed[0]}')}."
        )
    times = [header.names[place] for place in header.dates]
    return Layout("a column per day or month", Clock(declared=True), {"kwh": header.dates}, {"customer_id": key}, times)
