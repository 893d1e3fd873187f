"""Which row is the header, and which column is which."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from datamodules.errors import InputError
from datamodules.tables.notes import listed
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.values.dates import clock_minutes, looks_like_date
from datamodules.tables.values.numbers import is_number
from datamodules.tables.values.units import UNIT, folded, mentions_other_unit, unit_in
from datamodules.tables.vocabulary import HEADERS, plain

HEADER_ROWS = 50  # how far down a header is looked for

_BRACKETS = re.compile(r"[(\[【].*?[)\]】]")
_KNOWN = frozenset(spelling for spellings in HEADERS.values() for spelling in spellings)
_NUMBERED = re.compile(r"(\D*)(\d{1,3})(\D*)")
_ROW_NUMBER = re.compile(r"|unnamed: \d+|__index_level_\d+__", re.IGNORECASE)


@lru_cache(maxsize=4096)
def forms_of(name: str) -> tuple[str, ...]:
    """A header as it stands, without its unit, and without anything in brackets."""
    name = folded(name)
    forms = plain(name), plain(UNIT.sub("", name)), plain(_BRACKETS.sub("", name))
    return forms[:2] if mentions_other_unit(name) and forms[2] in HEADERS["kwh"] else forms


def without_unit(name: str) -> str:
    return UNIT.sub("", _BRACKETS.sub("", folded(name))).strip(" _") if unit_in(name) else name


class Header:
    """A row of column names, and the places of the columns that we know."""

    def __init__(self, names: Sequence[str], options: ReadOptions, where: str = "", absent: bool = False) -> None:
        self.names, self.where = [" ".join(name.split()) for name in names], where
        self.absent = absent  # the file has none, and the names are the columns' numbers
        self._mapped = {column: self._places_of(column, options) for column in options.columns}
        taken = {place for groups in self._mapped.values() for places in groups for place in places}
        self._known: defaultdict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(self.names):
            if place not in taken and (form := next((form for form in forms_of(name) if form in _KNOWN), None)):
                self._known[form].append(place)
        self.ignored = set(self.mapped("ignore"))

    def _places_of(self, column: str, options: ReadOptions) -> list[list[int]]:
        """For each name that the user gave, the columns that bear it, or else the column of that number."""
        groups = []
        for name in options.columns[column]:
            places = [place for place, theirs in enumerate(self.names) if forms_of(theirs)[0] == plain(name)]
            if not places and name.isdecimal() and 0 < int(name) <= len(self.names):
                stale = options.is_saved(f"columns.{column}") and not self.is_unnamed(int(name) - 1)
                places = [] if stale else [int(name) - 1]
            groups.append(places)
        return list(filter(None, groups))

    def mapped(self, column: str) -> list[int]:
        """All the columns that the user gave for this one of ours."""
        return [place for places in self._mapped.get(column, ()) for place in places]

    def is_unnamed(self, place: int) -> bool:
        return bool(_ROW_NUMBER.fullmatch(self.names[place]))

    def _matches(self, column: str) -> list[int]:
        known = (self._known[spelling] for spelling in HEADERS[column] if spelling in self._known)
        return next(iter(self._mapped.get(column) or known), [])

    def __contains__(self, column: str) -> bool:
        return bool(self._matches(column))

    def find(self, *columns: str) -> int | None:
        """The place of the first of these columns that is present."""
        for column in columns:
            if len(places := self._matches(column)) > 1:
                both = " and ".join(f"'{self.names[place]}'" for place in places[:2])
                raise InputError(
                    f"{self.where}: both {both} could be {column}. Give the right one by its number, "
                    f"such as {option(f'columns.{column}={places[0] + 1}')}."
                )
            if places:
                return places[0]
        return None

    def require(self, *columns: str) -> int:
        if (place := self.find(*columns)) is None:
            raise self.lacks(columns[0])
        return place

    def lacks(self, column: str, otherwise: str = "") -> InputError:
        if self.absent:
            return InputError(
                f"{self.where} has no header row. Give its {len(self.names)} columns by number, from 1: "
                f"{option(f'columns.{column}=NUMBER')}, and likewise the others that it needs."
            )
        return InputError(
            f"{self.where}: no {column} column among {listed(self.names)}. "
            f"Name yours with {option(f'columns.{column}=NAME')}.{otherwise}"
        )

    @cached_property
    def _usable(self) -> dict[int, str]:
        return {} if self.absent else {at: name for at, name in enumerate(self.names) if at not in self.ignored}

    @cached_property
    def dates(self) -> list[int]:
        """The columns that are headed by a day or a month."""
        return [place for place, name in self._usable.items() if looks_like_date(without_unit(name))]

    @cached_property
    def clocks(self) -> dict[int, int]:
        """The columns that are headed by a time of day, with its minute."""
        minutes = {place: clock_minutes(without_unit(name)) for place, name in self._usable.items()}
        return {place: minute for place, minute in minutes.items() if minute is not None}

    @cached_property
    def numbered(self) -> dict[int, int]:
        """The columns that number a day's intervals, such as H1 to H24, with their numbers."""
        runs: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        for place, name in self._usable.items():
            if found := _NUMBERED.fullmatch(name):
                runs[found[1], found[3]][place] = int(found[2])
        whole = [
            run
            for run in runs.values()
            if len(run) in (24, 25, 48, 50, 96, 100) and max(run.values()) <= len(run) == len(set(run.values()))
        ]
        return whole[0] if whole else {}

    def likeness(self) -> int:
        """How much this row looks like a header."""
        known = len(self._known) + sum(map(bool, self._mapped.values())) * any(map(str.isalpha, "".join(self.names)))
        keyed = "customer_id" in self or "area_id" in self
        return 2 * known + 2 * keyed + (min(len(self.dates), 2) if keyed or len(self.dates) > 2 else 0)


