"""From placed rows to a task's series. Whole sources and partitions of them are cleaned by this same code."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.model import Series
from datamodules.tables.options import option
from datamodules.tables.series.dials import energy_between
from datamodules.tables.series.grid import Chunks, Schema, fill_grid
from datamodules.tables.series.layouts import MULTIPLIER
from datamodules.tables.series.resample import (
    IMPORTS,
    Energy,
    add_up,
    for_task,
    spread_longer_intervals,
    task_periods,
    task_times,
    total_of,
)
from datamodules.tables.spec import TableSpec

GAPS = "readings missing between a customer's first and last, left as gaps"
NEGATIVES = "negative readings, left as gaps"
SPIKES = "spikes of over 20 times a customer's usual high, kept"
SPIKE = 20
MAX_VALUES = 1_000_000_000
BLOCK_VALUES = 1 << 20


@dataclass
class Totals:
    """Of the readings as the files hold them, before any filling or summing."""

    notes: Counter[str] = field(default_factory=Counter)
    total_kwh: float = 0.0
    columns: set[int] = field(default_factory=set)  # each block's first and last time with a reading


def _count_spikes(values: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> int:
    highest = np.fmax.reduce(values, axis=1)
    spikes = 0
    for row in values[(counts >= 10) & (highest * counts > SPIKE * totals / 4)]:
        if len(used := row[row > 0]) >= 10:
            high = len(used) - 1 - max(1, len(used) // 20)
            spikes += int((used > SPIKE * np.partition(used, high)[high]).sum())
    return spikes


def _energy(block: np.ndarray, exports: np.ndarray, schema: Schema, spec: TableSpec, tally: Totals) -> Energy:
    """Each meter's energy on the files' axis, counted and cleaned."""
    axis, names = schema.axis, [name for name in schema.channels if name != MULTIPLIER]
    values = np.ascontiguousarray(np.moveaxis(block, 2, 0))
    if (negative := values < 0).any():
        tally.notes[NEGATIVES] += int(negative.any(axis=0).sum())
        values[negative] = np.nan
    across_gaps = None
    if schema.cumulative:
        multiplier = values[-1] if MULTIPLIER in schema.channels else None
        values, across_gaps = energy_between(values[: len(names)], multiplier, task_periods(axis, spec), tally.notes)
    if len(read := np.flatnonzero(~np.isnan(values).all(axis=(0, 1)))):
        tally.columns |= {int(read[0]), int(read[-1])}
    if schema.power:
        values *= {"m": axis.step / 60, "D": 24}[axis.unit]
    if axis.unit == "m" and not schema.cumulative:
        for channel in values:
            spread_longer_intervals(channel, axis, schema.power, tally.notes)
    totals = np.asarray(np.nansum(values, axis=2, dtype=np.float64) if across_gaps is None else across_gaps)
    by_rate = totals[[name in IMPORTS for name in names]].sum(axis=0)
    used = np.where(totals[0] > 0, totals[0], by_rate) if names[0] == "kwh" else by_rate
    tally.total_kwh += float(used[~exports].sum())

    energy = dict(zip(names, values, strict=True))
    if names[0] != "kwh":
        energy["kwh"] = np.array(total_of(energy, IMPORTS))
    known = ~np.isnan(energy["kwh"])
    counts = np.count_nonzero(known, axis=1)
    tally.notes[SPIKES] += _count_spikes(energy["kwh"], used, counts)
    first, end = known.argmax(axis=1), known.shape[1] - known[:, ::-1].argmax(axis=1)
    never_were = np.searchsorted(axis.skipped, end) - np.searchsorted(axis.skipped, first)
    tally.notes[GAPS] += int(np.maximum(end - first - counts - never_were, 0)[counts > 0].sum())
    return energy


def _by_customer(energy: Energy, starts: np.ndarray, exports: np.ndarray) -> Energy:
    if exports.any():
        sent = np.where(exports[:, None], energy["kwh"], energy.get("export_kwh", np.nan))
        energy = {name: np.where(exports[:, None], np.nan, values) for name, values in energy.items()}
        energy["export_kwh"] = sent
    return energy if len(starts) == len(exports) else {name: add_up(values, starts) for name, values in energy.items()}


def assemble(chunks: Chunks, meters: pd.DataFrame, schema: Schema, spec: TableSpec, tally: Totals) -> Series:
    """`meters` is sorted by `customer_id`, and says in `export` which of them measure energy sent out."""
    starts = np.flatnonzero(~meters["customer_id"].duplicated())
    times, channels = task_times(schema.axis, spec), spec.channels
    shape, dtype = (len(starts), len(times), len(channels)), spec.dtype
    if max(len(meters) * schema.width * len(schema.channels), math.prod(shape)) > MAX_VALUES:
        raise InputError(
            f"{schema.where}: {len(starts):,} customers over {schema.axis.count:,} readings pass the limit of "
            f"{MAX_VALUES:,} values in memory. Train on fewer customers, or set {option('first_day=DATE')}; "
            "scoring has no such limit."
        )
    grid = fill_grid(chunks, len(meters), schema, tally.notes)
    values = grid if (grid.shape, grid.dtype) == (shape, dtype) else np.empty(shape, dtype)
    exports, bounds = meters["export"].to_numpy(), np.append(starts, len(meters))
    size = max(1, BLOCK_VALUES // grid[0].size)
    for first in range(0, len(starts), size):
        edges = bounds[first : first + size + 1]
        rows = slice(edges[0], edges[-1])
        energy = _by_customer(
            _energy(grid[rows], exports[rows], schema, spec, tally), edges[:-1] - edges[0], exports[rows]
        )
        energy = for_task(energy, schema.axis, spec, schema.options, tally.notes)
        for channel, name in enumerate(channels):
            values[first : first + size, :, channel] = energy.get(name, np.nan)
    return Series(pd.Index(meters["customer_id"].iloc[starts].array), times, values)
