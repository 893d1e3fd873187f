"""A fleet in parts that each fit in memory."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from datamodules.tables.bills.assemble import BillSchema, assemble_bills
from datamodules.tables.bills.survey import BillSurvey, survey_bills
from datamodules.tables.cache import load_frame, save_frames
from datamodules.tables.catalog import Source
from datamodules.tables.model import Tables
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.assemble import MAX_VALUES, Totals, assemble, size_of
from datamodules.tables.series.grid import Schema
from datamodules.tables.series.resample import task_times
from datamodules.tables.series.rows import Stored, store_rows, stored_rows
from datamodules.tables.side.joining import places_in
from datamodules.tables.spec import TableSpec
from datamodules.tables.survey import Survey, survey

PARTITION_CELLS = 5_000_000
MIN_CUSTOMERS = 2_000


@dataclass(frozen=True)
class Partition:
    """Some whole areas of a fleet, on disk. The notes of all partitions add up to those of the fleet."""

    folder: Path
    stored: Stored  # its rows, in the file that all partitions share
    customers: int
    spec: TableSpec
    schema: Schema | BillSchema
    side: tuple[str, ...]
    notes: dict[str, int]
    simulated: bool

    def load(self) -> Tables:
        totals, meters = Totals(Notes(self.notes)), load_frame(self.folder, "meters")
        side = {name: load_frame(self.folder, name) for name in self.side}
        with (self.folder.parent / "rows").open("rb") as file:
            rows = partial(stored_rows, file, self.stored)
            if isinstance(self.schema, BillSchema):
                series, side["bills"] = assemble_bills(rows, meters["customer_id"], self.schema, totals.notes)
            else:
                series = assemble(rows, meters, self.schema, self.spec, totals)
        return Tables(series, side, totals.counts, self.simulated)


def _sizes(found: Survey | BillSurvey, spec: TableSpec) -> tuple[int, int]:
    """The cells that one customer takes, and the most values that one array would hold for the whole fleet."""
    if isinstance(found, BillSurvey):
        return found.cells_each, found.cells_each * len(found.meters)
    schema = found.schema
    cells = len(task_times(schema.axis, spec)) * len(spec.channels)
    # Finer readings are held whole before they are summed.
    return max(cells, schema.width * len(schema.channels) // 4), size_of(len(found.meters), schema, spec)


def _assign(found: Survey | BillSurvey, spec: TableSpec) -> dict[str, tuple[pd.Series, np.ndarray]]:
    """The customers and the areas, each with their partitions. Customers with no area fill up the last ones."""
    ids, (cells, values) = found.meters["customer_id"].drop_duplicates(), _sizes(found, spec)
    customers = found.side.get("customers", pd.DataFrame())
    area, areas = np.full(len(ids), -1), pd.Index([], dtype="str")
    if "area_id" in customers:
        codes, areas = pd.factorize(customers["area_id"], sort=True)
        area = np.append(codes, -1)[places_in(ids, customers["customer_id"])]
    group = np.where(area >= 0, area, len(areas) + np.cumsum(area < 0) - 1)
    size = max(MIN_CUSTOMERS, PARTITION_CELLS // cells)
    sizes, count = np.bincount(group), max(1, min(round(len(ids) / size), len(ids) // MIN_CUSTOMERS))
    count = max(count, 1 + 4 * values // MAX_VALUES)
    _, part = np.unique((np.cumsum(sizes) - sizes) * count // len(ids), return_inverse=True)
    part = part.astype(np.min_scalar_type(count))  # small integers sort fastest
    return {"customer_id": (ids, part[group]), "area_id": (pd.Series(areas), part[: len(areas)])}


def _members(parts: np.ndarray, count: int) -> list[np.ndarray]:
    """For each partition, the places that belong to it, in their order."""
    order = np.argsort(parts, kind="stable")
    return np.split(order, np.cumsum(np.bincount(parts, minlength=count))[:-1])


def deal_rows(found: Survey | BillSurvey, parts: np.ndarray, file: IO[bytes], progress: bool) -> list[Stored]:
    """Write the rows of each partition, given that of each meter. Returns each partition's offsets in `file`."""
    offsets: list[Stored] = [[] for _ in range(int(parts.max()) + 1)]
    within = pd.Series(parts).groupby(parts).cumcount().to_numpy(np.int32)
    for sheet, rows in tqdm(found.rows(), "Splitting", leave=False, delay=1, disable=not progress, unit=" blocks"):
        groups = _members(parts.take(rows["meter"]), len(offsets))
        rows["meter"] = within.take(rows["meter"])
        for own, members in zip(offsets, groups, strict=True):
            if len(members):
                own.append((sheet, store_rows(file, rows.take(members))))
    return offsets


def _split(found: Survey | BillSurvey, spec: TableSpec, scratch: Path, progress: bool) -> list[Partition]:
    assigned = _assign(found, spec)
    sizes = np.bincount(assigned["customer_id"][1])
    count, home = len(sizes), Path(mkdtemp(prefix="fleet-", dir=scratch)).resolve()
    folders = [home / str(part) for part in range(count)]
    for folder in folders:
        folder.mkdir()

    def parts_of(table: pd.DataFrame) -> np.ndarray:
        keys, parts = assigned[table.columns[0]]
        return np.pad(parts, (0, 1))[places_in(table.iloc[:, 0], keys)]  # rows of unknown ids go to the first

    for name, table in {**found.side, "meters": found.meters}.items():
        for folder, members in zip(folders, _members(parts_of(table), count), strict=True):
            save_frames({name: table.iloc[members]}, folder)
    with (home / "rows").open("wb", buffering=0) as file:
        offsets = deal_rows(found, parts_of(found.meters), file, progress)
    notes = [found.notes, *[Notes()] * (count - 1)]
    return [
        Partition(folder, own, int(size), spec, found.schema, tuple(found.side), dict(+noted), found.simulated)
        for folder, own, size, noted in zip(folders, offsets, sizes, notes, strict=True)
    ]


def partitions(
    source: Source, spec: TableSpec, options: ReadOptions, scratch: Path, progress: bool = False
) -> list[Partition]:
    """Split a source into files under `scratch`, which the caller removes when it is done."""
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(buffering=0, dir=scratch) as spool:
        found = (
            survey_bills(source, options, spool, progress)
            if spec.keeps_bills
            else survey(source, spec, options, spool, progress)
        )
        parts = _split(found, spec, scratch, progress)
    pa.default_memory_pool().release_unused()
    return parts