class FoundHeader(NamedTuple):
    names: list[str]
    start: int  # the row at which the data starts
    absent: bool
    titles: list[str]  # the rows above it
    fit: tuple[int, ...]  # higher for the likelier of two ways to split a file's lines


def _is_data(row: Sequence[str]) -> bool:
    """A date beside a number. A header may hold either, but not both."""
    dated = [looks_like_date(cell) for cell in row[:30]]
    return 0 < sum(dated) < 5 and any(is_number(cell) and not date for cell, date in zip(row, dated, strict=False))


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> FoundHeader:
    rows = rows[: HEADER_ROWS + 2]
    filled, data = [sum(map(bool, row)) for row in rows], [_is_data(row) for row in rows]
    saved = options.model_copy(update={"columns": {}}) if _by_number(options) else options
    scores, widest_data = {}, 0
    for at, row in enumerate(rows[:HEADER_ROWS]):
        if data[at]:
            widest_data = max(widest_data, filled[at])
        elif filled[at] > widest_data:  # a row below the data is a total, or a part of the data
            scores[at] = Header(row, saved).likeness(), filled[at]
    at = max(scores, key=scores.__getitem__, default=0)
    likeness, width = scores.get(at, (0, 0))
    if widest_data and (width < 2 or (not likeness and width <= widest_data / 2)):
        start = next(at for at in range(len(rows)) if data[at] and filled[at] > widest_data / 2)
        names = [str(place + 1) for place in range(max(map(len, rows[start:])))]
        return FoundHeader(names, start, True, _titles(rows[:start]), (0, sum(data), len(names)))
    names, below = list(rows[at]) if scores else [], rows[at + 1] if at + 1 < len(rows) else []
    units = any(unit_in(cell) and len(plain(cell)) <= 3 for cell in below) and not re.search(r"\d", "".join(below))
    for place, cell in enumerate(below[: len(names)] if units else ()):
        names[place] += f" ({cell})" if unit_in(cell) or mentions_other_unit(cell) else ""
    return FoundHeader(names, at + 1 + units, False, _titles(rows[:at]), (likeness, sum(data), width))


def _by_number(options: ReadOptions) -> bool:
    """Columns that are given by number fit any row, so they say nothing about which is the header."""
    return any(name.isdecimal() for names in options.columns.values() for name in names)


def _titles(rows: Sequence[Sequence[str]]) -> list[str]:
    return [" ".join(filter(None, row)) for row in rows if any(row)]
