"""The tables that stand beside the readings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.model import ACCOUNT_EVENTS, ALARMS, CAUSES, DATE, NUMBER, OUTCOMES, SIDE_TABLES
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.side.attributes import attribute_columns, id_column, one_row_each, read_attributes, text_column
from datamodules.tables.values.moments import read_dates
from datamodules.tables.values.numbers import NumberReader
from datamodules.tables.values.units import KWH_PER_UNIT, unit_called, unit_in
from datamodules.tables.values.words import distinct, is_blank, meanings, only
from datamodules.tables.vocabulary import plain

_WORDS = {"outcome": OUTCOMES, "cause": CAUSES, "alarm": ALARMS, "event": ACCOUNT_EVENTS}
_STAND_INS = {"date": ("timestamp",), "month": ("date", "period", "timestamp"), "cause": ("event", "label")}
_ONE_ROW_FOR = {"areas": ["area_id"], "line_loss": ["area_id", "date"], "events": ["customer_id", "month"]}


def _dates(column: pa.Array, where: str, options: ReadOptions, months: bool = False) -> tuple[np.ndarray, np.ndarray]:
    places, texts = distinct(column)
    moments = read_dates(texts, options, lambda _: where, months)
    years = moments.local.astype("datetime64[Y]").astype(np.int64) + 1970
    for text, year in zip(texts, years, strict=True):
        if not 1970 <= year < 2100 and not is_blank(text):
            raise InputError(f"{where}: {text[:40]!r} is not a date of our time. Write dates as 2013-01-31.")
    return moments.local[places], moments.whole_month[places]


def _words(column: pa.Array, name: str, where: str, options: ReadOptions, notes: Notes) -> pd.Series:
    """Labels must all be understood. Logs of alarms and events hold many kinds that no model uses."""
    places, texts = distinct(column)
    known = meanings((*_WORDS[name], "ignore"), options)
    words = [known.get(plain(text)) for text in texts]
    for at, text in enumerate(texts):
        if words[at] is None and not is_blank(text):
            if name in ("outcome", "cause") or not any(words):
                raise InputError(
                    f"{where}: {text[:40]!r} is not one of {', '.join(_WORDS[name])}. Map it with "
                    f"{option(f'values.{_WORDS[name][0]}=WORD')}, or drop it with values.ignore=WORD."
                )
            notes[f"{name}s of an unknown kind, dropped (map them with values)"] += int((places == at).sum())
    return text_column(places, [None if word == "ignore" else word for word in words])


def _day_after(column: pa.Array, where: str, options: ReadOptions, weekly: bool) -> np.ndarray:
    """The day after each period of a suspect list. A spreadsheet may have made a month into its first day."""
    starts, whole_month = _dates(column, where, options, months=not weekly)
    months = starts.astype("datetime64[M]")
    monday = np.is_busday(starts.astype("datetime64[D]"), weekmask="Mon")
    is_week = ~whole_month & monday & ((starts != months) | weekly)
    return np.where(is_week, starts + np.timedelta64(7, "D"), (months + 1).astype(DATE))


def is_suspect_list(header: Header) -> bool:
    """Whether `score` wrote this sheet."""
    return {"customer_id", "period"} <= set(header.names) and not {"rank", "visit"}.isdisjoint(header.names)


def _unit_column(table: str, sheet: Sheet) -> int | None:
    places = set(range(len(sheet.header.names))) - sheet.header.ignored if table == "line_loss" else ()
    return next((at for at in places if any(len(text) > 1 and unit_called(text) for text in sheet.sample(at))), None)


def _scale(sheet: Sheet, place: int, cells: Cells, unit_column: int | None) -> np.ndarray | float:
    """To kWh."""
    unit = unit_in(sheet.header.names[place]) or sheet.unit_above() or "kwh"
    if unit_column is None:
        return KWH_PER_UNIT[unit]
    places, texts = distinct(cells[unit_column])
    for text in (text for text in texts if plain(text) not in ("", "wh", "kwh", "mwh", "gwh")):
        raise InputError(
            f"{sheet.where(unit_column)}: {text[:40]!r} is no unit of energy. Remove those rows, or pass the column "
            f"over with {option('columns.ignore=NAME')}."
        )
    return np.array([KWH_PER_UNIT[plain(text) or unit] for text in texts])[places]


def _read_sheet(name: str, sheet: Sheet, options: ReadOptions, weekly: bool, notes: Notes) -> pd.DataFrame:
    header, kinds = sheet.header, SIDE_TABLES[name]
    period = header.find("period") if name == "inspections" else None
    optional = {"start_date"} | ({"date"} if period is not None else set())
    places = {
        column: (header.find if column in optional else header.require)(column, *_STAND_INS.get(column, ()))
        for column in kinds
    }
    used = sorted({place for place in (*places.values(), period, _unit_column(name, sheet)) if place is not None})
    cells = sheet.whole(used)
    sheet.report(range(len(header.names)) if is_suspect_list(header) else used, f"{name} table", notes)
    key, word = next(iter(kinds)), next((column for column in kinds if column in _WORDS), None)
    table = pd.DataFrame({key: id_column(cells[header.require(key)], sheet.where(header.require(key)))})
    for column in (key, word) if word else (key,):  # rows with no id, or no outcome yet, are not read further
        if column == word and (place := places[column]) is not None:
            table[column] = _words(cells[place], column, sheet.where(place), options, notes)
        if not (kept := table[column].notna()).all():
            filled = sum((np.asarray(values.is_valid()) for values in cells.values()), np.zeros(len(kept))) > 0
            notes[f"{name} rows with no {column}, passed over"] += int((filled & ~kept).sum())
            table = table[kept].reset_index(drop=True)
            cells = {place: only(values, kept) for place, values in cells.items()}
    numbers = NumberReader(options, notes, sheet.comma_separated)
    numeric = {column: place for column, place in places.items() if kinds[column] == NUMBER and place is not None}
    read = numbers.read((sheet.where(place), cells[place]) for place in numeric.values())
    numbers.finish()
    for (column, place), values in zip(numeric.items(), read, strict=True):
        table[column] = values * (
            _scale(sheet, place, cells, _unit_column(name, sheet)) if column.endswith("kwh") else 1
        )
    for column, place in places.items():
        if place is None:
            table[column] = np.full(len(table), np.datetime64("NaT", "s"))
        elif kinds[column] == DATE:
            table[column] = _dates(cells[place], sheet.where(place), options, column == "month")[0]
    if period is not None and (undated := table["date"].isna()).any():
        periods = only(cells[period], undated)
        table.loc[undated, "date"] = _day_after(periods, sheet.where(period), options, weekly)
    for column in kinds.keys() & {"date", "month"}:
        if (undated := table[column].isna()).any():
            if name in ("cases", "inspections", "events"):
                raise InputError(f"{header.where}: {table[key][undated].iloc[0]} has no {column}. Fill it in.")
            notes[f"{name} rows with no date, dropped"] += int(undated.sum())
            table = table[~undated]
    return table[list(kinds)]


def _read_table(name: str, sheets: list[Sheet], options: ReadOptions, weekly: bool, notes: Notes) -> pd.DataFrame:
    table = pd.concat([_read_sheet(name, sheet, options, weekly, notes) for sheet in sheets], ignore_index=True)
    pa.default_memory_pool().release_unused()
    given = len(table)
    if name not in _ONE_ROW_FOR:
        table = table.drop_duplicates()
    for column, kind in SIDE_TABLES[name].items():
        if kind == DATE:
            start = "datetime64[M]" if column == "month" else "datetime64[D]"
            table[column] = table[column].to_numpy().astype(start).astype(DATE)
    if name in _ONE_ROW_FOR:
        table = table.drop_duplicates(_ONE_ROW_FOR[name], keep="last")
    notes[f"{name} rows given twice, of which the later is kept"] += given - len(table)
    return table.reset_index(drop=True)


def _read_customers(sheet: Sheet, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    key = sheet.header.require("customer_id")
    columns = attribute_columns(sheet.header, [key])
    cells, numbers = sheet.whole([key, *columns.values()]), NumberReader(options, notes, sheet.comma_separated)
    sheet.report(list(cells), "customers table", notes)
    table = read_attributes(sheet, cells, columns, numbers, options, notes)
    numbers.finish()
    notes["customers rows with no customer_id, passed over"] += cells[key].is_valid().true_count - len(table)
    return table


def read_side_tables(
    sheets: Mapping[str, list[Sheet]], options: ReadOptions, weekly: bool, notes: Notes
) -> dict[str, pd.DataFrame]:
    tables = {}
    for name in (name for name in SIDE_TABLES if name in sheets):
        if name == "customers":
            parts = [_read_customers(sheet, options, notes) for sheet in sheets[name]]
            tables[name] = one_row_each(parts)
            notes["customers rows given twice, of which the later is kept"] += sum(map(len, parts)) - len(tables[name])
        else:
            tables[name] = _read_table(name, sheets[name], options, weekly, notes)
    return tables
