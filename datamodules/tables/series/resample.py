"""Finer readings summed into what a task takes."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from datamodules.tables.model import REGISTERS, SLOTS_PER_DAY, TARIFF_PERIODS
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.axis import INTERVALS, TimeAxis
from datamodules.tables.spec import TableSpec, Unit

ENOUGH = 0.9  # of a day's or month's readings, for its sum to be scaled up to the whole
IMPORTS = REGISTERS[: len(TARIFF_PERIODS)]
Energy = dict[str, np.ndarray]  # by channel: [meters or customers, times]


def task_unit(axis: TimeAxis, spec: TableSpec) -> Unit | None:
    """The finest of the task's units that these readings can fill."""
    return next((unit for unit in spec.units if "mDM".index(unit) >= "mDM".index(axis.unit)), None)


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


def spread_longer_intervals(values: np.ndarray, axis: TimeAxis, power: bool, notes: Counter[str]) -> None:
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


def add_up(parts: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Sums of consecutive rows of [rows, times]. A gap in a row that is in service is a gap in the sum."""
    known = ~np.isnan(parts)
    in_service = np.maximum.accumulate(known, axis=1) & np.maximum.accumulate(known[:, ::-1], axis=1)[:, ::-1]
    sums = np.add.reduceat(np.where(in_service, parts, 0), starts)
    return np.where(np.logical_or.reduceat(known, starts), sums, np.nan)


def total_of(energy: Energy, channels: Collection[str]) -> np.ndarray | None:
    """A gap in any register that a customer has is a gap in the total."""
    parts = [energy[name] for name in channels if name in energy]
    if len(parts) <= 1:
        return parts[0] if parts else None
    unknown = np.isnan(parts)
    lacking = (unknown & ~unknown.all(axis=2, keepdims=True)).any(axis=0) | unknown.all(axis=0)
    return np.where(lacking, np.nan, np.nansum(parts, axis=0))


def _half_hours(values: np.ndarray, step: int) -> np.ndarray:
    if step == 60:
        return np.repeat(values / 2, 2, axis=1)
    return values if step == 30 else values.reshape(len(values), -1, 30 // step).sum(axis=2)


def _sums(values: np.ndarray, days: np.ndarray, unit: str, notes: Counter[str] | None = None) -> np.ndarray:
    """[customers, days, readings of a day] summed by day or month."""
    periods, starts = np.unique(days.astype(f"datetime64[{unit}]"), return_index=True)
    expected = ((periods + 1).astype(days.dtype) - periods.astype(days.dtype)).astype(int) * values.shape[2]
    sums = np.add.reduceat(np.nansum(values, axis=2, dtype=np.float64), starts, axis=1)
    counts = np.add.reduceat((~np.isnan(values)).sum(axis=2), starts, axis=1)
    enough = (counts >= ENOUGH * expected) & (counts > 0)
    if notes is not None:
        name = "days" if unit == "D" else "months"
        notes[f"{name} with a few readings missing, scaled up"] += int((enough & (counts < expected)).sum())
        notes[f"{name} with too few readings, left as gaps"] += int((~enough & (counts > 0)).sum())
    return np.where(enough, sums * expected / np.maximum(counts, 1), np.nan)


def _from_intervals(
    energy: Energy, axis: TimeAxis, spec: TableSpec, options: ReadOptions, notes: Counter[str]
) -> Energy:
    unit = task_unit(axis, spec) or axis.unit
    if axis.step == 60 and unit == "m":
        notes["hourly readings, shared evenly between two half hours"] += int((~np.isnan(energy["kwh"])).sum())
    if unit == "m":
        return {"kwh": _half_hours(energy["kwh"], axis.step)}
    days, sums = np.unique(axis.times.astype("datetime64[D]")), {}
    tariff = getattr(options, spec.tariff).periods() if spec.tariff else np.array([], int)
    for flow, channel in (("import", "kwh"), ("export", "export_kwh")):
        if channel in energy and (flow == "import" or any(name.startswith(flow) for name in spec.channels)):
            energy[channel][:, axis.skipped] = 0
            slots = _half_hours(energy[channel], axis.step).reshape(-1, len(days), SLOTS_PER_DAY)
            sums[channel] = _sums(slots, days, unit, notes if flow == "import" else None)
            for period in np.unique(tariff):
                sums[f"{flow}_{TARIFF_PERIODS[period]}"] = _sums(slots[..., tariff == period], days, unit)
    return sums


def for_task(energy: Energy, axis: TimeAxis, spec: TableSpec, options: ReadOptions, notes: Counter[str]) -> Energy:
    """The task's channels on the task's calendar. Channels that the readings cannot give are left out."""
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
    if "peak_kwh" in spec.channels:
        for name, registers in (("peak_kwh", ("import_sharp", "import_peak")), ("valley_kwh", ("import_valley",))):
            if (total := total_of(energy, registers)) is not None:
                energy[name] = total
    return energy
