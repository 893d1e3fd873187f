"""From placed rows to a task's series. Whole sources and partitions of them are cleaned by this same code."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.model import Series
from datamodules.tables.notes import Notes
from datamodules.tables.options import option
from datamodules.tables.series.bills import BILL_DAYS, share_out
from datamodules.tables.series.dials import energy_between
from datamodules.tables.series.grid import Chunks, Schema, fill_grid
from datamodules.tables.series.layouts import CHANNELS, MULTIPLIER
from datamodules.tables.series.registers import Energy, add_up, take_turns, take_turns_by_customer, total_of
from datamodules.tables.series.resample import for_task, spread_longer_intervals, task_periods, task_times
from datamodules.tables.series.rows import IMPORTS
from datamodules.tables.spec import TableSpec

GAPS = "readings missing between a customer's first and last, left as gaps"
NEGATIVES = "negative readings, left as gaps"
SPIKES = "spikes of over 20 times a customer's usual high, kept"
SPIKE = 20
MAX_VALUES = 1_000_000_000
BLOCK_VALUES = 1 << 20


@dataclass
class Totals:
    """What `assemble` found, added up over its calls."""

    notes: Notes = field(default_factory=Notes)
    total_kwh: float = 0.0  # in the readings, before any filling or summing
    summing: Notes = field(default_factory=Notes)  # what became of that energy on the way to the task's series
    columns: set[int] = field(default_factory=set)  # each block's first and last time with a reading

    @property
    def counts(self) -> dict[str, int]:
        return dict(self.notes + self.summing)


def _kwh(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.nansum(values, axis=-1, dtype=np.float64))


def _count_spikes(values: np.ndarray, totals: np.ndarray, counts: np.ndarray) -> int:
    highest = np.fmax.reduce(values, axis=1)
    spikes = 0
    for row in values[(counts >= 10) & (highest * counts > SPIKE * totals / 4)]:
        if len(used := row[row > 0]) >= 10:
            high = len(used) - 1 - max(1, len(used) // 20)
            spikes += int((used > SPIKE * np.partition(used, high)[high]).sum())
    return spikes


def _per_period(block: np.ndarray, schema: Schema, spec: TableSpec, notes: Notes) -> tuple[Energy, np.ndarray]:
    """Each meter's energy in each of the files' periods, and all that is known of it [channels, meters]."""
    axis, names = schema.axis, [name for name in schema.channels if name in CHANNELS]
    values = np.ascontiguousarray(np.moveaxis(block, 2, 0))
    if (negative := values < 0).any():
        notes[NEGATIVES] += int(negative.any(axis=0).sum())
        values[negative] = np.nan
    beside = dict(zip(schema.channels, values, strict=True))
    values, known = values[: len(names)], None
    if schema.cumulative:
        values, known = energy_between(values, beside.get(MULTIPLIER), task_periods(axis, spec), notes)
    elif axis.bill_days:
        order = slice(None, None, -1 if axis.ends else 1)  # a bill dated by its end reaches back in time
        values = share_out(values[..., order], beside.get(BILL_DAYS), axis.bill_days, notes)[..., order]
    elif schema.power:
        values *= axis.hours
    if axis.unit == "m" and not schema.cumulative:
        for channel in values:
            spread_longer_intervals(channel, axis, schema.power, notes)
    return dict(zip(names, values, strict=True)), _kwh(values) if known is None else known


def _by_meter(
    block: np.ndarray, starts: np.ndarray, exports: np.ndarray, schema: Schema, spec: TableSpec, totals: Totals
) -> Energy:
    """Each meter's energy on the files' axis, counted and cleaned."""
    energy, known_kwh = _per_period(block, schema, spec, totals.notes)
    by_rate = known_kwh[[name in IMPORTS for name in energy]].sum(axis=0)
    used = np.where(known_kwh[0] > 0, known_kwh[0], by_rate) if "kwh" in energy else by_rate
    totals.total_kwh += float(used[~exports].sum())
    if len(read := np.flatnonzero(~np.logical_and.reduce([np.isnan(one).all(axis=0) for one in energy.values()]))):
        totals.columns |= {int(read[0]), int(read[-1])}
    if len(starts) < len(exports):
        for values in energy.values():
            take_turns_by_customer(values, starts, exports)
    rates = [name for name in IMPORTS if name in energy]
    if schema.axis.unit == "m" and len(rates) > 1:
        stacked = np.stack([energy[name] for name in rates], axis=1)
        for registers in stacked:
            take_turns(registers)
        energy |= dict(zip(rates, stacked.swapaxes(0, 1), strict=True))
    if rates:
        by_rates, stated = np.array(total_of(energy, IMPORTS)), energy.get("kwh")
        energy["kwh"] = (
            by_rates if stated is None else np.where(np.isnan(stated).all(axis=1, keepdims=True), by_rates, stated)
        )

    known, skipped = ~np.isnan(energy["kwh"]), schema.axis.skipped
    counts = np.count_nonzero(known, axis=1)
    totals.notes[SPIKES] += _count_spikes(energy["kwh"], used, counts)
    first, end = known.argmax(axis=1), known.shape[1] - known[:, ::-1].argmax(axis=1)
    never_were = np.searchsorted(skipped, end) - np.searchsorted(skipped, first)
    totals.notes[GAPS] += int(np.maximum(end - first - counts - never_were, 0)[counts > 0].sum())
    return energy


def _by_customer(energy: Energy, starts: np.ndarray, exports: np.ndarray) -> Energy:
    if exports.any():
        sent = np.where(exports[:, None], energy["kwh"], energy.get("export_kwh", np.nan))
        energy = {name: np.where(exports[:, None], np.nan, values) for name, values in energy.items()}
        energy["export_kwh"] = sent
    return energy if len(starts) == len(exports) else {name: add_up(values, starts) for name, values in energy.items()}


def _for_task(
    block: np.ndarray, starts: np.ndarray, exports: np.ndarray, schema: Schema, spec: TableSpec, totals: Totals
) -> Energy:
    before = totals.total_kwh
    energy = _by_customer(_by_meter(block, starts, exports, schema, spec, totals), starts, exports)
    if schema.cumulative or len(starts) < len(exports) or len(energy) > 1:
        cause = "known only in part, or only as a sum over several periods"
        totals.summing.kwh[cause] += totals.total_kwh - before - float(_kwh(energy["kwh"]).sum())
    return for_task(energy, schema.axis, spec, schema.options, totals.summing)


def size_of(meters: int, schema: Schema, spec: TableSpec) -> int:
    """The most values that one array holds while these meters are assembled."""
    return meters * max(schema.width * len(schema.channels), len(task_times(schema.axis, spec)) * len(spec.channels))


def assemble(chunks: Chunks, meters: pd.DataFrame, schema: Schema, spec: TableSpec, totals: Totals) -> Series:
    """`meters` is sorted by `customer_id`, and says in `export` which of them measure energy sent out."""
    starts, exports = np.flatnonzero(~meters["customer_id"].duplicated()), meters["export"].to_numpy()
    if size_of(len(meters), schema, spec) > MAX_VALUES:
        raise InputError(
            f"{schema.where}: {len(starts):,} customers over {schema.axis.count:,} readings pass the limit of "
            f"{MAX_VALUES:,} values in memory. Train on fewer customers, or set {option('first_day=DATE')}; "
            "scoring has no such limit."
        )
    times, grid = task_times(schema.axis, spec), fill_grid(chunks, exports, schema, totals.notes)
    shape, bounds = (len(starts), len(times), len(spec.channels)), np.append(starts, len(meters))
    values = grid if (grid.shape, grid.dtype) == (shape, spec.dtype) else np.empty(shape, spec.dtype)
    size = max(1, BLOCK_VALUES // math.prod(grid.shape[1:]))
    for first in range(0, len(starts), size):
        edges = bounds[first : first + size + 1]
        rows = slice(edges[0], edges[-1])
        energy = _for_task(grid[rows], edges[:-1] - edges[0], exports[rows], schema, spec, totals)
        for channel, name in enumerate(spec.channels):
            values[first : first + size, :, channel] = energy.get(name, np.nan)
    return Series(pd.Index(meters["customer_id"].iloc[starts].array), times, values)
