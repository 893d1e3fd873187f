"""Canonical files that read back as the tables they were written from."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from datamodules.errors import InputError
from datamodules.tables.catalog import SIMULATED
from datamodules.tables.model import Series, Tables
from datamodules.tables.spec import TableSpec

LARGEST_CSV = 1_000_000  # customers × times
_TIME_COLUMN = {"m": "timestamp", "D": "date", "M": "month"}


def _long(series: Series, spec: TableSpec, customers: slice) -> pd.DataFrame:
    values, ids = series.values[customers], series.ids[customers]
    written = ~np.isnan(values).all(axis=2)
    written[:, 0] |= ~written.any(axis=1)  # a customer with no readings still has a row
    rows, times = np.nonzero(written)
    unit = np.datetime_data(series.times.dtype)[0]
    stamps = series.times.astype("str" if unit == "M" else "datetime64[s]")
    table = pd.DataFrame({"customer_id": ids.take(rows), _TIME_COLUMN[unit]: stamps[times]})
    return table.assign(**dict(zip(spec.channels, values[rows, times].T, strict=True)))


def _wide(tables: Tables) -> pd.DataFrame:
    readings = pd.DataFrame(tables.series.values[..., 0], tables.series.ids, tables.series.times.astype("str"))
    table = pd.concat([tables.attributes(), readings], axis=1).rename_axis("customer_id").reset_index()
    return table.sort_values("file_row").drop(columns="file_row") if "file_row" in table else table


def write_tables(tables: Tables, spec: TableSpec, folder: Path) -> None:
    """Write CSV files, or Parquet where the series are large. No file is replaced."""
    series, frames = tables.series, dict(tables.side)
    large = series.values[..., 0].size > LARGEST_CSV
    paths = {name: folder / f"{name}.{'parquet' if large else 'csv'}" for name in (spec.name, *frames)}
    for taken in (found for name in paths for found in folder.glob(f"{name}.*")):
        raise InputError(f"{taken} exists already. Choose an empty folder.")
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose an empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if tables.simulated:
        (folder / SIMULATED).write_text("This data is simulated. While this file is here, every output says so.\n")
    if spec.keeps_bills:
        frames["bills"] = frames["bills"].astype({"estimated": np.int8})
    elif spec.row_per_customer:
        frames.pop("customers", None)
        frames[spec.name] = _wide(tables)
    elif not large:
        frames[spec.name] = _long(series, spec, slice(None))
    else:
        size = max(1, LARGEST_CSV // len(series.times))
        schema = pa.Schema.from_pandas(_long(series, spec, slice(1)), preserve_index=False)
        with pq.ParquetWriter(paths[spec.name], schema) as writer:
            for first in range(0, len(series.ids), size):
                writer.write_table(pa.Table.from_pandas(_long(series, spec, slice(first, first + size)), schema))
    for name, frame in frames.items():
        if large:
            frame.to_parquet(paths[name], index=False)
        else:
            frame.to_csv(paths[name], index=False)
