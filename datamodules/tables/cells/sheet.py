"""One table of cells, whatever holds it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from datamodules.tables.cells.headers import HEADER_ROWS, Header
from datamodules.tables.files.listing import File
from datamodules.tables.options import ReadOptions
from datamodules.tables.values.numbers import decimal_mark
from datamodules.tables.values.words import encoded

BATCH_CELLS = 3_000_000
Cells = dict[int, pa.Array]  # some rows of the columns at these places


@dataclass(frozen=True)
class Sheet:
    header: Header
    batches: Callable[[Sequence[int]], Iterator[Cells]]
    decimal: str | None = None  # the decimal mark, where it is known
    title: str = ""  # in a workbook
    standard: str = ""  # CER or NEM12, which have no header of their own

    def where(self, place: int) -> str:
        return f"{self.header.where}, column '{self.header.names[place]}'"

    def whole(self, places: Sequence[int]) -> Cells:
        """All rows at once. Ids and dates repeat, so they are held as dictionaries."""
        batches = [
            {place: cells if pa.types.is_floating(cells.type) else encoded(cells) for place, cells in batch.items()}
            for batch in self.batches(places)
        ]
        if not batches:
            return {place: pa.array([], pa.string()) for place in places}
        return {place: pa.chunked_array([batch.pop(place) for batch in batches]).combine_chunks() for place in places}


def sample_decimal(rows: Sequence[Sequence[str]], options: ReadOptions) -> str | None:
    cells = (cell for row in rows[: 4 * HEADER_ROWS] for cell in row)
    return options.choose("decimal", decimal_mark(set(islice(cells, 5000))))


def cells_of(rows: Sequence[Sequence[str]], places: Sequence[int]) -> Cells:
    return {place: pa.array([row[place] or None for row in rows], pa.string()) for place in places}


def parquet_sheet(file: File, options: ReadOptions) -> Sheet:
    with file.open() as stream:
        schema = pq.read_schema(stream)

    def batches(places: Sequence[int]) -> Iterator[Cells]:
        names = {place: schema.names[place] for place in places}
        with file.open() as stream:
            parquet = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            for batch in parquet.iter_batches(BATCH_CELLS // len(names), columns=list(names.values())):
                yield {place: batch.column(name) for place, name in names.items()}

    names = ["" if pa.types.is_nested(column.type) else column.name for column in schema]  # lists are not cells
    return Sheet(Header(names, options, file.where), batches, options.decimal)


def frame_sheet(frame: pd.DataFrame, name: str, options: ReadOptions) -> Sheet:
    indexed = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(indexed) if indexed else frame

    def arrow(column: pd.Series) -> pa.Array:
        mixed = column.dtype == object or isinstance(column.dtype, pd.PeriodDtype)
        cells = pa.array(column.astype("str") if mixed else column)
        return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells

    def batches(places: Sequence[int]) -> Iterator[Cells]:
        rows = BATCH_CELLS // len(places)
        for start in range(0, len(frame), rows):
            yield {place: arrow(frame.iloc[start : start + rows, place]) for place in places}

    return Sheet(Header([str(column) for column in frame.columns], options, name), batches, options.decimal)
