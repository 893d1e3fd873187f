"""Outages and impossible readings as gaps. Training and scoring both start from this."""

from dataclasses import replace

import numpy as np
import pandas as pd

from datamodules.cleaning.outages import outlasts_a_fault, shared_zeros, unbilled_supply
from datamodules.cleaning.spikes import impossible_readings
from datamodules.features.history import imported_kwh
from datamodules.features.neighbours import area_codes
from datamodules.tables.model import DATE, Tables
from datamodules.tables.spec import TableSpec

OUTAGES = "zeros that neighbours share, as in an outage, taken as gaps"
IMPOSSIBLE = "impossibly large readings, taken as gaps"


def with_gaps(tables: Tables, spec: TableSpec, witnesses: np.ndarray | None = None) -> Tables:
    """`witnesses` marks the customers whose readings may bear on the others'. By default all may."""
    series, kwh, (area, area_ids) = tables.series, imported_kwh(tables, spec), area_codes(tables)
    unit, notes, side = np.datetime_data(series.times.dtype)[0], dict(tables.notes), dict(tables.side)
    outage = shared_zeros(kwh, area, np.ones(len(area), bool) if witnesses is None else witnesses)
    impossible = impossible_readings(kwh, unit)
    if not (outage.any() or impossible.any()):
        return tables

    if unit == "D" and "line_loss" in side:
        unbilled = unbilled_supply(tables, outage)
        outage &= ~(unbilled & outlasts_a_fault(kwh))
        for name, count in pd.Series(area_ids[area][unbilled[:, -1]]).value_counts().items():
            notes[f"meters of area {name} at zero together, though it is still supplied: check it"] = count
        # What such a day billed is no truer than its readings.
        customer, day = np.nonzero(outage | impossible)
        untrue = pd.MultiIndex.from_arrays([area_ids[area[customer]], series.times[day].astype(DATE)])
        loss = side["line_loss"]
        side["line_loss"] = loss[~pd.MultiIndex.from_frame(loss[["area_id", "date"]]).isin(untrue)]
    notes |= {note: int(mask.sum()) for note, mask in ((OUTAGES, outage), (IMPOSSIBLE, impossible)) if mask.any()}
    values = np.where((outage | impossible)[:, :, None], np.nan, series.values)
    return replace(tables, series=replace(series, values=values), side=side, notes=notes)
