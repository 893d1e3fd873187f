"""What a source holds and what each task would get of it, whatever its size."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from tempfile import TemporaryFile

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.bills.assemble import ESTIMATED_BILLS, MISSING_BILLS, assemble_bills
from datamodules.tables.bills.monthly import measured
from datamodules.tables.bills.survey import BillSurvey, survey_bills
from datamodules.tables.catalog import Source, has_indexes, open_catalog
from datamodules.tables.fleet import PARTITION_CELLS, deal_rows
from datamodules.tables.model import Series
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.assemble import GAPS, MAX_VALUES, NEGATIVES, SPIKES, Totals, assemble, size_of
from datamodules.tables.series.dials import RESETS, ROLL_OVERS
from datamodules.tables.series.grid import CONFLICTS, REPEATS
from datamodules.tables.series.resample import SCALED_UP, unmet_need
from datamodules.tables.series.rows import IMPORTS, stored_rows
from datamodules.tables.series.scan import ESTIMATES
from datamodules.tables.side.joining import all_cases_were_inspections, among
from datamodules.tables.spec import TableSpec
from datamodules.tables.survey import UNREAD_CUSTOMERS, Survey, survey

COUNTED = {
    "gaps": (GAPS, MISSING_BILLS),
    "duplicates": (REPEATS,),
    "conflicts": (CONFLICTS,),
    "estimates": (ESTIMATES, ESTIMATED_BILLS),
    "negatives": (NEGATIVES,),
    "spikes": (SPIKES,),
    "resets": (RESETS,),
    "roll_overs": (ROLL_OVERS,),
}
_AS_READ = TableSpec("readings", ("m", "D", "M"))


@dataclass(frozen=True)
class Supply:
    """What training gets, under default settings: `kwh` is `total_kwh`, less the dropped and with the scaled up."""

    customers: int
    left_out: int  # customers with readings, but too few or no label
    total_kwh: float  # of the table that the task reads
    kwh: float
    scaled_up_kwh: float
    dropped_kwh: dict[str, float]  # by cause


@dataclass(frozen=True)
class Summary:
    layout: str
    columns: dict[str, list[str]]  # from our names to the files'
    simulated: bool
    customers: int  # in the readings
    first: str
    last: str
    days: int
    interval: str
    total_kwh: float
    dropped_kwh: dict[str, float]  # by cause; in the files, but not in `total_kwh`
    tables: dict[str, int]  # rows of each side table
    notes: dict[str, int]
    obstacles: dict[str, str | None]  # why the data cannot train each task's models
    training: dict[str, Supply]  # for each task that the readings can feed

    def counts(self) -> dict[str, int]:
        return {name: sum(self.notes.get(note, 0) for note in notes) for name, notes in COUNTED.items()}


@dataclass
class _Trainable:
    """The customers and the energy that have enough readings for a task, added up over partitions."""

    spec: TableSpec
    totals: Totals = field(default_factory=Totals)
    customers: int = 0
    kwh: float = 0.0

    def add(self, series: Series, labelled: pd.Series) -> None:
        spec, days = self.spec, series.times.astype("datetime64[D]")
        periods = {"W": (days.astype(int) + 3) // 7, "M": days.astype("datetime64[M]"), None: np.zeros(len(days))}
        starts = np.unique(periods[spec.period], return_index=True)[1]
        uses = ("kwh",) if "kwh" in spec.channels else IMPORTS
        values = series.values[..., [name in uses for name in spec.channels]]
        kwh = np.add.reduceat(np.nansum(values, axis=2), starts, axis=1, dtype=np.float64)
        enough = np.add.reduceat(~np.isnan(values).all(axis=2), starts, axis=1, dtype=int) >= spec.min_readings
        runs = enough
        for _ in range(spec.min_periods - 1):
            runs = runs[:, 1:] & runs[:, :-1]
        known = among(series.ids.to_series(), labelled) if spec.needs_label else np.ones(len(kwh), bool)
        usable = runs.any(axis=1) & known
        trained = enough & usable[:, None]
        self.customers += int(usable.sum())
        self.kwh += float(kwh[trained].sum())
        self.totals.summing.kwh["of customers with no label"] += float(kwh[~known].sum())
        self.totals.summing.kwh["in periods with too few readings to train on"] += float(
            kwh[~trained & known[:, None]].sum()
        )

    def supply(self, customers: int) -> Supply:
        total, dropped = self.totals.total_kwh, dict(self.totals.summing.kwh)
        scaled_up = -dropped.pop(SCALED_UP, 0.0)
        rounded = round(total, 3), round(self.kwh, 3), round(scaled_up, 3) + 0.0
        return Supply(self.customers, customers - self.customers, *rounded, _worth_naming(dropped, total))


def _worth_naming(kwh: Mapping[str, float], total: float) -> dict[str, float]:
    """Sums in single precision leave a trace where nothing was lost."""
    return {cause: round(amount, 3) for cause, amount in kwh.items() if abs(amount) > max(1e-3, 1e-6 * total)}


def _labelled(found: Survey | BillSurvey) -> pd.Series:
    customers = found.side.get("customers", pd.DataFrame())
    return customers["customer_id"][customers["label"].notna()] if "label" in customers else pd.Series(dtype="str")


def _unmet_need(found: Survey, spec: TableSpec) -> str | None:
    if spec.needs_label and _labelled(found).empty:
        return "needs a label column to train, though not to score"
    need = unmet_need(found.schema.axis, found.schema.channels, spec)
    if not need and size_of(len(found.meters), found.schema, spec) > MAX_VALUES:
        return f"would hold over {MAX_VALUES:,} values; train on fewer customers, or set first_day"
    return need


def _assembled(found: Survey, specs: list[TableSpec], progress: bool) -> dict[TableSpec, _Trainable]:
    """Assemble each task's series, a few customers at a time, by the code that training runs."""
    trainable, labelled = {spec: _Trainable(spec) for spec in specs}, _labelled(found)
    size = max(1, 4 * PARTITION_CELLS // max(size_of(1, found.schema, spec) for spec in specs))
    parts = pd.factorize(found.meters["customer_id"])[0] // size
    with TemporaryFile(buffering=0) as dealt:
        for part, stored in enumerate(deal_rows(found, parts.astype(np.min_scalar_type(parts[-1])), dealt, progress)):
            rows, meters = partial(stored_rows, dealt, stored), found.meters[parts == part]
            for spec, own in trainable.items():
                own.add(assemble(rows, meters, found.schema, spec, own.totals), labelled)
    return trainable


def _describe(found: Survey, specs: Mapping[str, TableSpec], progress: bool) -> Summary:
    schema, axis = found.schema, found.schema.axis
    obstacles = {name: _unmet_need(found, spec) for name, spec in specs.items()}
    fed = {name: spec for name, spec in specs.items() if not obstacles[name]}
    base = next((spec for spec in fed.values() if axis.finest_unit in spec.units), _AS_READ)
    trainable = _assembled(found, [base, *fed.values()], progress)
    totals = trainable[base].totals
    if not totals.columns:
        raise InputError(f"{schema.where} holds no usable readings: all are negative, or lone register readings.")
    first, last = axis.times[[min(totals.columns), max(totals.columns)]]
    days = int(((last + axis.step).astype("datetime64[m]") - first) / np.timedelta64(1, "D"))
    customers = found.meters["customer_id"].nunique() - found.notes[UNREAD_CUSTOMERS]
    training = {name: trainable[spec].supply(customers) for name, spec in fed.items()}
    for name, spec in fed.items():
        if days < spec.min_days:
            obstacles[name] = f"needs at least {spec.min_days} days of readings"
        elif not training[name].customers:
            obstacles[name] = "needs more complete readings: no customer has enough in one period"
    # Rows were counted as written: a register's values are no energy, and a power lasts for its interval.
    factor = 0 if schema.cumulative else axis.hours if schema.power else 1
    dropped = {cause: kwh * factor for cause, kwh in (found.notes.kwh | totals.notes.kwh).items()}
    shown = "datetime64[s]" if axis.unit == "m" else "datetime64[D]"
    return Summary(
        layout=found.layout,
        columns=found.columns,
        simulated=found.simulated,
        customers=customers,
        first=str(first.astype(shown)),
        last=str(last.astype(shown)),
        days=days,
        interval=axis.interval,
        total_kwh=round(totals.total_kwh, 3),
        dropped_kwh=_worth_naming(dropped, 0),
        tables={name: len(table) for name, table in found.side.items()},
        notes=dict(found.notes + Notes(totals.counts)),
        obstacles=obstacles,
        training=training,
    )


def _label_hint(found: BillSurvey) -> str:
    need = "needs labels to train, though not to score: a label column, cases or inspections"
    if not found.possible_labels:
        return need
    where, name = found.possible_labels[0]
    return f"{need}. {where} has 0 or 1 under '{name}'; if 1 is a thief, set {option(f'columns.label={name}')}"


def _known_by_bills(found: BillSurvey) -> pd.Series:
    """The customers who have a label, or are given one by the cases and the inspections."""
    labelled = _labelled(found)
    if labelled.empty and "cases" in found.side and not all_cases_were_inspections(found.side):
        return found.meters["customer_id"]
    visited = [found.side[name]["customer_id"] for name in ("cases", "inspections") if name in found.side]
    return pd.concat([labelled, *visited]) if len(labelled) or "cases" in found.side else labelled


def _describe_bills(found: BillSurvey, tasks: list[str], progress: bool) -> Summary:
    """Assemble the bills, a few customers at a time, by the code that training runs."""
    ids, known, notes = found.meters["customer_id"], _known_by_bills(found), found.notes
    parts = np.arange(len(ids)) // max(1, PARTITION_CELLS // found.cells_each)
    sums, days = Counter[str](), []
    with TemporaryFile(buffering=0) as dealt:
        for part, stored in enumerate(deal_rows(found, parts, dealt, progress)):
            own = ids[parts == part]
            bills = assemble_bills(partial(stored_rows, dealt, stored), own, found.schema, notes)[1]
            electric, kwh = (bills["commodity"] == "electricity").to_numpy(), np.nan_to_num(measured(bills).kwh)
            customer = bills["customer_id"].cat.codes.to_numpy()
            trained = electric & among(own, known)[customer]
            sums.update(total=kwh[electric].sum(), kwh=kwh[trained].sum(), trained=len(np.unique(customer[trained])))
            sums.update(bills=len(bills), gas=int((~electric).sum()))
            days += [bills["date"].min(), bills["date"].max()]
    customers, total, kwh = len(ids) - notes[UNREAD_CUSTOMERS], round(sums["total"], 3), round(sums["kwh"], 3)
    first, last = pd.Series(days).agg(["min", "max"])
    unlabelled = _worth_naming({"of customers with no label": total - kwh}, total)
    supply = Supply(sums["trained"], customers - sums["trained"], total, kwh, 0.0, unlabelled)
    notes["bills for gas, kept beside those for electricity"] = sums["gas"]
    return Summary(
        layout="a row per bill",
        columns=found.columns,
        simulated=found.simulated,
        customers=customers,
        first=str(first.date()),
        last=str(last.date()),
        days=(last - first).days + found.schema.usual_days,
        interval=f"about {found.schema.usual_days} days",
        total_kwh=total,
        dropped_kwh={},
        tables={"bills": sums["bills"]} | {name: len(table) for name, table in found.side.items()},
        notes=dict(+notes),
        obstacles=dict.fromkeys(tasks, None if supply.customers else _label_hint(found)),
        training=dict.fromkeys(tasks, supply),
    )


def _of_bills(source: Source, options: ReadOptions, tasks: list[str], progress: bool) -> Summary:
    with TemporaryFile(buffering=0) as spool:
        return _describe_bills(survey_bills(source, options, spool, progress), tasks, progress)


def _of_readings(
    source: Source, options: ReadOptions, specs: Mapping[str, TableSpec], progress: bool
) -> tuple[Summary, bool]:
    """And whether the source may hold bills."""
    # Temporary files have no name, so a process that is killed leaves no readings behind.
    with TemporaryFile(buffering=0) as spool:
        found = survey(source, None, options, spool, progress)
        seldom = found.schema.axis.finest_unit == "M" and found.layout in ("a row per reading", "meter registers")
        has_bills = seldom or "bills" in found.tables
        apart = {name: spec for name, spec in specs.items() if spec.name in set(found.tables) - {found.table}}
        summary = _describe(found, {name: spec for name, spec in specs.items() if name not in apart}, progress)
        for name, spec in apart.items():
            found = survey(source, TableSpec(spec.name, _AS_READ.units), options, spool, progress)
            own = _describe(found, {name: spec}, progress)
            summary.obstacles.update(own.obstacles)
            summary.training.update(own.training)
    return summary, has_bills


def _with_obstacle(summary: Summary, tasks: Iterable[str], obstacle: str) -> Summary:
    return replace(summary, obstacles=dict.fromkeys(tasks, obstacle) | summary.obstacles)


def _of_both(source: Source, options: ReadOptions, specs: Mapping[str, TableSpec], progress: bool) -> Summary:
    billing = [name for name, spec in specs.items() if spec.keeps_bills]
    others = {name: spec for name, spec in specs.items() if name not in billing}
    with ExitStack() as opened:
        catalog = open_catalog(source, options, opened)
    only_bills = bool(billing) and catalog.mains == ("bills",)
    if only_bills and has_indexes(catalog.sheets["bills"][0].header):
        summary = _of_bills(source, options, billing, progress)
        return _with_obstacle(summary, others, "was not tried on bills that have the meters' indexes")
    try:
        summary, has_bills = _of_readings(source, options, others, progress)
    except InputError as error:
        if not only_bills:
            raise
        return _with_obstacle(_of_bills(source, options, billing, progress), others, f"cannot read these: {error}")
    if not (billing and has_bills):
        return _with_obstacle(summary, billing, "needs a row for each bill")
    try:
        of_bills = _of_bills(source, options, billing, progress)
    except InputError as error:
        return _with_obstacle(summary, billing, f"cannot read these as bills: {error}")
    return replace(
        summary, obstacles=summary.obstacles | of_bills.obstacles, training=summary.training | of_bills.training
    )


def summarise(source: Source, options: ReadOptions, specs: Mapping[str, TableSpec], progress: bool = False) -> Summary:
    """The facts are those of the finest table of readings. A task that has a table of its own is judged on that."""
    summary = _of_both(source, options, specs, progress)
    return replace(summary, obstacles={name: summary.obstacles[name] for name in specs})
