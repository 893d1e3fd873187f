"""One pass over the main table: its readings go to disk, and its meters and times are numbered."""

from collections import Counter
from collections.abc import Callable
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from datamodules.errors import InputError
from datamodules.tables.cells.headers import KWH_PER_UNIT, unit_of
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.layouts import MULTIPLIER, Clock, Layout, Stamp, recognise
from datamodules.tables.series.rows import Codebook, keep, make_rows, read_ahead, store_rows
from datamodules.tables.side.attributes import attribute_columns, read_attributes
from datamodules.tables.values.numbers import read_numbers
from datamodules.tables.values.words import as_text, clean_id, distinct, encoded
from datamodules.tables.vocabulary import BLANKS, TOTALS, plain

JOINT = "\x1f"  # between a meter's customer, channel and serial number
SAMPLED_METERS = 64


def _clean_stamp(stamp: Stamp) -> Stamp | None:
    return stamp if stamp[0][:1].isdigit() or plain(stamp[0]) not in BLANKS | TOTALS else None


def _grown(counts: np.ndarray, size: int) -> np.ndarray:
    return counts if len(counts) >= size else np.pad(counts, (0, 2 * size - len(counts)))


class Scan:
    def __init__(self, spool: IO[bytes], options: ReadOptions, notes: Counter[str], precise: bool) -> None:
        self.spool, self.options, self.notes, self._precise = spool, options, notes, precise
        self.meters, self.stamps = Codebook(self._clean_meter), Codebook(_clean_stamp)
        self.listed = np.zeros(0, bool)  # by meter: it has a dated row, with or without a value
        self.weights = np.zeros(0, np.int64)  # by stamp: its rows that have a value
        self.origins: list[str] = []  # by stamp: where it was first seen
        self.sample: list[np.ndarray] = []  # [3, rows]: meter, stamp and value of the first few meters
        self.offsets: list[int] = []  # of the rows in the spool
        self.attributes: list[pd.DataFrame] = []
        self.layouts: list[str] = []
        self.channels: dict[str, None] = {}
        self.clock, self.cumulative, self.power = Clock(), False, False
        self._where = ""

    @property
    def dtype(self) -> type:
        """A dial's digits, and the time-of-use model, need double precision."""
        return np.float64 if self.cumulative or self._precise else np.float32

    def _clean_meter(self, key: str) -> str | None:
        customer, *rest = key.split(JOINT)
        cleaned = clean_id(customer, self._where)
        return JOINT.join([cleaned, *map(str.strip, rest)]) if cleaned and rest else cleaned

    def _agree(self, sheet: Sheet, layout: Layout) -> None:
        cumulative = layout.dial if self.options.cumulative is None else self.options.cumulative
        power = not sheet.standard and self.options.choose("unit", layout.unit) in ("kw", "w")
        kind = (cumulative, power, layout.clock.cer, bool(layout.clock.ends))
        if not self.layouts:
            self.clock, self.cumulative, self.power = layout.clock, cumulative, power
        elif kind != (self.cumulative, self.power, self.clock.cer, bool(self.clock.ends)):
            raise InputError(
                f"{sheet.header.where} ({layout.name}) holds another kind of reading than the files before it "
                f"({self.layouts[0]}). Keep each kind in a folder of its own."
            )
        self.layouts.append(layout.name)

    def read(self, sheet: Sheet, on_rows: Callable[[int], object]) -> None:
        header, layout = sheet.header, recognise(sheet, self.options)
        self._agree(sheet, layout)
        key = header.require("customer_id")
        self._where = sheet.where(key)
        keys = [key, header.find("channel"), None if header.find("meter_id") == key else header.find("meter_id")]
        channels = dict(layout.channels)
        if self.cumulative and (multiplier := header.find(MULTIPLIER)) is not None:
            channels[MULTIPLIER] = [multiplier]
        self.channels |= dict.fromkeys(channels)
        if layout.clock.declared:  # one row is one customer, and all else in it is an attribute
            keys[1] = None
        taken = {*layout.time_columns, *(place for places in channels.values() for place in places)}
        taken |= {place for place in keys if place is not None}
        attributes = attribute_columns(header, taken, known_only=not layout.clock.declared)
        if not layout.clock.declared:  # beside a reading, these words describe the reading
            attributes = {
                name: at for name, at in attributes.items() if plain(header.names[at]) not in ("flag", "code")
            }
        described: list[pa.Table] = []
        batches = (
            batch | {place: encoded(batch[place]) for place in (key, *layout.time_columns)}
            for batch in sheet.batches(sorted({*taken, *attributes.values()}))
        )
        for batch in read_ahead(batches):
            if len(batch[key]):
                self._store(sheet, layout, batch, keys, channels)
                on_rows(len(batch[key]))
            if attributes:
                described.append(pa.table({str(place): as_text(batch[place]) for place in (key, *attributes.values())}))
                if sum(map(len, described[1:])) > len(described[0]):
                    described = [_distinct_rows(described)]
        if described:
            table = _distinct_rows(described)
            cells = {int(name): table[name].combine_chunks() for name in table.column_names}
            self.attributes.append(read_attributes(sheet, cells, attributes, self.options, self.notes))

    def _values(self, sheet: Sheet, batch: Cells, channel: str, columns: list[int]) -> np.ndarray:
        """[rows, columns] in kWh."""
        values = [read_numbers(batch[place], sheet.decimal, sheet.where(place), self.notes) for place in columns]
        stated = unit_of(sheet.header.names[columns[0]])
        unit = None if sheet.standard == "NEM12" else self.options.choose("unit", stated)
        scale = KWH_PER_UNIT[unit] if unit and channel != MULTIPLIER else 1
        stacked = values[0][:, None] if len(values) == 1 else np.stack(values, axis=1)
        return stacked if scale == 1 else stacked * scale

    def _store(
        self, sheet: Sheet, layout: Layout, batch: Cells, keys: list[int | None], channels: dict[str, list[int]]
    ) -> None:
        names = batch[keys[0] or 0]
        if keys[1:] != [None, None]:
            parts = ["" if place is None else as_text(batch[place]).fill_null("") for place in keys]
            names = pc.binary_join_element_wise(*parts, JOINT)
        places, texts = distinct(names)
        meter = self.meters.encode(texts).take(places)[:, None]
        places, stamps = layout.stamps(batch)
        codes = self.stamps.encode(stamps)
        origin = sheet.where(layout.time_columns[-1]) if layout.time_columns else f"{sheet.header.where}, header"
        self.origins += [origin] * (len(self.stamps.cleaned) - len(self.origins))
        values = {name: self._values(sheet, batch, name, columns) for name, columns in channels.items()}
        meter, time, *flat = (part.ravel() for part in np.broadcast_arrays(meter, codes.take(places), *values.values()))
        rows = make_rows(meter, time, dict(zip(values, flat, strict=True)), self.dtype)

        placed = (meter >= 0) & (time >= 0)
        valued = ~np.logical_and.reduce([np.isnan(rows[name]) for name in layout.channels])
        unplaced = int((valued & ~placed).reshape(len(names), -1).any(axis=1).sum())
        if unplaced > max(5, 0.2 * len(names)):
            raise InputError(
                f"{sheet.header.where}: {unplaced:,} of {len(names):,} rows have readings but no customer or no time. "
                "Fill both in on every row; merged cells leave all rows but the first empty."
            )
        self.notes["rows with no customer or time, such as totals, dropped"] += unplaced
        self.listed = _grown(self.listed, len(self.meters.cleaned))
        self.listed[keep(meter, placed)] = True
        rows = keep(rows, placed & valued)
        self.weights = _grown(self.weights, len(self.origins))
        self.weights += np.bincount(rows["time"], minlength=len(self.weights))
        if layout.clock.declared:
            self.weights[codes] = np.maximum(self.weights[codes], 1)
        if sum(part.size for part in self.sample) < 3 << 19:
            sampled = rows.compress(rows["meter"] < SAMPLED_METERS)
            self.sample.append(
                np.stack([sampled["meter"], sampled["time"], sampled[next(iter(channels))]], dtype=float)
            )
        self.offsets.append(store_rows(self.spool, rows))


def _distinct_rows(tables: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables)
    return table.group_by(table.column_names, use_threads=False).aggregate([])
