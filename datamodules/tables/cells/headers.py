"""Which column is which."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from datamodules.errors import InputError
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.values.dates import clock_minutes, looks_like_date
from datamodules.tables.vocabulary import HEADERS, plain

HEADER_ROWS = 50  # how far down a header is looked for
KWH_PER_UNIT = {"kwh": 1.0, "wh": 1e-3, "mwh": 1e3, "kw": 1.0, "w": 1e-3}

_UNIT = re.compile(r"(?<![a-z])((?:[km][· ]?)?w[·. ]?h|k ?w|w)(?![a-z])")
_BRACKETS = re.compile(r"[(\[【].*?[)\]】]")


def unit_of(name: str) -> str | None:
    """The unit of energy or power that a header states."""
    found = _UNIT.search(unicodedata.normalize("NFKC", name).casefold())
    return plain(found[1]) if found else None


@lru_cache(maxsize=4096)
def forms_of(name: str) -> tuple[str, ...]:
    """A header as it stands, without its unit, and without anything in brackets."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return plain(name), plain(_UNIT.sub("", name)), plain(_BRACKETS.sub("", name))


_KNOWN = frozenset(spelling for spellings in HEADERS.values() for spelling in spellings)


class Header:
    """A row of column names, and the places of the columns that we know."""

    def __init__(self, names: Sequence[str], options: ReadOptions, where: str = "") -> None:
        self.names, self.where = [" ".join(name.split()) for name in names], where
        self._options = options
        self._places: dict[str, list[int]] = {}
        mapped = {plain(name) for theirs in options.columns.values() for name in theirs}
        for place, name in enumerate(self.names):
            forms = forms_of(name)
            key = f"={forms[0]}" if forms[0] in mapped else next((form for form in forms if form in _KNOWN), "")
            self._places.setdefault(key, []).append(place)

    def _matches(self, column: str) -> list[int]:
        keys = (*(f"={plain(name)}" for name in self._options.columns.get(column, ())), *HEADERS[column])
        return next((self._places[key] for key in keys if key in self._places), [])

    def __contains__(self, column: str) -> bool:
        return bool(self._matches(column))

    def find(self, *columns: str) -> int | None:
        """The place of the first of these columns that is present."""
        for column in columns:
            if len(places := self._matches(column)) > 1:
                both = " and ".join(f"'{self.names[place]}'" for place in places[:2])
                raise InputError(
                    f"{self.where}: both {both} could be {column}. "
                    f"Rename one, or set {option(f'columns.{column}=NAME')}."
                )
            if places:
                return places[0]
        return None

    def require(self, *columns: str) -> int:
        if (place := self.find(*columns)) is None:
            raise self.lacks(columns[0])
        return place

    def lacks(self, column: str) -> InputError:
        shown = ", ".join(repr(name[:30]) for name in self.names[:8]) + (", ..." if len(self.names) > 8 else "")
        return InputError(
            f"{self.where}: no {column} column among {shown}. Name yours with {option(f'columns.{column}=NAME')}."
        )

    def dates(self) -> list[int]:
        """The columns that are headed by a day or a month."""
        return [place for place, name in enumerate(self.names) if looks_like_date(name)]

    def clocks(self) -> dict[int, int]:
        """The columns that are headed by a time of day, with its minute."""
        return {place: minute for place, name in enumerate(self.names) if (minute := clock_minutes(name)) is not None}

    def likeness(self) -> int:
        """How much this row looks like a header."""
        known = len(self._places.keys() - {""})
        keyed = "customer_id" in self or "area_id" in self
        return 2 * known + (2 + min(len(self.dates()), 2) if keyed else 0)


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, list[str], int]:
    """How likely the best header is, its names, and the row at which the data starts."""
    scores = [(Header(row, options).likeness(), sum(map(bool, row))) for row in rows[:HEADER_ROWS]]
    if not scores:
        return 0, [], 0
    at = scores.index(max(scores))
    names, below = list(rows[at]), rows[at + 1] if at + 1 < len(rows) else []
    if any(unit_of(cell) and len(plain(cell)) <= 3 for cell in below) and not re.search(r"\d", "".join(below)):
        for place, cell in enumerate(below[: len(names)]):
            names[place] += f" ({cell})" if unit_of(cell) else ""
        at += 1
    return max(scores)[0], names, at + 1
