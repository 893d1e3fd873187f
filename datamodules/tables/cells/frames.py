"""Tables whose columns have types: Parquet files and DataFrames."""

from collections.abc import Sequence
from functools import cache

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from datamodules.tables.cells.headers import Header
from datamodules.tables.cells.sheet import BATCH_CELLS, SAMPLE_ROWS, Batches, Sheet, cell_text
from datamodules.tables.files.listing import File
from datamodules.tables.options import ReadOptions


def parquet_sheet(file: File, options: ReadOptions) -> Sheet:
    def batches(places: Sequence[int], rows: int | None = None) -> Batches:
        names = {place: schema.names[place] for place in places}
        with file.open() as stream:
            parquet = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            for batch in parquet.iter_batches(rows or BATCH_CELLS // len(names), columns=list(names.values())):
                yield {place: batch.column(name) for place, name in names.items()}

    @cache
    def sample(place: int) -> list[str]:
        cells = next(batches([place], SAMPLE_ROWS), None) if names[place] else None
        return list(map(cell_text, cells[place].to_pylist())) if cells else []

    with file.open() as stream:
        schema = pq.read_schema(stream)
    names = ["" if pa.types.is_nested(column.type) else column.name for column in schema]  # lists are not cells
    return Sheet(Header(names, options, file.where), batches, sample, file.where)


def _arrow(column: pd.Series) -> pa.Array:
    column = column.infer_objects()
    if column.dtype == object or isinstance(column.dtype, pd.PeriodDtype) or column.dtype.kind == "m":
        column = column.astype(object).map(cell_text, na_action="ignore").astype("str")
    cells = pa.array(column)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def frame_sheet(frame: pd.DataFrame, name: str, options: ReadOptions) -> Sheet:
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
        frame = frame.rename_axis("index")
    indexed = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(indexed) if indexed else frame

    def batches(places: Sequence[int]) -> Batches:
        rows = BATCH_CELLS // len(places)
        for start in range(0, len(frame), rows):
            yield {place: _arrow(frame.iloc[start : start + rows, place]) for place in places}

    @cache
    def sample(place: int) -> list[str]:
        return list(map(cell_text, _arrow(frame.iloc[:SAMPLE_ROWS, place]).to_pylist()))

    return Sheet(Header([str(column) for column in frame.columns], options, name), batches, sample, name)
