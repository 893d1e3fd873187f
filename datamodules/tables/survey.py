"""Everything about a source but its series: the time axis, the meters, the side tables, and the rows on disk."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd
from tqdm import tqdm

from datamodules.errors import InputError
from datamodules.tables.catalog import Source, open_catalog
from datamodules.tables.notes import Notes, listed
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.axis import Placement, make_axis, sampled
from datamodules.tables.series.bills import BILL_DAYS
from datamodules.tables.series.dials import are_cumulative
from datamodules.tables.series.grid import Schema
from datamodules.tables.series.keys import JOINT
from datamodules.tables.series.layouts import CHANNELS, MULTIPLIER
from datamodules.tables.series.resample import unmet_need
from datamodules.tables.series.rows import (
    VERSION,
    Chunk,
    Stored,
    channels_of,
    keep,
    make_rows,
    read_ahead,
    store_rows,
    stored_rows,
)
from datamodules.tables.series.scan import Scan
from datamodules.tables.series.stamps import read_beside, read_stamps
from datamodules.tables.side.joining import among, join_tables
from datamodules.tables.side.records import read_side_tables
from datamodules.tables.spec import TableSpec
from datamodules.tables.values.moments import Moments

UNREAD_CUSTOMERS = "customers in the customers table who have no readings"


@dataclass(frozen=True)
class Survey:
    schema: Schema
    table: str  # of readings, that was read
    tables: tuple[str, ...]  # of readings, that the source has
    layout: str
    columns: dict[str, list[str]]  # from our names to the files'
    meters: pd.DataFrame  # customer_id, export and the scan's code (-1: no readings), sorted
    side: dict[str, pd.DataFrame]
    notes: Notes
    simulated: bool
    spool: IO[bytes]
    stored: Stored
    placement: Placement
    ranks: np.ndarray | None  # of the scan's versions, from 1 for the oldest

    def rows(self) -> Iterator[Chunk]:
        """The readings in the files' order, with `meter` a row of `meters` and `time` a column of the axis."""
        return read_ahead(self._placed())

    def _placed(self) -> Iterator[Chunk]:
        codes, placement = self.meters["code"].to_numpy(), self.placement
        row_of = np.full(codes.max() + 2, -1, np.int32)
        row_of[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
        fields = (*self.schema.channels, *[VERSION] * (self.ranks is not None))
        for sheet, rows in stored_rows(self.spool, self.stored):
            if self.ranks is not None and VERSION in channels_of(rows):
                rows[VERSION] = self.ranks[rows[VERSION].astype(int)]
            if channels_of(rows) != fields:
                given = {VERSION: np.array(0), **{name: rows[name] for name in channels_of(rows)}}
                if placement.days is not None:
                    given[BILL_DAYS] = placement.days[rows["time"]]
                channels = {name: given.get(name, np.array(np.nan)) for name in fields}
                rows = make_rows(rows["meter"], rows["time"], channels, self.schema.dtype)
            meter, time = row_of.take(rows["meter"], mode="clip"), placement.column.take(rows["time"])
            rows["meter"], rows["time"] = meter, time
            yield sheet, keep(rows, (meter >= 0) & (time >= 0))


def _meters(scan: Scan, where: str) -> pd.DataFrame:
    keys = pd.Series(scan.meters.cleaned, dtype="str")
    del scan.meters  # a fleet's ids as Python objects are the largest thing in memory
    ids = keys.str.replace(f"(?s){JOINT}.*", "", regex=True)
    meters = pd.DataFrame({"customer_id": ids, "export": scan.exports[: len(keys)], "code": np.arange(len(keys))})
    meters = meters[scan.listed[: len(keys)]]
    if meters["export"].all():
        raise InputError(f"{where} has no channel of energy used. Name one with {option('values.use=NAME')}.")
    return meters


def _ranks(scan: Scan, moments: Moments, where: str) -> np.ndarray | None:
    """A version is a number, or the time of an update."""
    texts = scan.versions.cleaned
    if not any(texts):
        return np.zeros(len(texts)) if texts else None
    order = pd.to_numeric(pd.Series(texts), errors="coerce")
    if (order.isna() & pd.Series(texts).str.contains(r"\d")).any() or order.max() > 1e9:
        order = pd.Series(read_beside(texts, scan, moments, f"{where}, column {listed(scan.columns[VERSION])}"))
    return order.rank(method="dense").fillna(0).to_numpy()


def _holds_registers(scan: Scan, moments: Moments, where: str) -> bool:
    """Registers read as energy, or energy read as registers, would be wrong without any other sign."""
    meter, stamp, value = sampled(scan, moments)
    least = 10 if scan.options.cumulative is None else 2  # an option saved for other files gives way sooner
    shown = are_cumulative(meter, moments.local[stamp].astype(np.int64), value, least)
    if scan.options.cumulative is not None:
        return bool(scan.options.choose("cumulative", shown))
    if shown is False and scan.cumulative:
        raise InputError(
            f"{where}: the headers are those of cumulative registers, but the values often fall. If they are "
            f"each period's energy, set {option('cumulative=false')}; otherwise true."
        )
    if shown and not scan.cumulative:
        raise InputError(
            f"{where}: the values almost never fall, like a meter's cumulative register. If they are one, "
            f"set {option('cumulative=true')}; otherwise false."
        )
    return scan.cumulative


def _keep_nearest(scan: Scan, placement: Placement, width: int) -> None:
    """Of a register's readings around one boundary, such as a month's end, the closest stands for it."""
    column, distance = placement.column, np.asarray(placement.distance, np.int32)
    closest = np.full((len(scan.meters.cleaned), width + 1), np.iinfo(np.int32).max, np.int32)
    for _, rows in stored_rows(scan.spool, scan.stored):
        np.minimum.at(closest, (rows["meter"], column[rows["time"]]), distance[rows["time"]])
    stored, scan.stored = scan.stored, []
    for sheet, rows in stored_rows(scan.spool, stored):
        nearest = closest[rows["meter"], column[rows["time"]]] == distance[rows["time"]]
        scan.notes["register readings beside one nearer to the period's end, not needed"] += int((~nearest).sum())
        scan.stored.append((sheet, store_rows(scan.spool, keep(rows, nearest))))


def with_unread(meters: pd.DataFrame, side: dict[str, pd.DataFrame], notes: Notes, **columns: bool) -> pd.DataFrame:
    """With a row, of code -1, for each customer in the customers table who has no readings."""
    if "customers" not in side:
        return meters
    customers = side["customers"][["customer_id"]]
    unread = customers[~among(customers["customer_id"], meters["customer_id"])]
    notes[UNREAD_CUSTOMERS] += len(unread)
    return pd.concat([meters, unread.assign(**columns, code=-1)])


def reading_bar(progress: bool) -> tqdm:
    return tqdm(desc="Reading", unit=" rows", unit_scale=True, leave=False, delay=1, disable=not progress)


def survey(
    source: Source, spec: TableSpec | None, options: ReadOptions, spool: IO[bytes], progress: bool = False
) -> Survey:
    """Without a spec, the finest table of readings is read."""
    with reading_bar(progress) as bar, ExitStack() as opened:
        catalog = open_catalog(source, options, opened)
        table, notes = catalog.main(spec), catalog.notes
        side = read_side_tables(catalog.sheets, options, bool(spec and spec.period == "W"), notes)
        scan = Scan(spool, options, notes, precise=bool(spec and spec.dtype == np.float64))
        for sheet in (sheets := catalog.sheets[table]):
            scan.read(sheet, bar.update)
    notes.name(
        "other tables of readings, used only by their own tasks", (name for name in catalog.mains if name != table)
    )
    where = sheets[0].header.where if len(sheets) == 1 else catalog.where
    moments, stamped = read_stamps(scan)
    if scan.sample and (cumulative := _holds_registers(scan, moments, where)) != scan.cumulative:
        return survey(source, spec, options.model_copy(update={"cumulative": cumulative}), spool, progress)
    axis, placement = make_axis(scan, moments, stamped, where)
    channels = tuple(name for name in (*CHANNELS, MULTIPLIER) if name in scan.columns)
    channels += (BILL_DAYS,) * (placement.days is not None)
    if scan.power and (axis.finest_unit == "M" or scan.cumulative):
        raise InputError(f"{where}: the values are in kW, not energy. If they are kWh, set {option('unit=kwh')}.")
    if spec and (reason := unmet_need(axis, channels, spec)):
        raise InputError(
            f"{where} has a reading every {axis.interval.removeprefix('1 ')}, and the {spec.name} table {reason}. "
            "`meterhound check` lists the models that this data can feed."
        )
    names = tuple(map(catalog.name_of, sheets))
    schema = Schema(where, axis, channels, scan.dtype, scan.cumulative, scan.power, options, names, tuple(scan.unused))
    if placement.distance is not None:
        _keep_nearest(scan, placement, schema.width)

    meters = _meters(scan, where)
    ids = meters["customer_id"].drop_duplicates()
    lifted = scan.attributes
    if (spec and spec.row_per_customer) or scan.clock.declared:
        lifted = [pd.DataFrame({"customer_id": ids.array, "file_row": np.arange(len(ids), dtype=float)}), *lifted]
    join_tables(side, lifted, ids, notes)
    meters = with_unread(meters, side, notes, export=False)
    return Survey(
        schema=schema,
        table=table,
        tables=catalog.mains,
        layout=", ".join(dict.fromkeys(layout.name for layout in scan.layouts)),
        columns={role: list(names) for role, names in scan.columns.items()},
        meters=meters.sort_values("customer_id", kind="stable", ignore_index=True),
        side=side,
        notes=notes,
        simulated=catalog.simulated,
        spool=spool,
        stored=scan.stored,
        placement=placement,
        ranks=_ranks(scan, moments, where),
    )
