"""Everything about a source but its series: the calendar, the meters, the side tables, and the rows on disk."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd
from tqdm import tqdm

from datamodules.errors import InputError
from datamodules.tables.attributes import one_row_each
from datamodules.tables.calendar import Placement, make_calendar
from datamodules.tables.catalog import Source, open_catalog
from datamodules.tables.cells import meanings
from datamodules.tables.grid import Form
from datamodules.tables.layouts import CHANNELS, MULTIPLIER
from datamodules.tables.model import Task
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.resample import IMPORTS, obstacle
from datamodules.tables.rows import channels_of, keep, make_rows, stored_rows
from datamodules.tables.scan import JOINT, Scan
from datamodules.tables.side import add_caught_thieves, read_side_tables
from datamodules.tables.stamps import read_stamps
from datamodules.tables.vocabulary import plain

UNREAD_CUSTOMERS = "customers in the customers table who have no readings"


@dataclass(frozen=True)
class Survey:
    form: Form
    layout: str
    meters: pd.DataFrame  # customer_id, export and the scan's code (-1: no readings), sorted
    side: dict[str, pd.DataFrame]
    notes: Counter[str]
    simulated: bool
    spool: IO[bytes]
    placement: Placement

    def rows(self) -> Iterator[np.ndarray]:
        """The readings in the files' order, with `meter` a row of `meters` and `time` a column of the calendar."""
        codes, form = self.meters["code"].to_numpy(), self.form
        row_of = np.full(codes.max() + 2, -1, np.int32)
        row_of[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
        for rows in self._nearest() if self.placement.distance is not None else stored_rows(self.spool):
            if channels_of(rows) != form.channels:
                channels = {
                    name: rows[name] if name in channels_of(rows) else np.array(np.nan) for name in form.channels
                }
                rows = make_rows(rows["meter"], rows["time"], channels, form.dtype)
            meter, time = row_of.take(rows["meter"], mode="clip"), self.placement.column.take(rows["time"])
            rows["meter"], rows["time"] = meter, time
            yield keep(rows, (meter >= 0) & (time >= 0))

    def _nearest(self) -> Iterator[np.ndarray]:
        """Of a dial's readings around one boundary, such as a month's end, the closest stands for it."""
        column, distance = self.placement.column, np.asarray(self.placement.distance, np.int32)
        meters = 1 + max(int(rows["meter"].max(initial=0)) for rows in stored_rows(self.spool))
        closest = np.full((meters, self.form.width + 1), np.iinfo(np.int32).max, np.int32)
        for rows in stored_rows(self.spool):
            np.minimum.at(closest, (rows["meter"], column[rows["time"]]), distance[rows["time"]])
        for rows in stored_rows(self.spool):
            yield keep(rows, closest[rows["meter"], column[rows["time"]]] == distance[rows["time"]])


def _meters(scan: Scan, where: str) -> pd.DataFrame:
    keys = pd.Series(list(scan.meters.cleaned), dtype="str")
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
            f"{where}: it is not known what the channel '{name[:40]}' measures. "
            f"Set {option('values.use=NAME')}, values.export=NAME or values.ignore=NAME."
        )
    flow = parts[1].map(flows)
    scan.notes["channels that hold no active energy, not read"] += int((flow == "ignore").sum())
    meters = meters.assign(customer_id=parts[0], export=flow == "export")[flow != "ignore"]
    if meters["export"].all():
        raise InputError(f"{where} has no channel of energy used. Name one with {option('values.use=NAME')}.")
    return meters


def _restore_zeros(ids: pd.Series, known: pd.Series, notes: Counter[str]) -> pd.Series:
    """Spreadsheets drop leading zeros. An unknown id that differs from just one known id in those alone is that id."""
    strangers = ids[~ids.isin(known) & ids.notna()]
    if strangers.empty:
        return ids
    known = known.dropna().drop_duplicates()
    known = known[~known.isin(ids)] if ids.is_unique else known
    bare = pd.Series(known.array, known.str.lstrip("0").array)
    matched = strangers.str.lstrip("0").map(bare[~bare.index.duplicated(keep=False)]).dropna().astype("str")
    notes["ids that differed only in leading zeros, matched"] += len(matched)
    return ids.mask(ids.index.isin(matched.index), matched)


def _join(side: dict[str, pd.DataFrame], lifted: list[pd.DataFrame], ids: pd.Series, notes: Counter[str]) -> None:
    """Make the side tables speak of the same customers and areas as the readings."""
    if "customers" in side:
        side["customers"]["customer_id"] = _restore_zeros(side["customers"]["customer_id"], ids, notes)
        lifted = [*lifted, side["customers"]]
    if lifted:
        side["customers"] = one_row_each(lifted)
        ids = pd.concat([ids, side["customers"]["customer_id"]], ignore_index=True)
    known = {"customer_id": ids, "area_id": side.get("customers", {}).get("area_id")}
    for name, table in side.items():
        key = table.columns[0]
        if name != "customers" and known[key] is not None:
            table[key] = _restore_zeros(table[key], known[key], notes)
            notes[f"{name} rows with an unknown {key}, not used"] += int((~table[key].isin(known[key])).sum())
    add_caught_thieves(side)


def survey(source: Source, task: Task | None, options: ReadOptions, spool: IO[bytes], progress: bool = False) -> Survey:
    catalog = open_catalog(source, options)
    sheets, notes = catalog.main(task), catalog.notes
    where = sheets[0].header.where if len(sheets) == 1 else catalog.where
    side = read_side_tables(catalog.sheets, options, task == "weekly", notes)
    scan = Scan(spool, options, notes, precise=task == "tou")
    with tqdm(desc="Reading", unit=" rows", unit_scale=True, leave=False, delay=1, disable=not progress) as bar:
        for sheet in sheets:
            scan.read(sheet, bar.update)
    calendar, placement = make_calendar(scan, read_stamps(scan), where)
    channels = tuple(name for name in (*CHANNELS, MULTIPLIER) if name in scan.channels)
    if not {"kwh", *IMPORTS} & set(channels):
        raise sheets[0].header.lacks("kwh")
    if scan.power and (calendar.unit == "M" or scan.cumulative):
        raise InputError(f"{where}: the values are in kW, not energy. If they are kWh, set {option('unit=kwh')}.")
    if task and (reason := obstacle(calendar, channels, task)):
        raise InputError(
            f"{where} has a reading every {calendar.interval.removeprefix('1 ')}, and the {task} task {reason}. "
            "`meterhound check` lists the models that this data can feed."
        )

    meters = _meters(scan, where)
    ids = meters["customer_id"].drop_duplicates()
    lifted = scan.attributes
    if task == "labelled" or scan.clock.declared:
        lifted = [pd.DataFrame({"customer_id": ids.array, "file_row": np.arange(len(ids), dtype=float)}), *lifted]
    _join(side, lifted, ids, notes)
    if "customers" in side:
        unread = side["customers"].loc[~side["customers"]["customer_id"].isin(ids), ["customer_id"]]
        notes[UNREAD_CUSTOMERS] += len(unread)
        meters = pd.concat([meters, unread.assign(export=False, code=-1)])
    meters = meters.sort_values("customer_id", kind="stable", ignore_index=True)
    form = Form(where, calendar, channels, scan.dtype, scan.cumulative, scan.power, options)
    return Survey(
        form, ", ".join(dict.fromkeys(scan.layouts)), meters, side, notes, catalog.simulated, spool, placement
    )
