"""Whose each reading in a batch of cells is, and when it was, as the sheet writes them."""

from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from datamodules.tables.cells.headers import without_unit
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.layouts import Layout
from datamodules.tables.values.units import UNIT, unit_in
from datamodules.tables.values.words import as_text, distinct

JOINT = "\x1f"  # between a meter's customer, channel, serial number and column
Stamp = tuple[str, str, str]  # the day where it stands apart, the time, and the end where there is one too


def _sole_customer(sheet: Sheet, options: ReadOptions) -> str:
    file = PurePath(sheet.file)
    name = {"folder": file.parent.name, "sheet": sheet.title}.get(options.id_from or "file")
    return name or file.name.partition(".")[0]


def _header_id(name: str) -> str:
    """`MT_001 (kWh)` is MT_001."""
    found = UNIT.search(name.lower()) if unit_in(name) else None
    return (name[: found.start()].rstrip(" _([") if found else name) or name


def meters_of(sheet: Sheet, layout: Layout, cells: Cells, options: ReadOptions) -> tuple[np.ndarray, list[str]]:
    """Each reading's place among the texts that name meters, [rows or 1, readings in a row or 1], and those texts."""
    key, columns = layout.roles.get("customer_id"), next(iter(layout.channels.values()))
    # The apostrophe marks text that is an id whatever it says, as in a spreadsheet.
    names = cells[key] if key is not None else "" if layout.column_meters else f"'{_sole_customer(sheet, options)}"
    parts = [
        as_text(cells[layout.roles[role]]).fill_null("") if role in layout.roles else ""
        for role in ("channel", "meter_id")
    ]
    if any(not isinstance(part, str) for part in parts):
        names = pc.binary_join_element_wise(names if key is None else as_text(names).fill_null(""), *parts, JOINT)
    places, texts = distinct(pa.array([names]) if isinstance(names, str) else names)
    if layout.column_meters:
        texts = [_header_id(sheet.header.names[column]) + text for text in texts for column in columns]
    elif len(columns) > 1 and not layout.column_times:  # registers to be added, each with gaps of its own
        texts = [f"{text}{JOINT}{number}" for text in texts for number in range(len(columns))]
    else:
        return places[:, None], texts
    return places.astype(np.int64)[:, None] * len(columns) + np.arange(len(columns)), texts


def stamps_of(layout: Layout, cells: Cells) -> tuple[np.ndarray, list[Stamp]]:
    """Likewise for the times."""
    roles, times = layout.roles, layout.column_times
    if layout.clock.declared:
        return np.arange(len(times))[None], [("", without_unit(time), "") for time in times]
    if times:
        places, days = distinct(cells[roles["date"]])
        first = places.astype(np.int64)[:, None] * len(times)
        return first + np.arange(len(times)), [(day, time, "") for day in days for time in times]
    places, times = distinct(cells[roles["timestamp"]])
    if "date" not in roles and "end" not in roles:
        return places[:, None], [("", time, "") for time in times]
    other_places, others = distinct(cells[roles["date" if "date" in roles else "end"]])
    places, codes = pd.factorize(other_places.astype(np.int64) * len(times) + places)
    pairs = [(others[code // len(times)], times[code % len(times)]) for code in codes]
    return places[:, None], [(other, time, "") if "date" in roles else ("", time, other) for other, time in pairs]
