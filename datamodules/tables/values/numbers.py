"""Numbers as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa

from datamodules.errors import InputError
from datamodules.tables.options import option
from datamodules.tables.values.words import distinct, is_blank

UNREADABLE = "cells that hold no number, left as gaps"
LARGEST = 1e15

_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN = {
    "point": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?(e[+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?"),
}
_TO_PYTHON = {"point": str.maketrans("", "", ","), "comma": str.maketrans(",", ".", ".")}


def _tidy(text: str) -> str:
    text = re.sub(r"(?<=\d)[ '’](?=\d{3})", "", unicodedata.normalize("NFKC", text).strip()).lower().replace("−", "-")
    return re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark, if these texts show one and only one."""
    marks = set()
    for text in map(_tidy, texts):
        fits = [mark for mark, pattern in _WRITTEN.items() if pattern.fullmatch(text)]
        if len(fits) == 1 and len(text) > 1:
            marks.add(fits[0])
    return marks.pop() if len(marks) == 1 else None


def read_number(text: str, mark: str | None, where: str) -> float:
    """NaN if the text is no number. Only a text such as 1,234 needs the decimal mark."""
    text = _tidy(text)
    if mark is None and "," in text and _EITHER.fullmatch(text):
        raise InputError(
            f"{where}: the comma in '{text}' could mark decimals or thousands. Set {option('decimal=comma')}, or point."
        )
    for tried in (mark or "point", *_WRITTEN):
        if _WRITTEN[tried].fullmatch(text):
            with suppress(ValueError):
                return float(text.translate(_TO_PYTHON[tried]))
    return np.nan


def read_numbers(column: pa.Array, mark: str | None, where: str, notes: Counter[str]) -> np.ndarray:
    """float64, with NaN for empty cells and for the odd cell that holds something else."""
    numbers = None
    if mark != "comma" or pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if numbers is None:
        places, texts = distinct(column)
        mark = mark or decimal_mark(texts)
        values = np.array([read_number(text, mark, where) for text in texts])
        wrong = np.array([np.isnan(value) and not is_blank(text) for value, text in zip(values, texts, strict=True)])
        numbers, count = values[places], int(wrong[places].sum())
        if count > max(2, 0.2 * len(places)):
            raise InputError(
                f"{where}: {count:,} cells hold no number, such as {texts[wrong.argmax()][:40]!r}. "
                "Leave only numbers or empty cells in this column."
            )
        notes[UNREADABLE] += count
    if (absurd := np.abs(numbers) > LARGEST).any():
        notes[UNREADABLE] += int(absurd.sum())
        numbers = np.where(absurd, np.nan, numbers)
    return numbers
