"""One pass over the bills: their rows go to disk, and their customers, dates, meters and words are numbered."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from datamodules.errors import InputError
from datamodules.tables.bills.columns import BillColumns, bill_columns
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions
from datamodules.tables.series.amounts import Amounts
from datamodules.tables.series.qualifiers import Qualifiers
from datamodules.tables.series.rows import Codebook, Stored, keep, read_ahead, store_rows
from datamodules.tables.series.scan import UNPLACED
from datamodules.tables.side.attributes import DescribedCustomers
from datamodules.tables.values.numbers import read_number
from datamodules.tables.values.units import KWH_PER_UNIT, POWER
from datamodules.tables.values.words import as_text, clean_id, clean_text, distinct, is_total

FOREIGN = "bills for neither gas nor the use of electricity, not read"
MOST_WORDS = 5_000  # of one attribute; any more are names or free text, and are not kept
SAMPLED_CUSTOMERS = 2_000
# `meter` is the customer's number, as in the rows of readings. An attribute has a field for numbers and one for words.
FIELDS = {
    "meter": np.int32,
    "date": np.int32,
    "start_date": np.int32,
    "serial": np.int32,
    "kwh": np.float64,
    "reading_start": np.float64,
    "reading_end": np.float64,
    "multiplier": np.float32,
    "unit": np.float32,  # of the indexes, in kWh
    "months": np.float32,
    "estimated": np.bool_,
    "gas": np.bool_,
}


def attribute_fields(name: str) -> tuple[str, str]:
    """In ASCII, as NumPy's files have their fields' names."""
    return f"number {name!a}", f"word {name!a}"


def _clean_date(text: str) -> str | None:
    return None if is_total(text) else clean_text(text)


def _numbered(book: Codebook[str], column: pa.Array) -> np.ndarray:
    places, texts = distinct(column)
    return book.encode(texts).take(places)


class BillScan:
    def __init__(self, spool: IO[bytes], options: ReadOptions, notes: Notes) -> None:
        self.spool, self.options, self.notes = spool, options, notes
        self.stored: Stored = []
        self.customers: Codebook[str] = Codebook(lambda text: clean_id(text, self._where))
        self.dates: Codebook[str] = Codebook(_clean_date)
        self.serials: Codebook[str] = Codebook(lambda text: text.strip().lstrip("'0"))
        self.words: dict[str, Codebook[str]] = {}  # by attribute
        self.origins: list[str] = []  # by date: where it was first seen
        self.closings = np.zeros(0, np.int64)  # by date: the bills that close on it
        self.billed = np.zeros(0, bool)  # by customer
        self.sample: list[pd.DataFrame] = []  # the bills of the first customers
        self.attributes: list[pd.DataFrame] = []  # of customers
        self.columns: defaultdict[str, dict[str, None]] = defaultdict(dict)  # from our names to the files'
        self._qualifiers, self._where = Qualifiers(options), ""

    def read(self, sheet: Sheet, on_rows: Callable[[int], object]) -> None:
        columns = bill_columns(sheet, self.options, self._qualifiers)
        key = columns.roles["customer_id"]
        self._where = sheet.where(key)
        indexes = {role: [columns.roles[role]] for role in ("reading_start", "reading_end") if role in columns.roles}
        channels = indexes | ({"kwh": columns.energy} if columns.energy else {})
        amounts, described = Amounts(sheet, channels, self.options, self.notes), DescribedCustomers(columns.of_customer)
        if any(amounts.unit(place) in POWER for places in channels.values() for place in places):
            raise InputError(f"{sheet.header.where}: the values are in kW, not energy. Name a column of kWh.")
        for name in columns.attributes:
            self.words.setdefault(name, Codebook(clean_text))
        with closing(sheet.batches(columns.used)) as batches, closing(read_ahead(batches)) as ahead:
            for cells in ahead:
                if count := len(cells[key]):
                    self._store(self._rows(sheet, columns, cells, amounts))
                    described.add(key, cells)
                    on_rows(count)
        amounts.numbers.finish()
        self.attributes += described.read(sheet, amounts.numbers, self.options, self.notes)
        roles = {role: [place] for role, place in (columns.roles | columns.of_customer | columns.attributes).items()}
        for role, places in (roles | channels).items():
            self.columns[role] |= dict.fromkeys(sheet.header.names[place] for place in places)
        sheet.report(columns.used, "bills", self.notes)

    def _keys(self, sheet: Sheet, roles: dict[str, int], cells: Cells) -> dict[str, Any]:
        keys: dict[str, Any] = {
            "meter": _numbered(self.customers, cells[roles["customer_id"]]),
            "start_date": -1,
            "serial": -1,
        }
        for role in (role for role in ("date", "start_date") if role in roles):
            keys[role] = _numbered(self.dates, cells[roles[role]])
            self.origins += [sheet.where(roles[role])] * (len(self.dates.cleaned) - len(self.origins))
        # A meter's registers, such as day and night, are meters of their own.
        if parts := [as_text(cells[roles[role]]).fill_null("") for role in ("meter_id", "channel") if role in roles]:
            keys["serial"] = _numbered(self.serials, pc.binary_join_element_wise(*parts, " "))
        return keys

    def _attribute(self, name: str, column: pa.Array, mark: str | None) -> tuple[np.ndarray, np.ndarray | int]:
        """Numbers and words. A column of codes may show its first word in its last row."""
        if mark != "comma" or pa.types.is_floating(column.type):
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                return column.cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False), -1
        (places, texts), book = distinct(column), self.words[name]
        numbers = np.array([read_number(text, mark or "point", "") for text in texts])
        words = [
            -1 if number == number else book[text] if len(book.cleaned) < MOST_WORDS else book.get(text, -1)
            for text, number in zip(texts, numbers, strict=True)
        ]
        return numbers[places], np.array(words)[places]

    def _rows(self, sheet: Sheet, columns: BillColumns, cells: Cells, amounts: Amounts) -> np.ndarray:
        roles, written = columns.roles, amounts.as_written(cells)
        values: dict[str, Any] = dict.fromkeys(FIELDS, np.nan) | (keys := self._keys(sheet, roles, cells))
        placed = (keys["meter"] >= 0) & (keys["date"] >= 0)
        valued = ~np.isnan(np.hstack(list(written.values()))).all(axis=1)
        if (unplaced := int((valued & ~placed).sum())) > max(5, 0.2 * len(valued)):
            raise InputError(
                f"{sheet.header.where}: {unplaced:,} of {len(valued):,} bills have no customer or no date. "
                "Fill both in on every row; merged cells leave all rows but the first empty."
            )
        self._qualifiers.watch(sheet, set(columns.attributes.values()) - set(roles.values()), cells)
        verdict = self._qualifiers.judge(sheet, roles, cells, placed & valued)
        foreign = (verdict.foreign & ~verdict.gas) | verdict.export
        self.notes[UNPLACED] += unplaced
        self.notes[FOREIGN] += int((placed & foreign).sum())

        values |= {"gas": verdict.gas, "estimated": verdict.estimated | verdict.missing}
        if "kwh" in written:
            bands = amounts.scaled("kwh", written.pop("kwh"), verdict.scale)
            values["kwh"] = np.where(np.isnan(bands).all(axis=1), np.nan, np.nansum(bands, axis=1))
        values |= {role: index[:, 0] for role, index in written.items()}
        if "reading_end" in roles:
            stated = KWH_PER_UNIT[amounts.unit(roles["reading_end"])]
            values["unit"] = np.where(np.isnan(verdict.scale), stated, verdict.scale)
        for role in roles.keys() & {"multiplier", "months"}:
            values[role] = amounts.numbers.read([(sheet.where(roles[role]), cells[roles[role]])])[0]
        fields = dict(FIELDS)
        for name, place in columns.attributes.items():
            number, word = attribute_fields(name)
            fields |= {number: np.float32, word: np.int16}
            values[number], values[word] = self._attribute(name, cells[place], amounts.numbers.mark)
        rows = np.empty(len(placed), list(fields.items()))
        for name in fields:
            rows[name] = values[name]
        return keep(rows, placed & ~foreign)

    def _store(self, rows: np.ndarray) -> None:
        self.billed = np.pad(self.billed, (0, len(self.customers.cleaned) - len(self.billed)))
        self.billed[rows["meter"]] = True
        self.closings = np.pad(self.closings, (0, len(self.origins) - len(self.closings)))
        self.closings += np.bincount(rows["date"], minlength=len(self.closings))
        sampled = rows.compress((rows["meter"] < SAMPLED_CUSTOMERS) & ~rows["gas"])
        self.sample.append(pd.DataFrame({name: sampled[name] for name in FIELDS}))
        self.stored.append((0, store_rows(self.spool, rows)))
