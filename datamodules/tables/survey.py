"""Everything about a source but its series: the axis, the meters, the side tables, and the rows on disk."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd
from tqdm import tqdm

from datamodules.errors import InputError
from datamodules.tables.catalog import Source, open_catalog
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.axis import Placement, make_axis
from datamodules.tables.series.dials import are_cumulative
from datamodules.tables.series.grid import Schema
from datamodules.tables.series.layouts import CHANNELS, MULTIPLIER
from datamodules.tables.series.resample import unmet_need
from datamodules.tables.series.rows import channels_of, keep, make_rows, read_ahead, stored_rows
from datamodules.tables.series.scan import JOINT, Scan
from datamodules.tables.series.stamps import read_stamps
from datamodules.tables.side.joining import among, join_tables
from datamodules.tables.side.records import read_side_tables
from datamodules.tables.spec import TableSpec
from datamodules.tables.values.dates import Moments
from datamodules.tables.values.words import meanings
from datamodules.tables.vocabulary import plain

UNREAD_CUSTOMERS = "customers in the customers table who have no readings"


@dataclass(frozen=True)
class Survey:
    schema: Schema
    layout: str
    meters: pd.DataFrame  # customer_id, export and the scan's code (-1: no readings), sorted
    side: dict[str, pd.DataFrame]
    notes: Counter[str]
    simulated: bool
    spool: IO[bytes]
    offsets: list[int]
    placement: Placement

    def rows(self) -> Iterator[np.ndarray]:
        """The readings in the files' order, with `meter` a row of `meters` and `time` a column of the calendar."""
        return read_ahead(self._placed())

    def _placed(self) -> Iterator[np.ndarray]:
        codes, schema = self.meters["code"].to_numpy(), self.schema
        row_of = np.full(codes.max() + 2, -1, np.int32)
        row_of[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
        for rows in self._nearest() if self.placement.distance is not None else stored_rows(self.spool, self.offsets):
            if channels_of(rows) != schema.channels:
                channels = {
                    name: rows[name] if name in channels_of(rows) else np.array(np.nan) for name in schema.channels
                }
                rows = make_rows(rows["meter"], rows["time"], channels, schema.dtype)
            meter, time = row_of.take(rows["meter"], mode="clip"), self.placement.column.take(rows["time"])
            rows["meter"], rows["time"] = meter, time
            yield keep(rows, (meter >= 0) & (time >= 0))

    def _nearest(self) -> Iterator[np.ndarray]:
        """Of a dial's readings around one boundary, such as a month's end, the closest stands for it."""
        column, distance = self.placement.column, np.asarray(self.placement.distance, np.int32)
        meters = 1 + max(int(rows["meter"].max(initial=0)) for rows in stored_rows(self.spool, self.offsets))
        closest = np.full((meters, self.schema.width + 1), np.iinfo(np.int32).max, np.int32)
        for rows in stored_rows(self.spool, self.offsets):
            np.minimum.at(closest, (rows["meter"], column[rows["time"]]), distance[rows["time"]])
        for rows in stored_rows(self.spool, self.offsets):
            yield keep(rows, closest[rows["meter"], column[rows["time"]]] == distance[rows["time"]])


def _meters(scan: Scan, where: str) -> pd.DataFrame:
    keys = pd.Series(scan.meters.cleaned, dtype="str")
    del scan.meters  # a fleet's ids as Python objects are the largest thing in memory
    meters = pd.DataFrame({"customer_id": keys, "export": False, "code": np.arange(len(keys))})
    meters = meters[scan.listed[: len(keys)]]
    if not keys.str.contains(JOINT, regex=False).any():
        return meters
    parts = meters["customer_id"].str.split(JOINT, expand=True).fillna("")
    known = meanings(("use", "export", "ignore"), scan.options) | {"": "use"}
    flows = {
        name: known.get(plain(name)) or known.get(re.sub(r"(?<=^[ebqk])\w$", "", plain(name)))
        for name in parts[1].unique()
    }
    for name in (name for name, flow in flows.items() if flow is None and len(flows) > 1):
        raise InputError(
            f"{where}: it is not known what the channel {name[:40]!r} measures. "
            f"Set {option('values.use=NAME')}, values.export=NAME or values.ignore=NAME."
        )
    flow = parts[1].map(flows)
    scan.notes["channels that hold no active energy, not read"] += int((flow == "ignore").sum())
    meters = meters.assign(customer_id=parts[0], export=flow == "export")[flow != "ignore"]
    if meters["export"].all():
        raise InputError(f"{where} has no channel of energy used. Name one with {option('values.use=NAME')}.")
    return meters


def _holds_registers(scan: Scan, moments: Moments, where: str) -> bool:
    """Registers read as energy, or energy read as registers, would be wrong without any other sign."""
    meter, stamp, value = np.concatenate(scan.sample, axis=1)
    local = moments.local[stamp.astype(int)]
    shown = are_cumulative(*(part[~np.isnat(local)] for part in (meter, local.astype(np.int64), value)))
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


def survey(
    source: Source, spec: TableSpec | None, options: ReadOptions, spool: IO[bytes], progress: bool = False
) -> Survey:
    bar = tqdm(desc="Reading", unit=" rows", unit_scale=True, leave=False, delay=1, disable=not progress)
    with bar, ExitStack() as opened:
        catalog = open_catalog(source, options, opened)
        sheets, notes = catalog.main(spec), catalog.notes
        side = read_side_tables(catalog.sheets, options, bool(spec and spec.period == "W"), notes)
        scan = Scan(spool, options, notes, precise=bool(spec and spec.dtype == np.float64))
        for sheet in sheets:
            scan.read(sheet, bar.update)
    where = sheets[0].header.where if len(sheets) == 1 else catalog.where
    moments = read_stamps(scan)
    axis, placement = make_axis(scan, moments, where)
    if (cumulative := _holds_registers(scan, moments, where)) != scan.cumulative:
        return survey(source, spec, options.model_copy(update={"cumulative": cumulative}), spool, progress)
    channels = tuple(name for name in (*CHANNELS, MULTIPLIER) if name in scan.channels)
    if scan.power and (axis.unit == "M" or scan.cumulative):
        raise InputError(f"{where}: the values are in kW, not energy. If they are kWh, set {option('unit=kwh')}.")
    if spec and (reason := unmet_need(axis, channels, spec)):
        raise InputError(
            f"{where} has a reading every {axis.interval.removeprefix('1 ')}, and the {spec.name} table {reason}. "
            "`meterhound check` lists the models that this data can feed."
        )

    meters = _meters(scan, where)
    ids = meters["customer_id"].drop_duplicates()
    lifted = scan.attributes
    if (spec and spec.row_per_customer) or scan.clock.declared:
        lifted = [pd.DataFrame({"customer_id": ids.array, "file_row": np.arange(len(ids), dtype=float)}), *lifted]
    join_tables(side, lifted, ids, notes)
    if "customers" in side:
        unread = side["customers"].loc[~among(side["customers"]["customer_id"], ids), ["customer_id"]]
        notes[UNREAD_CUSTOMERS] += len(unread)
        meters = pd.concat([meters, unread.assign(export=False, code=-1)])
    meters = meters.sort_values("customer_id", kind="stable", ignore_index=True)
    schema = Schema(where, axis, channels, scan.dtype, scan.cumulative, scan.power, options)
    layout = ", ".join(dict.fromkeys(scan.layouts))
    return Survey(schema, layout, meters, side, notes, catalog.simulated, spool, scan.offsets, placement)
