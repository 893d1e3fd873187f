"""Which file is which table."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import TypeAlias

import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.cells.frames import frame_sheet, parquet_sheet
from datamodules.tables.cells.headers import Header
from datamodules.tables.cells.sheet import Sheet
from datamodules.tables.cells.text import text_sheet
from datamodules.tables.cells.workbook import workbook_sheets
from datamodules.tables.files.archives import unpack
from datamodules.tables.files.listing import File, files_on_disk, is_data
from datamodules.tables.model import SIDE_TABLES
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.layouts import holds_readings
from datamodules.tables.side.attributes import ATTRIBUTES
from datamodules.tables.side.records import is_suspect_list
from datamodules.tables.spec import TableSpec
from datamodules.tables.values.months import month_called
from datamodules.tables.vocabulary import MAIN_TABLES, TABLE_NAMES, plain

Source: TypeAlias = str | Path | pd.DataFrame | Mapping[str, pd.DataFrame]

SIMULATED = "SIMULATED.txt"  # marks a folder of simulated data
_UNNAMED = ""  # readings that no file or sheet name assigns to a table
_READINGS = tuple(name for name in MAIN_TABLES if name != "bills")  # tables that leave no room for unnamed readings
_OUR_SHEETS = ("Not listed", "Not scored", "About")  # beside a suspect list
_TELLING_COLUMNS = {
    "line_loss": ("area_id", "supplied_kwh"),
    "inspections": ("customer_id", "outcome"),
    "events": ("customer_id", "cause"),
    "alarms": ("customer_id", "alarm"),
    "account_events": ("customer_id", "event"),
}


@dataclass
class Catalog:
    where: str
    sheets: dict[str, list[Sheet]] = field(default_factory=dict)  # by table
    simulated: bool = False
    notes: Notes = field(default_factory=Notes)
    beside_bills: list[Sheet] = field(default_factory=list)  # not read

    @property
    def mains(self) -> tuple[str, ...]:
        """The tables of readings, finest first."""
        return tuple(name for name in (*_READINGS, _UNNAMED, "bills") if name in self.sheets)

    def name_of(self, sheet: Sheet) -> str:
        """Its place within the source."""
        return sheet.header.where.removeprefix(self.where).lstrip("/\\, ") or PurePath(sheet.file).name

    def main(self, spec: TableSpec | None) -> str:
        """The task's own table, or else the finest one that there is."""
        own = spec.name if spec else MAIN_TABLES[0]
        if self.mains:
            return own if own in self.mains else self.mains[0]
        found = f"only {', '.join(self.sheets)}" if self.sheets else "no data files"
        raise InputError(
            f"{self.where} holds no meter readings: {found}. Give the folder that holds all the tables, or name the "
            f"file with {option(f'files.{own}=NAME')}."
        )


def has_indexes(header: Header) -> bool:
    """Whether the columns alone show that the rows are bills. A sheet of ids, dates and kWh may hold any readings."""
    return "reading_end" in header


def _table_called(name: str) -> str | None:
    """`cases`, `Cases (2)` and `cases_2013` are all cases; a main table's parts may add words too."""
    for table, spellings in TABLE_NAMES.items():
        ending = r"\d*" if table in SIDE_TABLES else ".*"
        if re.fullmatch(f"({'|'.join(spellings)}){ending}", plain(name)):
            return table
    return None


def _table_of_file(path: PurePath, files: Mapping[str, tuple[str, ...]]) -> str | None:
    stems = [part.partition(".")[0] for part in path.parts]
    for table, patterns in files.items():
        names = (path.as_posix(), *path.parts, *stems)
        if any(name == pattern or fnmatch(name.lower(), pattern.lower()) for name in names for pattern in patterns):
            return table
    tables = list(filter(None, map(_table_called, stems)))
    return next((table for table in tables if table in SIDE_TABLES), tables[-1] if tables else None)


def _table_of_columns(header: Header) -> str | None:
    if (
        holds_readings(header)
        or has_indexes(header)
        or sum(bool(month_called(name)) for name in header.names if name.isalpha()) > 2
    ):
        return _UNNAMED
    tables = [table for table, columns in _TELLING_COLUMNS.items() if all(column in header for column in columns)]
    if len(tables) == 1:
        return tables[0]
    if any(column in header for column in ("date", "timestamp", "month", "period")):
        return None
    if "customer_id" in header:
        return "customers" if any(column in header for column in ATTRIBUTES) else None
    return "areas" if "area_id" in header and "capacity_kva" in header else None


def _could_be(table: str, header: Header) -> bool:
    if table not in SIDE_TABLES:
        return holds_readings(header) or has_indexes(header)
    needed = _TELLING_COLUMNS.get(table) or list(SIDE_TABLES[table])[: 1 + (table == "cases")]
    return all(column in header for column in needed)


def _sheets(file: File, options: ReadOptions) -> list[Sheet]:
    signature = file.signature()[:4]
    if signature == b"PAR1":
        return [parquet_sheet(file, options)]
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return list(workbook_sheets(file, options))
    return [text_sheet(file, options)]


