"""One pass over the table of readings: its rows go to disk, and its meters and times are numbered."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from typing import IO

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.amounts import Amounts, summary_rows
from datamodules.tables.series.keys import JOINT, Stamp, meters_of, stamps_of
from datamodules.tables.series.layouts import MULTIPLIER, Clock, Layout, recognise
from datamodules.tables.series.qualifiers import Qualifiers, Verdict
from datamodules.tables.series.rows import (
    VERSION,
    Codebook,
    Stored,
    keep,
    make_rows,
    read_ahead,
    store_rows,
    stored_rows,
    used_kwh,
)
from datamodules.tables.side.attributes import DescribedCustomers
from datamodules.tables.values.units import POWER
from datamodules.tables.values.words import clean_id, distinct, encoded, is_blank, is_total

UNPLACED = "rows with no customer or time, such as totals, dropped"
ESTIMATES = "estimated readings, left as gaps"
_DATED = re.compile(r"\d{4}|[-/. ]\d\d")
SAMPLED_METERS = 64
SAMPLED_ROWS = 1 << 19


def _clean_stamp(stamp: Stamp) -> Stamp | None:
    text = stamp[0] or stamp[1]
    return stamp if text[:1].isdigit() or not (is_blank(text) or is_total(text)) else None


def _grown(counts: np.ndarray, size: int) -> np.ndarray:
    return counts if len(counts) >= size else np.pad(counts, (0, 2 * size - len(counts)))


def _flat(part: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """One value for each of [rows, readings in a row], from one for each row, for each column, or for all."""
    return np.broadcast_to(part[:, None] if part.ndim == 1 else part, readings.shape).ravel()


class Scan:
    def __init__(self, spool: IO[bytes], options: ReadOptions, notes: Notes, precise: bool) -> None:
        self.spool, self.options, self.notes, self._precise = spool, options, notes, precise
        self.stored: Stored = []
        self.meters, self.stamps = Codebook(self._clean_meter), Codebook(_clean_stamp)
        self.versions = Codebook(str.strip)
        self.listed = np.zeros(0, bool)  # by meter: it has a dated row, with or without a value
        self.exports = np.zeros(0, bool)  # by meter: it measures energy sent out
        self.weights = np.zeros(0, np.int64)  # by stamp: its rows that have a value
        self.origins: list[str] = []  # by stamp: where it was first seen
        self.sample: list[np.ndarray] = []  # [3, rows]: meter, stamp and value of the first few meters
        self.attributes: list[pd.DataFrame] = []
        self.layouts: list[Layout] = []
        self.columns: defaultdict[str, dict[str, None]] = defaultdict(dict)  # from our names to the files'
        self.unused: dict[str, None] = {}
        self.clock, self.cumulative, self.power = Clock(), False, False
        self._qualifiers, self._where = Qualifiers(options), ""
        self._summaries: list[str] = []  # ids of rows that turned out to be totals
        self._kind: tuple[bool, ...] = ()

    @property
    def dtype(self) -> type:
        """A register's digits need double precision."""
        return np.float64 if self.cumulative or self._precise else np.float32

    def drop(self, cause: str, stamps: np.ndarray) -> None:
        """Account for the rows of these stamps, which will not be placed."""
        if count := self.weights[: len(self.origins)][stamps].sum():
            self.notes.drop(cause, count, self._kwh_by_stamp[stamps].sum())

    @cached_property
    def _kwh_by_stamp(self) -> np.ndarray:
        kwh = np.zeros(len(self.origins))
        for _, rows in stored_rows(self.spool, self.stored):
            kwh += np.bincount(rows["time"], used_kwh(rows) * ~self.exports[rows["meter"]], len(kwh))
        return kwh

    def _clean_meter(self, key: str) -> str | None:
        customer, *rest = key.split(JOINT)
        cleaned = clean_id(customer, self._where)
        return JOINT.join([cleaned, *map(str.strip, rest)]) if cleaned and rest else cleaned

    def read(self, sheet: Sheet, on_rows: Callable[[int], object]) -> None:
        layout = recognise(sheet, self.options, self._qualifiers)
        if not self.layouts:
            self.clock, self.cumulative = layout.clock, layout.cumulative
        self.layouts.append(layout)
        key = layout.roles.get("customer_id")
        self._where = sheet.header.where if key is None else sheet.where(key)
        self._qualifiers.units.clear()
        amounts = Amounts(sheet, layout.channels, self.options, self.notes)
        repeated = [place for role, place in layout.roles.items() if role != MULTIPLIER] + layout.watched
        described = DescribedCustomers(layout.attributes)
        with (
            closing(sheet.batches(sorted({*layout.used, *layout.watched}))) as batches,
            closing(read_ahead(cells | {at: encoded(cells[at]) for at in repeated} for cells in batches)) as ahead,
        ):
            for cells in ahead:
                if count := len(cells[layout.used[0]]):
                    self._qualifiers.watch(sheet, layout.watched, cells)
                    self._store(sheet, layout, cells, amounts)
                    on_rows(count)
                if key is not None:
                    described.add(key, cells)
        amounts.numbers.finish()
        self._agree(sheet, layout, amounts)
        self._report(sheet, layout)
        for attributes in described.read(sheet, amounts.numbers, self.options, self.notes):
            self.attributes.append(attributes[~attributes["customer_id"].isin(self._summaries)])

    def _agree(self, sheet: Sheet, layout: Layout, amounts: Amounts) -> None:
        column = next(iter(layout.channels.values()))[0]
        self.power = amounts.unit(column, next(iter(self._qualifiers.units), None)) in POWER
        own_meter = "customer_id" not in layout.roles and not layout.column_meters
        ends = layout.clock.side == "end" and not layout.clock.exact
        kind = (layout.cumulative, self.power, layout.clock.cer, ends, "customer_id" in layout.roles, own_meter)
        if self._kind not in ((), kind):
            if "customer_id" in self.layouts[0].roles.keys() - layout.roles.keys():
                raise sheet.header.lacks("customer_id")
            raise InputError(
                f"{sheet.header.where} ({layout.name}) holds another kind of reading than the files before it "
                f"({self.layouts[0].name}). Keep each kind in a folder of its own."
            )
        if self._kind and own_meter and self.options.id_from is None:
            raise InputError(
                f"{sheet.header.where} has no customer_id column, like the table before it. If each file is a "
                f"meter, set {option('id_from=file')}; if each folder or sheet is one, id_from=folder or sheet."
            )
        self._kind = kind

    def _report(self, sheet: Sheet, layout: Layout) -> None:
        roles = {role: [place] for role, place in (layout.roles | layout.attributes).items()}
        for role, places in (roles | layout.channels).items():
            self.columns[role] |= dict.fromkeys(sheet.header.names[place] for place in places)
        self.unused |= dict.fromkeys(sheet.report(layout.used, "readings", self.notes))

    def _store(self, sheet: Sheet, layout: Layout, cells: Cells, amounts: Amounts) -> None:
        values, (places, texts) = amounts.as_written(cells), meters_of(sheet, layout, cells, self.options)
        meter = self.meters.encode(texts).take(places)
        if layout.clock.declared:
            worded = np.array([not any(map(str.isdigit, text)) for text in texts])[places[:, 0]]
            summaries = summary_rows(values["kwh"], worded)
            self._summaries += [self.meters.cleaned[code] for code in meter[summaries, 0] if code >= 0]
            meter[summaries] = -1
        places, stamps = stamps_of(layout, cells)
        codes = self.stamps.encode(stamps)
        time_column = layout.roles.get("date", layout.roles.get("timestamp"))
        origin = f"{sheet.header.where}, header" if time_column is None else sheet.where(time_column)
        self.origins += [origin] * (len(self.stamps.cleaned) - len(self.origins))
        time = codes.take(places)
        placed = (meter >= 0) & (time >= 0)
        valued = ~np.logical_and.reduce([np.isnan(channel) for channel in values.values()])
        verdict = self._qualifiers.judge(sheet, layout.roles, cells, (placed & valued).any(axis=1))
        values = {name: amounts.scaled(name, values[name], verdict.scale) for name in values}
        if (column := layout.roles.get(MULTIPLIER)) is not None:
            values[MULTIPLIER] = amounts.numbers.read([(sheet.where(column), cells[column])])[0][:, None]
        if (column := layout.roles.get(VERSION)) is not None:
            versions, texts = distinct(cells[column])
            values[VERSION] = self.versions.encode(texts).take(versions)[:, None]

        rows = make_rows(
            _flat(meter, valued),
            _flat(time, valued),
            {name: _flat(values[name], valued) for name in values},
            self.dtype,
        )
        unplaced = int((valued & ~placed).any(axis=1).sum())
        if unplaced > max(5, 0.2 * len(valued)):
            raise InputError(
                f"{sheet.header.where}: {unplaced:,} of {len(valued):,} rows have readings but no customer or no time. "
                "Fill both in on every row; merged cells leave all rows but the first empty."
            )
        named = placed
        if not valued.all():  # a footer such as `Rows:,72` names no customer
            dated = np.array([bool(_DATED.search(day or moment)) for day, moment, _ in stamps])
            named = placed & (valued | dated[places])
        self._list_meters(_flat(meter, valued), named, valued, verdict)
        self._spool(self._sifted(rows, valued, placed, verdict), next(iter(layout.channels)))
        if layout.clock.declared:
            self.weights[codes] = np.maximum(self.weights[codes], 1)

    def _list_meters(self, meter: np.ndarray, named: np.ndarray, valued: np.ndarray, verdict: Verdict) -> None:
        self.listed, self.exports = (_grown(flags, len(self.meters.cleaned)) for flags in (self.listed, self.exports))
        named = _flat(named, valued) & ~_flat(verdict.foreign, valued)
        self.listed[keep(meter, named)] = True
        if verdict.export.any():
            self.exports[meter[named & _flat(verdict.export, valued)]] = True

    def _sifted(self, rows: np.ndarray, valued: np.ndarray, placed: np.ndarray, verdict: Verdict) -> np.ndarray:
        """The measurements of electricity that have a customer and a time. The other readings are counted."""
        kept = valued.ravel()
        causes = {
            "readings that are no active electrical energy, not read": verdict.foreign,
            UNPLACED: ~placed,
            "readings marked as missing, left as gaps": verdict.missing,
            ESTIMATES: verdict.estimated,
        }
        for cause, mask in causes.items():
            if mask.any():
                lost = kept & _flat(mask, valued)
                count = lost.reshape(valued.shape).any(axis=1).sum() if cause == UNPLACED else lost.sum()
                used = lost & ~_flat(verdict.export | verdict.foreign, valued)
                self.notes.drop(cause, count, used_kwh(rows[used]).sum())
                kept = kept & ~lost
        return keep(rows, kept)

    def _spool(self, rows: np.ndarray, channel: str) -> None:
        self.weights = _grown(self.weights, len(self.origins))
        self.weights += np.bincount(rows["time"], minlength=len(self.weights))
        if sum(part.shape[1] for part in self.sample) < SAMPLED_ROWS:
            first = int(self.listed.argmax()) if len(self.listed) else 0
            sampled = rows.compress(rows["meter"] < first + SAMPLED_METERS)
            self.sample.append(np.stack([sampled["meter"], sampled["time"], sampled[channel]], dtype=float))
        self.stored.append((len(self.layouts) - 1, store_rows(self.spool, rows)))
