"""What is known about each customer, from the customers table or from columns beside the readings."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.values.numbers import UNREADABLE, NumberReader, decimal_mark, read_number
from datamodules.tables.values.words import as_text, clean_id, clean_text, distinct, is_blank, meanings, only
from datamodules.tables.vocabulary import plain

ATTRIBUTES = ("group", "area_id", "site_id", "industry", "usage_class", "urban", "contract_kva", "label")
AS_WRITTEN = "text:"  # before the name of an attribute's copy for lists to print. Only scoring reads such copies
_CER_GROUPS = {"1": "residential", "2": "business", "3": "other"}


def attribute_columns(header: Header, taken: Collection[int], known_only: bool = False) -> dict[str, int]:
    """The attributes that we know under our names, and the rest under theirs, in lower case."""
    taken = {*taken, *header.ignored}
    known = {name: place for name in ATTRIBUTES if (place := header.find(name)) is not None and place not in taken}
    others: dict[str, int] = {}
    for place, theirs in enumerate([] if known_only else header.names):
        name = re.sub(r"\s+", "_", theirs.casefold())
        row_number = re.fullmatch("customer_id|file_row", name) or header.is_unnamed(place)
        if place not in taken and place not in known.values() and name not in ATTRIBUTES and not row_number:
            others.setdefault(name, place)
    return known | dict(sorted(others.items()))


def text_column(places: np.ndarray, texts: list[str | None]) -> pd.Series:
    return pd.Series(pa.array(texts, pa.string()).take(places), dtype="str")


def id_column(column: pa.Array, where: str) -> pd.Series:
    places, texts = distinct(column)
    return text_column(places, [clean_id(text, where) for text in texts])


def _yes_or_no(column: pa.Array, where: str, options: ReadOptions) -> np.ndarray:
    places, texts = distinct(column)
    words = meanings(("yes", "no"), options)
    answers = [
        words.get(plain(re.sub(r"[.,]0+$", "", text))) if not re.match(r"\s*-\d", text) else None for text in texts
    ]
    for text, answer in zip(texts, answers, strict=True):
        if answer is None and not is_blank(text):
            raise InputError(
                f"{where}: {text[:40]!r} is neither 1 nor 0. Map it with {option('values.yes=WORD')}, or no."
            )
    return np.array([np.nan if answer is None else float(answer == "yes") for answer in answers])[places]


def _number_or_text(column: pa.Array, mark: str | None, where: str, notes: Counter[str]) -> np.ndarray | pd.Series:
    places, texts = distinct(column)
    mark = mark or decimal_mark(texts[:1000])
    numbers = np.array([read_number({"true": "1", "false": "0"}.get(plain(text), text), mark, where) for text in texts])
    given = np.array([not is_blank(text) for text in texts], bool)[places]
    wrong = int((given & ~np.isfinite(numbers[places])).sum())
    if wrong > 0.05 * given.sum() or any(re.match(r"0\d", text) for text in texts):  # codes keep their zeros
        return text_column(places, [clean_text(text) for text in texts])
    notes[UNREADABLE] += wrong
    return np.where(np.isfinite(numbers), numbers, np.nan)[places]


def read_attributes(
    sheet: Sheet,
    cells: Cells,
    columns: Mapping[str, int],
    numbers: NumberReader,
    options: ReadOptions,
    notes: Counter[str],
) -> pd.DataFrame:
    key = sheet.header.require("customer_id")
    ids = id_column(cells[key], sheet.where(key))
    table = {"customer_id": ids.dropna().reset_index(drop=True)}
    for name, place in columns.items():
        column, where = only(cells[place], ids.notna()), sheet.where(place)
        if options.scoring and name not in ("area_id", "label"):
            places, texts = distinct(column)
            table[AS_WRITTEN + name] = text_column(places, list(map(clean_text, texts)))
        if name in ("area_id", "site_id"):
            table[name] = id_column(column, where)
        elif name in ("urban", "label"):
            table[name] = _yes_or_no(column, where, options)
        elif name == "contract_kva":
            table[name] = numbers.read([(where, column)])[0]
        elif name in ATTRIBUTES:
            places, texts = distinct(column)
            codes = _CER_GROUPS if plain(sheet.header.names[place]) == "code" else {}
            table[name] = text_column(places, [clean_text(codes.get(text.strip(), text.casefold())) for text in texts])
        else:
            table[name] = _number_or_text(column, numbers.mark, where, notes)
    return pd.DataFrame(table)


class DescribedCustomers:
    """The attributes that stand beside readings, where they are repeated on every row."""

    def __init__(self, columns: Mapping[str, int]) -> None:
        self._columns = columns
        self._parts: list[pa.Table] = []

    def add(self, key: int, cells: Cells) -> None:
        if self._columns:
            self._parts.append(pa.table({str(at): as_text(cells[at]) for at in (key, *self._columns.values())}))
            if sum(map(len, self._parts[1:])) > len(self._parts[0]):
                self._parts = [self._distinct_rows()]

    def _distinct_rows(self) -> pa.Table:
        table = pa.concat_tables(self._parts)
        return table.group_by(table.column_names, use_threads=False).aggregate([])

    def read(
        self, sheet: Sheet, numbers: NumberReader, options: ReadOptions, notes: Counter[str]
    ) -> list[pd.DataFrame]:
        """One table, or none."""
        if not self._parts:
            return []
        table = self._distinct_rows()
        cells = {int(name): table[name].combine_chunks() for name in table.column_names}
        return [read_attributes(sheet, cells, self._columns, numbers, options, notes)]


def one_row_each(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """A customer's last stated value of each attribute. One row that says theft makes a thief."""
    table = pd.concat(parts, ignore_index=True)
    table = table.astype({name: "str" for name in table if table[name].dtype == object})
    if table["customer_id"].is_unique:
        return table
    customers = table.groupby("customer_id", sort=False)
    merged = customers.last()
    if "label" in table:
        merged["label"] = customers["label"].max()
    return merged.reset_index()