def _assign(sheets: list[Sheet], named: str | None, options: ReadOptions) -> Iterator[tuple[str | None, Sheet]]:
    """Each sheet of one file with its table, or with None if it is not to be read."""
    chosen = {
        plain(sheet.title): table
        for table, titles in options.sheets.items()
        for sheet in sheets
        if plain(sheet.title) in map(plain, titles)
        and (_could_be(table, sheet.header) or not options.is_saved(f"sheets.{table}"))
    }
    picked = {chosen.get(plain(sheet.title)) for sheet in sheets}
    tables: list[str | None] = []
    for sheet in sheets:
        table = _table_of_columns(sheet.header)
        if plain(sheet.title) in chosen:
            table = chosen[plain(sheet.title)]
        elif named and named in SIDE_TABLES:
            table = named if named not in picked and _could_be(named, sheet.header) else None
        elif (titled := _table_called(sheet.title)) in SIDE_TABLES and table != _UNNAMED:
            table = titled
        elif table == _UNNAMED:
            table = None if picked & set(MAIN_TABLES) else named or (titled if titled in MAIN_TABLES else _UNNAMED)
        tables.append(table)
    if tables and all(table is None for table in tables):
        # Reading the likeliest, and those like it, will show what they hold or say what they lack.
        likeliest = max(sheets, key=lambda sheet: (sheet.header.likeness(), len(sheet.header.names)))
        tables = [named or _UNNAMED if sheet.header.names == likeliest.header.names else None for sheet in sheets]
    return zip(tables, sheets, strict=True)


def _named(file: File, sheets: list[Sheet], options: ReadOptions) -> str | None:
    """The table that a file's name gives. A pattern saved with a run does not hold for a file of other columns."""
    fitting = {
        table: patterns
        for table, patterns in options.files.items()
        if not options.is_saved(f"files.{table}")
        or not any(_table_of_columns(sheet.header) is not None for sheet in sheets)
        or any(_could_be(table, sheet.header) for sheet in sheets)
    }
    return _table_of_file(file.path, fitting)


def _gather_bills(catalog: Catalog) -> None:
    """Unnamed sheets are more bills, or other readings, or else no table."""
    unnamed = catalog.sheets.get(_UNNAMED, [])
    bills = catalog.sheets.get("bills", []) + [sheet for sheet in unnamed if has_indexes(sheet.header)]
    if not bills:
        return
    headers = [sheet.header.names for sheet in bills]
    for sheet in catalog.sheets.pop(_UNNAMED, []):
        if sheet.header.names in headers or holds_readings(sheet.header):
            catalog.sheets.setdefault("bills" if sheet.header.names in headers else _UNNAMED, []).append(sheet)
        else:
            catalog.beside_bills.append(sheet)


def _add_files(catalog: Catalog, files: list[File], options: ReadOptions) -> None:
    named = {_table_of_file(file.path, options.files) for file in files}
    has_main = not named.isdisjoint(_READINGS)
    unread_files, unread_sheets = [], []
    for file in files:
        try:
            found = _sheets(file, options)
        except InputError:
            if _table_of_file(file.path, options.files) or named.isdisjoint(MAIN_TABLES):
                raise
            found = []
        name, our_list = _named(file, found, options), any(is_suspect_list(sheet.header) for sheet in found)
        found = [sheet for sheet in found if not (our_list and sheet.title in _OUR_SHEETS)]
        assigned = _assign(found, name, options) if name or len(files) == 1 or not our_list else ()
        used = [(table, sheet) for table, sheet in assigned if table or (table == _UNNAMED and not has_main)]
        for table, sheet in used:
            catalog.sheets.setdefault(table or _UNNAMED, []).append(sheet)
        if used:
            unread_sheets += [sheet for sheet in found if all(sheet is not other for _, other in used)]
        else:
            unread_files.append(str(file.path))
    _gather_bills(catalog)
    unread_files += map(catalog.name_of, catalog.beside_bills)
    if catalog.sheets.keys() & set(_READINGS):
        unread_sheets += catalog.sheets.pop(_UNNAMED, [])
    headers = [sheet.header for sheets in catalog.sheets.values() for sheet in sheets]
    typed = [column for column in options.columns if not options.is_saved(f"columns.{column}")]
    absent = [options.columns[column] for column in typed if not any(header.mapped(column) for header in headers)]
    catalog.notes.name("columns that the options name, but no file has", (name for names in absent for name in names))
    catalog.notes.name("files not read, being no table by name", unread_files)
    catalog.notes.name("sheets not read, being no table by name", map(catalog.name_of, unread_sheets))


def open_catalog(source: Source, options: ReadOptions, opened: ExitStack) -> Catalog:
    if isinstance(source, pd.DataFrame):
        return Catalog("The DataFrame", {_UNNAMED: [frame_sheet(source, "The DataFrame", options)]})
    if isinstance(source, Mapping):
        for name in source.keys() - TABLE_NAMES.keys():
            raise InputError(f"There is no table called '{name}'. The tables are {', '.join(TABLE_NAMES)}.")
        sheets = {name: [frame_sheet(frame, f"The table {name}", options)] for name, frame in source.items()}
        return Catalog("The mapping of tables", sheets)
    catalog = Catalog(str(source))
    files = [file for packed in files_on_disk(Path(source).expanduser()) for file in unpack(packed, opened)]
    catalog.simulated = any(file.path.name == SIMULATED for file in files)
    others = [
        str(file.path) for file in files if not is_data(file.path) and not file.path.name.startswith(".meterhound")
    ]
    catalog.notes.name("files not read, being hidden or documents", others)
    _add_files(catalog, [file for file in files if is_data(file.path) and file.path.name != SIMULATED], options)
    return catalog
