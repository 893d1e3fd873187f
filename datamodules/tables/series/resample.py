"""Finer readings summed into what a task takes."""

import math
from collections.abc import Collection

import numpy as np

from datamodules.tables.model import SLOTS_PER_DAY, TARIFF_PERIODS
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.axis import INTERVALS, TimeAxis
from datamodules.tables.series.registers import Energy, total_of
from datamodules.tables.series.rows import IMPORTS
from datamodules.tables.spec import TableSpec, Unit

ENOUGH = 0.9  # of a day's or month's readings, for its sum to be scaled up to the whole
SCALED_UP = "scaled up"  # energy that is added, and so counts as a negative loss


def task_unit(axis: TimeAxis, spec: TableSpec) -> Unit | None:
    """The finest of the task's units that these readings can fill."""
    return next((unit for unit in spec.units if "mDM".index(unit) >= "mDM".index(axis.finest_unit)), None)


def unmet_need(axis: TimeAxis, channels: Collection[str], spec: TableSpec) -> str | None:
    """Why these readings cannot feed the table, if they cannot."""
    if task_unit(axis, spec) is None:
        return f"needs readings at least every {'day' if 'D' in spec.units else 'hour'}"
    if "kwh" not in spec.channels and axis.unit != "m" and not set(IMPORTS) & set(channels):
        return "needs a register for each tariff period, or readings at least every hour"
    return None


def task_periods(axis: TimeAxis, spec: TableSpec) -> np.ndarray:
    """The start of the task's period in which each of the files' periods lies."""
    if (unit := task_unit(axis, spec)) == "m":
        return (axis.times.astype(np.int64) // 30 * 30).astype("datetime64[m]")
    return axis.times.astype(f"datetime64[{unit}]")


def task_times(axis: TimeAxis, spec: TableSpec) -> np.ndarray:
    if task_unit(axis, spec) == "m":
        return axis.start + 30 * np.arange(axis.count * axis.step // 30)
    return np.unique(task_periods(axis, spec))


def spread_longer_intervals(values: np.ndarray, axis: TimeAxis, power: bool, notes: Notes) -> None:
    """Share out, in place, the readings of days on which a meter reported less often than others."""
    days = values.reshape(len(values), -1, 1440 // axis.step)
    known = ~np.isnan(days)
    counts = known.sum(axis=2, dtype=np.int16)
    for minutes in (minutes for minutes in INTERVALS if minutes > axis.step and minutes % axis.step == 0):
        parts = minutes // axis.step
        stamped = slice(parts - 1 if axis.ends else 0, None, parts)
        longer = (counts >= 6) & (counts <= 1440 // minutes)
        longer[longer] = known[longer][:, stamped].sum(axis=1) == counts[longer]
        days[longer] = np.repeat(days[longer][:, stamped] / (1 if power else parts), parts, axis=1)
        notes["readings of longer intervals than the rest, shared out evenly"] += int(counts[longer].sum())
        counts[longer] = 0


def _half_hours(values: np.ndarray, step: int) -> np.ndarray:
    if (parts := step // math.gcd(step, 30)) > 1:  # an interval that crosses a half hour's edge is shared evenly
        values, step = np.repeat(values / parts, parts, axis=1), step // parts
    return values if step == 30 else values.reshape(len(values), -1, 30 // step).sum(axis=2)


def _sums(values: np.ndarray, days: np.ndarray, unit: str, notes: Notes | None = None) -> np.ndarray:
    """[customers, days, readings of a day] summed by day or month."""
    periods, starts = np.unique(days.astype(f"datetime64[{unit}]"), return_index=True)
    expected = ((periods + 1).astype(days.dtype) - periods.astype(days.dtype)).astype(int) * values.shape[2]
    sums = np.add.reduceat(np.nansum(values, axis=2, dtype=np.float64), starts, axis=1)
    counts = np.add.reduceat((~np.isnan(values)).sum(axis=2), starts, axis=1)
    enough = (counts >= ENOUGH * expected) & (counts > 0)
    whole = np.where(enough, sums * expected / np.maximum(counts, 1), np.nan)
    if notes is not None:
        name = "days" if unit == "D" else "months"
        notes[f"{name} with a few readings missing, scaled up"] += int((enough & (counts < expected)).sum())
        notes.kwh[SCALED_UP] -= float(np.nansum(whole - sums))
        notes[f"{name} with too few readings, left as gaps"] += int((~enough & (counts > 0)).sum())
        notes.kwh[f"in {name} with too few readings"] += float(sums[~enough].sum())
    return whole


def _from_intervals(energy: Energy, axis: TimeAxis, spec: TableSpec, options: ReadOptions, notes: Notes) -> Energy:
    unit = task_unit(axis, spec) or axis.unit
    if unit != "m":
        energy["kwh"][:, axis.skipped] = 0
    slots = _half_hours(energy["kwh"], axis.step)
    if axis.step < 30:
        lost = np.nansum(energy["kwh"], dtype=np.float64) - np.nansum(slots, dtype=np.float64)
        notes.kwh["in half hours with a reading missing"] += float(lost)
    if unit == "m":
        if axis.step == 60:
            notes["hourly readings, shared evenly between two half hours"] += int((~np.isnan(energy["kwh"])).sum())
        return {"kwh": slots}
    days, flows, sums = np.unique(axis.times.astype("datetime64[D]")), {"import": slots}, {}
    if "export_kwh" in energy and any(name.startswith("export") for name in spec.channels):
        energy["export_kwh"][:, axis.skipped] = 0
        flows["export"] = _half_hours(energy["export_kwh"], axis.step)
    tariff = getattr(options, spec.tariff).periods() if spec.tariff else np.array([], int)
    for flow, slots in flows.items():
        slots = slots.reshape(-1, len(days), SLOTS_PER_DAY)
        sums["kwh" if flow == "import" else "export_kwh"] = _sums(
            slots, days, unit, notes if flow == "import" else None
        )
        for period in np.unique(tariff):
            sums[f"{flow}_{TARIFF_PERIODS[period]}"] = _sums(slots[..., tariff == period], days, unit)
    return sums


def for_task(energy: Energy, axis: TimeAxis, spec: TableSpec, options: ReadOptions, notes: Notes) -> Energy:
    """The task's channels in the task's periods. Channels that the readings cannot give are left out."""
    if axis.unit == "m":
        energy = _from_intervals(energy, axis, spec, options, notes)
    else:
        if "import_flat" in set(spec.channels) - energy.keys() and (rates := total_of(energy, IMPORTS)) is not None:
            rest = np.maximum(energy["kwh"] - rates, 0).round(4)
            if (rest > 0.02).any():  # more than rounding
                energy["import_flat"] = rest
        if axis.unit != task_unit(axis, spec):
            energy = {
                name: _sums(values[..., None], axis.times, "M", notes if name == "kwh" else None)
                for name, values in energy.items()
            }
    if "kwh" not in spec.channels:
        by_rate = sum(np.nansum(energy[name], dtype=np.float64) for name in IMPORTS if name in energy)
        notes.kwh["in the total but in no tariff period"] += float(np.nansum(energy["kwh"], dtype=np.float64) - by_rate)
    if "peak_kwh" in spec.channels:
        for name, registers in (("peak_kwh", ("import_sharp", "import_peak")), ("valley_kwh", ("import_valley",))):
            if (total := total_of(energy, registers)) is not None:
                energy[name] = total
    return energy
