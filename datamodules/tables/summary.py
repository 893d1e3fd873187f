"""What a source holds, whatever its size."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.assemble import GAPS, NEGATIVES, SPIKES, Tally, assemble
from datamodules.tables.catalog import Source
from datamodules.tables.dials import RESETS, ROLL_OVERS
from datamodules.tables.fleet import PARTITION_CELLS, deal_rows
from datamodules.tables.grid import CONFLICTS, REPEATS
from datamodules.tables.options import ReadOptions
from datamodules.tables.resample import obstacle
from datamodules.tables.rows import stored_rows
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
    if spec.unit is None and "label" not in found.side.get("customers", ()):
        return "needs a label column to train, though not to score"
    least, in_words = spec.shortest
    too_short = f"needs at least {in_words} of readings" if days < least else None
    return obstacle(found.form.calendar, found.form.channels, spec) or too_short


def summarise(source: Source, options: ReadOptions, specs: Mapping[str, TableSpec], progress: bool = False) -> Summary:
    # These files have no name, so a process that is killed leaves no readings behind.
    with TemporaryFile(buffering=0) as spool, TemporaryFile(buffering=0) as dealt:
        found = survey(source, None, options, spool, progress)
        form, calendar, tally = found.form, found.form.calendar, Tally(found.notes)
        size = max(1, 4 * PARTITION_CELLS // (form.width * len(form.channels)))
        parts = pd.factorize(found.meters["customer_id"])[0] // size
        spec = READINGS_TABLE if calendar.unit == "m" else LABELLED_TABLE
        for part, offsets in enumerate(deal_rows(found, parts.astype(np.min_scalar_type(parts[-1])), dealt, progress)):
            assemble(partial(stored_rows, dealt, offsets), found.meters[parts == part], form, spec, tally)
    if not tally.columns:
        raise InputError(f"{found.form.where} holds no usable readings: all are negative, or lone register readings.")
    first, last = calendar.times[[min(tally.columns), max(tally.columns)]]
    days = int(((last + calendar.step).astype("datetime64[m]") - first) / np.timedelta64(1, "D"))
    shown = "datetime64[s]" if calendar.unit == "m" else "datetime64[D]"
    return Summary(
        layout=found.layout,
        simulated=found.simulated,
        customers=found.meters["customer_id"].nunique() - tally.notes[UNREAD_CUSTOMERS],
        first=str(first.astype(shown)),
        last=str(last.astype(shown)),
        days=days,
        interval=calendar.interval,
        total_kwh=round(tally.total_kwh, 3),
        tables={name: len(table) for name, table in found.side.items()},
        notes=dict(+tally.notes),
        obstacles={name: _obstacle(found, spec, days) for name, spec in specs.items()},
    )
