"""From rows to the table of bills. Whole sources and partitions of them are cleaned by this same code."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.bills.monthly import meter_numbers, monthly_series
from datamodules.tables.bills.scan import FIELDS, attribute_fields
from datamodules.tables.cells.sheet import cell_text
from datamodules.tables.model import BILL_COLUMNS, Series
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.assemble import NEGATIVES
from datamodules.tables.series.bills import MONTH
from datamodules.tables.series.dials import RESETS, ROLL_OVERS
from datamodules.tables.series.grid import COMMON_CONFLICTS, CONFLICTS, REPEATS, Chunks

NO_DAY = -1 << 30
LONGEST_BILL = 36  # months; a column that states more holds something else
SAME_READING = 45  # days by which a bill's stated months may miss the wait since the bill before
MISSING_BILLS = "bills that follow a missing one, which is left as a gap"
ESTIMATED_BILLS = "estimated bills, added to their meter's next reading"


@dataclass(frozen=True)
class BillSchema:
    """What is true of all the bills of a source."""

    where: str
    options: ReadOptions
    months: np.ndarray  # of the series
    usual_days: int  # between a meter's bills
    words: dict[str, list[str]]  # by attribute


def _columns(chunks: Chunks, schema: BillSchema) -> dict[str, np.ndarray]:
    """A part of the table may lack some attributes."""
    blank = {
        field: value for name in schema.words for field, value in zip(attribute_fields(name), (np.nan, -1), strict=True)
    }
    parts = [rows for _, rows in chunks()] or [np.empty(0, list(FIELDS.items()))]
    return {
        name: np.concatenate(
            [rows[name] if name in (rows.dtype.names or ()) else np.full(len(rows), blank[name]) for rows in parts]
        )
        for name in (*FIELDS, *blank)
    }


def _same_as_next(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    first, second = values[rows], values[rows + 1]
    return (first == second) | ((first != first) & (second != second))


def _one_row_each(columns: dict[str, np.ndarray], schema: BillSchema, notes: Notes) -> dict[str, np.ndarray]:
    """Each meter's bills in order. Two on one day are two bills only if their indexes or their starts differ."""
    meter = meter_numbers(columns["meter"], columns["serial"], columns["gas"])
    key = meter << 16 | columns["date"]
    index = columns["reading_start"]
    order = np.lexsort((columns["start_date"], index, key))
    columns = {name: values[order] for name, values in (columns | {"chain": meter}).items()}
    twice = np.flatnonzero(np.diff(key[order]) == 0)
    twice = twice[_same_as_next(columns["reading_start"], twice) & _same_as_next(columns["start_date"], twice)]
    repeats = np.logical_and.reduce([_same_as_next(values, twice) for values in columns.values()])
    if (~repeats).sum() > max(2, COMMON_CONFLICTS * len(key)) and schema.options.conflicts != "last":
        raise InputError(
            f"{schema.where}: {(~repeats).sum():,} of {len(key):,} bills share their customer and date with another. "
            f"Name the column that tells them apart, with {option('columns.meter_id=NAME')} or columns.commodity, or "
            "let later rows win with conflicts=last."
        )
    # An estimate never replaces a measurement.
    twice += ~columns["estimated"][twice] & columns["estimated"][twice + 1]
    notes[REPEATS] += int(repeats.sum())
    notes[CONFLICTS] += int((~repeats).sum())
    return {name: np.delete(values, twice) for name, values in columns.items()}


def _energy(columns: dict[str, np.ndarray], notes: Notes) -> np.ndarray:
    """As stated, or else from the indexes."""
    stated, start, end = columns["kwh"], columns["reading_start"], columns["reading_end"]
    step, capacity = end - start, 10 ** np.ceil(np.log10(np.fmax(start, 1) + 1e-6))
    fell = np.isnan(stated) & (step < 0)
    rolled = fell & (capacity >= 1e3) & (step + capacity <= 0.2 * capacity)
    settles = (np.diff(columns["chain"], prepend=-1) == 0) & np.roll(columns["estimated"], 1)  # an estimate too high
    reset = fell & ~rolled & ~settles
    notes[ROLL_OVERS] += int(rolled.sum())
    notes[RESETS] += int(reset.sum())
    step = np.where(reset, np.nan, step + rolled * capacity)
    return np.where(np.isnan(stated), (step * columns["multiplier"] * columns["unit"]).round(4), stated)


