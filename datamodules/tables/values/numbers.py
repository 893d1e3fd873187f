"""Numbers as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datamodules.errors import InputError
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.values.words import distinct, is_blank

UNREADABLE = "cells that hold no number, left as gaps"
LARGEST = 1e15

AMBIGUOUS = re.compile(r"^\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$")
_WRITTEN = {
    "point": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?(e[+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?"),
}
_TO_PYTHON = {"point": str.maketrans("", "", ","), "comma": str.maketrans(",", ".", ".")}


def _tidy(text: str) -> str:
    text = re.sub(r"(?<=\d)[ '’](?=\d{3})", "", unicodedata.normalize("NFKC", text).strip()).lower().replace("−", "-")
    return re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text.removeprefix("'"))


def _marks_that_fit(text: str) -> list[str]:
    text = _tidy(text)
    return [mark for mark, pattern in _WRITTEN.items() if pattern.fullmatch(text)] if re.search(r"\d", text) else []


def is_number(text: str) -> bool:
    return bool(_marks_that_fit(text))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark, if these texts show one and only one."""
    marks = {fitting[0] for fitting in map(_marks_that_fit, texts) if len(fitting) == 1}
    return marks.pop() if len(marks) == 1 else None


def _ambiguous(text: str, where: str) -> InputError:
    sign = "comma" if "," in text else "point"
    return InputError(
        f"{where}: the {sign} in '{text}' could mark decimals or thousands. Set {option('decimal=comma')}, or point."
    )


def read_number(text: str, mark: str | None, where: str) -> float:
    """NaN if the text is no number. Only a text such as 1,234 needs the decimal mark."""
    text = _tidy(text)
    if mark is None and "," in text and AMBIGUOUS.match(text):
        raise _ambiguous(text, where)
    for tried in (mark or "point", *_WRITTEN):
        if _WRITTEN[tried].fullmatch(text):
            with suppress(ValueError):
                return float(text.translate(_TO_PYTHON[tried]))
    return np.nan


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))


class NumberReader:
    """Reads the numbers of one sheet, and learns its decimal mark from them on the way."""

    def __init__(self, options: ReadOptions, notes: Counter[str], comma_separated: bool) -> None:
        self._options, self._notes, self._comma_separated = options, notes, comma_separated
        self._shown: str | None = None
        self._doubt: InputError | None = None  # about a number such as 1.234, read before the mark was shown

    @property
    def mark(self) -> str | None:
        return self._options.choose("decimal", self._shown)

    def read(self, columns: Iterable[tuple[str, pa.Array]]) -> list[np.ndarray]:
        """Each column (where, cells) as float64, with NaN for empty cells and for the odd cell with something else."""
        columns = list(columns)
        self._learn_mark(columns)
        return [self._read(column, where) for where, column in columns]

    def finish(self) -> None:
        """Refuse a sheet that never showed its mark, or showed the other one too late."""
        if self._doubt and self.mark != (self._options.decimal or "point"):
            raise self._doubt

    def _learn_mark(self, columns: list[tuple[str, pa.Array]]) -> None:
        doubt, whole_hundreds = None, False
        for where, column in columns:
            if self._shown or pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
                continue
            if pa.types.is_decimal(column.type):
                self._shown = "point"
                continue
            texts = pc.unique(column).cast(pa.string())
            marked = _matching(texts, "[.,．，]")
            unsure = pc.match_substring_regex(marked, AMBIGUOUS.pattern)
            self._shown = decimal_mark(marked.filter(pc.invert(unsure))[:2000].to_pylist())
            whole_hundreds |= len(_matching(texts, r"^\s*\d{2,3}\s*$")) > 0
            doubt = doubt or next(((text.as_py().strip(), where) for text in marked.filter(unsure)), None)
        if doubt and not self._shown:
            if self._comma_separated and "." in doubt[0] and not whole_hundreds:
                self._shown = "point"  # as `%.3f` writes it
            else:
                self._doubt = self._doubt or _ambiguous(*doubt)

    def _read(self, column: pa.Array, where: str) -> np.ndarray:
        numbers, mark = None, self.mark
        if mark != "comma" or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if numbers is None:
            places, texts = distinct(column)
            values = np.array([read_number(text, mark, where) for text in texts])
            wrong = np.isnan(values) & ~np.array([is_blank(text) for text in texts], bool)
            numbers, count = values[places], int(wrong[places].sum())
            if count > max(2, 0.2 * len(places)):
                raise InputError(
                    f"{where}: {count:,} cells hold no number, such as {texts[wrong.argmax()][:40]!r}. "
                    "Leave only numbers or empty cells in this column."
                )
            self._notes[UNREADABLE] += count
        if (absurd := np.abs(numbers) > LARGEST).any():
            self._notes[UNREADABLE] += int(absurd.sum())
            numbers = np.where(absurd, np.nan, numbers)
        return numbers
