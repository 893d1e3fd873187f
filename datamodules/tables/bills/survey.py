"""Everything about a source of bills but their table: the calendar, customers, side tables, and the rows on disk."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.bills.assemble import NO_DAY, BillSchema
from datamodules.tables.bills.dates import bill_days
from datamodules.tables.bills.monthly import months_between
from datamodules.tables.bills.scan import BillScan
from datamodules.tables.catalog import Catalog, Source, open_catalog
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.bills import MONTH
from datamodules.tables.series.dials import are_cumulative
from datamodules.tables.series.rows import Chunk, Stored, keep, read_ahead, stored_rows
from datamodules.tables.side.joining import join_tables
from datamodules.tables.side.records import read_side_tables
from datamodules.tables.spec import BILLS_TABLE
from datamodules.tables.survey import reading_bar, with_unread

SHORTEST_BILL = 20  # days, as the usual wait; readings that come more often feed the other tasks


@dataclass(frozen=True)
class BillSurvey:
    schema: BillSchema
    columns: dict[str, list[str]]  # from our names to the files'
    meters: pd.DataFrame  # customer_id, sorted, and the scan's code (-1: no bills)
    side: dict[str, pd.DataFrame]
    notes: Notes
    simulated: bool
    count: int
    possible_labels: list[tuple[str, str]]  # files and columns that hold only 0 and 1
    spool: IO[bytes]
    stored: Stored
    ends: np.ndarray  # by the scan's dates
    starts: np.ndarray

    @property
    def cells_each(self) -> int:
        """A customer's size in memory, in the cells of a series."""
        return len(self.schema.months) + 6 * self.count // len(self.meters)

    def rows(self) -> Iterator[Chunk]:
        """The bills in the files' order, with `meter` a row of `meters`, and their dates in days."""
        return read_ahead(self._placed())

    def _placed(self) -> Iterator[Chunk]:
        codes = self.meters["code"].to_numpy()
        row_of = np.zeros(codes.max() + 1, np.int32)
        row_of[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
        ends, starts = (np.where(np.isnat(days), NO_DAY, days.astype(np.int64)) for days in (self.ends, self.starts))
        for sheet, rows in stored_rows(self.spool, self.stored):
            rows["meter"], rows["date"] = row_of.take(rows["meter"]), ends.take(rows["date"])
            rows["start_date"] = starts.take(rows["start_date"])
            yield sheet, keep(rows, rows["date"] != NO_DAY)


def _usual_days(sample: pd.DataFrame, ends: np.ndarray, options: ReadOptions, where: str) -> int:
    """The median wait between a meter's bills. Refuses readings that are no bills."""
    bills = sample.assign(day=ends[sample["date"]].astype("datetime64[s]")).dropna(subset="day").sort_values("day")
    meters = bills.groupby(["meter", "serial"])
    waits = meters["day"].diff().dt.days
    usual = waits[waits > 0].median()
    if usual < SHORTEST_BILL:
        raise InputError(
            f"{where} has a reading every {usual:g} days, and so holds no bills. "
            "`meterhound check` lists the models that this data can feed."
        )
    readings = meters.ngroup().to_numpy(), bills["day"].to_numpy().astype(np.int64), bills["kwh"].to_numpy()
    if options.cumulative is None and are_cumulative(*readings, least=10):
        raise InputError(
            f"{where}: the values almost never fall, like a meter's cumulative register. If they are one, "
            f"set {option('cumulative=true')}; otherwise false."
        )
    return round(MONTH if np.isnan(usual) else usual)


def _columns_of_flags(catalog: Catalog) -> Iterator[tuple[str, str]]:
    for sheet in (*catalog.sheets.get("customers", ()), *catalog.beside_bills):
        for place, name in enumerate(sheet.header.names):
            if {text.removesuffix(".0") for text in sheet.sample(place)} - {""} == {"0", "1"}:
                yield catalog.name_of(sheet), name


def survey_bills(source: Source, options: ReadOptions, spool: IO[bytes], progress: bool = False) -> BillSurvey:
    with reading_bar(progress) as bar, ExitStack() as opened:
        catalog = open_catalog(source, options, opened)
        sheets, notes = catalog.sheets[catalog.main(BILLS_TABLE)], catalog.notes
        side, scan = read_side_tables(catalog.sheets, options, False, notes), BillScan(spool, options, notes)
        for sheet in sheets:
            scan.read(sheet, bar.update)
        possible_labels = list(_columns_of_flags(catalog))
    where = sheets[0].header.where if len(sheets) == 1 else catalog.where
    if not scan.billed.any():
        raise InputError(f"{where} holds no bills.")
    sample = pd.concat(scan.sample, ignore_index=True)
    ends, starts = bill_days(scan, sample)
    closing = ends[(scan.closings > 0) & ~np.isnat(ends)]
    if not len(closing):
        raise InputError(f"{where} holds no bills from first_day on.")
    usual = _usual_days(sample, ends, options, where)
    words = {name: book.cleaned for name, book in sorted(scan.words.items())}
    schema = BillSchema(where, options, months_between(closing.min() - usual, closing.max()), usual, words)

    ids = pd.Series(scan.customers.cleaned, dtype="str")
    del scan.customers, scan.serials  # a fleet's ids as Python objects are the largest thing in memory
    meters = pd.DataFrame({"customer_id": ids, "code": np.arange(len(ids))})[scan.billed]
    join_tables(side, scan.attributes, meters["customer_id"], notes)
    meters = with_unread(meters, side, notes)
    return BillSurvey(
        schema=schema,
        columns={role: list(names) for role, names in scan.columns.items()},
        meters=meters.sort_values("customer_id", kind="stable", ignore_index=True),
        side=side,
        notes=notes,
        simulated=catalog.simulated,
        possible_labels=possible_labels,
        count=int(scan.closings.sum()),
        spool=spool,
        stored=scan.stored,
        ends=ends,
        starts=starts,
    )