def _starts(columns: dict[str, np.ndarray], follows: np.ndarray, schema: BillSchema, notes: Notes) -> np.ndarray:
    """After a missing bill, the next must not be spread over both periods: that would show a drop in use."""
    end, stated, months = columns["date"], columns["start_date"], columns["months"]
    before = np.where(follows, np.roll(end, 1), np.nan)
    wait = np.where(end > before, end - before, np.nan)
    usual = pd.Series(wait).groupby(columns["chain"]).transform("median").fillna(schema.usual_days).to_numpy()
    step = columns["reading_start"] - np.roll(columns["reading_end"], 1)
    reaches_back = np.where(
        np.isnan(months),
        np.where(np.isnan(step), wait <= 1.5 * usual, (step == 0) | (wait <= 1.5 * usual)),
        (wait <= months * MONTH + SAME_READING) | (step == 0),
    )
    length = np.where(np.isnan(months), usual, months * MONTH)
    start = np.where(reaches_back & (wait > 0), before, end - length.round())
    notes[MISSING_BILLS] += int(((stated == NO_DAY) & (start > before)).sum())

    # Where a meter's bills start on the day after the last one closed, that first day is their own.
    own_day = pd.Series(stated == before + 1).groupby(columns["chain"]).transform("any").to_numpy()
    return np.where((stated != NO_DAY) & (stated - own_day < end), stated - own_day, start).astype(np.int64)


def _attribute(columns: dict[str, np.ndarray], name: str, words: list[str]) -> np.ndarray | pd.Categorical:
    numbers, codes = (columns[field] for field in attribute_fields(name))
    numbers = np.where(np.isfinite(numbers), numbers, np.nan).astype(np.float32)
    if not words:
        return numbers
    places, distinct = pd.factorize(numbers, sort=True)
    texts = pd.Index([*words, *(cell_text(float(str(number))) for number in distinct)], dtype="str")
    return pd.Categorical.from_codes(np.where(places >= 0, places + len(words), codes), texts)


def assemble_bills(chunks: Chunks, ids: pd.Series, schema: BillSchema, notes: Notes) -> tuple[Series, pd.DataFrame]:
    columns = _one_row_each(_columns(chunks, schema), schema, notes)
    follows = np.diff(columns["chain"], prepend=-1) == 0
    lone_index = np.isnan(columns["reading_start"]) & follows
    columns["reading_start"] = np.where(lone_index, np.roll(columns["reading_end"], 1), columns["reading_start"])
    columns["multiplier"] = np.where(columns["multiplier"] > 0, columns["multiplier"], 1)
    absurd = (columns["months"] <= 0) | (columns["months"] > LONGEST_BILL)
    columns["months"][absurd] = np.nan
    columns |= {"kwh": _energy(columns, notes), "start_date": _starts(columns, follows, schema, notes)}
    notes["numbers of months that no bill can cover, passed over"] += int(absurd.sum())
    notes[ESTIMATED_BILLS] += int(columns["estimated"].sum())
    notes[NEGATIVES] += int(((columns["kwh"] < 0) & ~(follows & np.roll(columns["estimated"], 1))).sum())

    key = (columns["meter"].astype(np.int64) << 16 | columns["date"]) << 1 | columns["gas"]
    order = np.lexsort((np.where(np.isnan(columns["reading_start"]), columns["kwh"], columns["reading_start"]), key))
    columns = {name: values[order] for name, values in columns.items()}
    columns |= {name: columns[name].astype("datetime64[D]") for name in ("date", "start_date")}
    meters = pd.factorize(columns["chain"])[0]
    columns["meter_id"] = meters - meters[np.searchsorted(columns["meter"], columns["meter"])]
    bills = pd.DataFrame(
        {
            "customer_id": pd.Categorical.from_codes(columns["meter"], pd.Index(ids.array)),
            **{name: columns[name].astype(kind) for name, kind in BILL_COLUMNS.items() if kind != "category"},
            "commodity": pd.Categorical.from_codes(columns["gas"].astype(np.int8), ["electricity", "gas"]),
            **{name: _attribute(columns, name, words) for name, words in schema.words.items()},
        }
    )
    return monthly_series(bills, schema.months), bills
