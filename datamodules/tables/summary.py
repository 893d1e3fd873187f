"""What a source holds, whatever its size."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.catalog import Source
from datamodules.tables.fleet import PARTITION_CELLS, deal_rows
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.assemble import GAPS, NEGATIVES, SPIKES, Totals, assemble
from datamodules.tables.series.dials import RESETS, ROLL_OVERS
from datamodules.tables.series.grid import CONFLICTS, REPEATS
from datamodules.tables.series.resample import unmet_need
from datamodules.tables.series.rows import stored_rows
from datamodules.tables.spec import LABELLED_TABLE, READINGS_TABLE, TableSpec
from datamodules.tables.survey import UNREAD_CUSTOMERS, Survey, survey

COUNTED = {
    "gaps": GAPS,
    "duplicates": REPEATS,
    "conflicts": CONFLICTS,
    "negatives": NEGATIVES,
    "spikes": SPIKES,
    "resets": RESETS,
    "roll_overs": ROLL_OVERS,
}


@dataclass(frozen=True)
class Summary:
    layout: str
    simulated: bool
    customers: int  # in the readings
    first: str
    last: str
    days: int
    interval: str
    total_kwh: float
    tables: dict[str, int]  # rows of each side table
    notes: dict[str, int]
    obstacles: dict[str, str | None]  # why the data cannot train each task's models


def _obstacle(found: Survey, spec: TableSpec, days: int) -> str | None:
    if spec.needs_label and "label" not in found.side.get("customers", ()):
        return "needs a label column to train, though not to score"
    too_short = f"needs at least {spec.min_days} days of readings" if days < spec.min_days else None
    return unmet_need(found.schema.axis, found.schema.channels, spec) or too_short


def summarise(source: Source, options: ReadOptions, specs: Mapping[str, TableSpec], progress: bool = False) -> Summary:
    # These files have no name, so a process that is killed leaves no readings behind.
    with TemporaryFile(buffering=0) as spool, TemporaryFile(buffering=0) as dealt:
        found = survey(source, None, options, spool, progress)
        schema, axis, tally = found.schema, found.schema.axis, Totals(found.notes)
        size = max(1, 4 * PARTITION_CELLS // (schema.width * len(schema.channels)))
        parts = pd.factorize(found.meters["customer_id"])[0] // size
        spec = READINGS_TABLE if axis.unit == "m" else LABELLED_TABLE
        for part, offsets in enumerate(deal_rows(found, parts.astype(np.min_scalar_type(parts[-1])), dealt, progress)):
            assemble(partial(stored_rows, dealt, offsets), found.meters[parts == part], schema, spec, tally)
    if not tally.columns:
        raise InputError(f"{found.schema.where} holds no usable readings: all are negative, or lone register readings.")
    first, last = axis.times[[min(tally.columns), max(tally.columns)]]
    days = int(((last + axis.step).astype("datetime64[m]") - first) / np.timedelta64(1, "D"))
    shown = "datetime64[s]" if axis.unit == "m" else "datetime64[D]"
    return Summary(
        layout=found.layout,
        simulated=found.simulated,
        customers=found.meters["customer_id"].nunique() - tally.notes[UNREAD_CUSTOMERS],
        first=str(first.astype(shown)),
        last=str(last.astype(shown)),
        days=days,
        interval=axis.interval,
        total_kwh=round(tally.total_kwh, 3),
        tables={name: len(table) for name, table in found.side.items()},
        notes=dict(+tally.notes),
        obstacles={name: _obstacle(found, spec, days) for name, spec in specs.items()},
    )
