"""One table of cells, whatever holds it."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import pyarrow as pa

from datamodules.tables.cells.headers import Header
from datamodules.tables.notes import Notes
from datamodules.tables.values.numbers import AMBIGUOUS
from datamodules.tables.values.units import folded
from datamodules.tables.values.words import encoded

BATCH_CELLS = 3_000_000
SAMPLE_ROWS = 200
Cells = dict[int, pa.Array]  # some rows of the columns at these places
Batches = Generator[Cells, None, None]


@dataclass(frozen=True)
class Sheet:
    header: Header
    batches: Callable[[Sequence[int]], Batches]
    sample: Callable[[int], list[str]]  # a column's first cells
    file: str = ""
    title: str = ""  # in a workbook
    above: Sequence[str] = ()  # the rows above the header
    comma_separated: bool = False
    standard: str = ""  # CER or NEM12, which have no header of their own
    notes: Notes = field(default_factory=Notes)  # filled as the batches are read

    def where(self, place: int) -> str:
        return f"{self.header.where}, column '{self.header.names[place]}'"

    def unit_above(self) -> str | None:
        """The unit in a title such as `All values in Wh`, but not in `Total: 5 MWh`."""
        units = set(re.findall(r"(?<![\w.,])(?<!\d )([kmg]?wh)\b(?!\W*\d)", folded(" \n".join(self.above))))
        return units.pop() if len(units) == 1 else None

    def whole(self, places: Sequence[int]) -> Cells:
        """All rows at once. Ids and dates repeat, so they are held as dictionaries."""
        batches = [
            {place: cells if pa.types.is_floating(cells.type) else encoded(cells) for place, cells in batch.items()}
            for batch in self.batches(places)
        ]
        if not batches:
            return {place: pa.array([], pa.string()) for place in places}
        return {place: pa.chunked_array([batch.pop(place) for batch in batches]).combine_chunks() for place in places}

    def report(self, used: Sequence[int], table: str, notes: Notes) -> list[str]:
        """Once the sheet is read, name what was not."""
        unused = set(range(len(self.header.names))).difference(used)
        names = [self.header.names[at] or f"number {at + 1}" for at in sorted(unused) if self._is_column(at)]
        notes.name(f"columns of the {table} not used", names)
        notes["rows above a header, passed over"] += len(self.above)
        notes.update(self.notes)
        return names

    def _is_column(self, place: int) -> bool:
        return bool(self.header.names[place]) or any(self.sample(place))


def sample_of(rows: Sequence[Sequence[str]], place: int) -> list[str]:
    return [row[place] if place < len(row) else "" for row in rows[:SAMPLE_ROWS]]


def cell_text(cell: Any) -> str:
    """A typed cell as text that can be read in only one way."""
    if isinstance(cell, float) and abs(cell) >= 1e15:  # digits are lost, which matters if this is an id
        return f"{cell:e}"
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell) + "0" * bool(AMBIGUOUS.match(str(cell)))
    if isinstance(cell, timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return "" if cell is None else str(cell)
