"""Ids and words. A column is reduced to its distinct texts first, so that each is looked at once."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from datamodules.errors import InputError
from datamodules.tables.options import ReadOptions
from datamodules.tables.vocabulary import BESIDE_TOTALS, BLANKS, HEADERS, TOTALS, WORDS, plain

_NOT_IDS = BLANKS | set(HEADERS["customer_id"]) | set(HEADERS["area_id"])
_DISGUISED_ID = re.compile(r"""'(.+)|="(.+)"|(\d+)\.0+""")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?e\+\d+", re.IGNORECASE)


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):  # whole numbers, such as ids, take no exponent
            column = column.cast(pa.int64())
    return column.cast(pa.string())


def encoded(column: pa.Array) -> pa.DictionaryArray:
    return pc.dictionary_encode(column.cast(pa.string()) if pa.types.is_null(column.type) else column)


def only(column: pa.Array, kept: pd.Series) -> pa.Array:
    """These cells, with no trace of the others left in a dictionary."""
    column = column.filter(pa.array(kept))
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def distinct(column: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the column's distinct texts, and those texts."""
    column = encoded(column)
    texts, places = as_text(column.dictionary).fill_null("").to_pylist(), column.indices
    if places.null_count:
        places = places.cast(pa.int32()).fill_null(len(texts))
        texts.append("")
    return places.to_numpy(), texts


def is_blank(text: str) -> bool:
    return plain(text) in BLANKS


def is_total(text: str) -> bool:
    """Such as `Total general`, or a pivot table's `007 Total`."""
    words = set(re.findall(r"[^\W_]+", text.casefold()))
    subtotal = len(words) == 2 and " " in text and not words.isdisjoint(("total", "subtotal", "ergebnis"))
    if subtotal and any(map(str.isdigit, text)):
        return True
    return plain(text) in TOTALS or (not words.isdisjoint(TOTALS) and not words - TOTALS - BESIDE_TOTALS)


def clean_text(text: str) -> str | None:
    return None if is_blank(text) else unicodedata.normalize("NFC", text).strip().strip("\0")


def clean_id(text: str, where: str) -> str | None:
    """An id without a spreadsheet's disguises, or None in a row that is no customer's, such as a total."""
    if text.isascii() and text.isdigit():
        return text
    text = unicodedata.normalize("NFKC", text).strip().strip("\0")
    if _ROUNDED_ID.fullmatch(text):
        raise InputError(f"{where}: a spreadsheet has rounded the id '{text}'. Export the ids again, as text.")
    if disguised := _DISGUISED_ID.fullmatch(text):
        return next(filter(None, disguised.groups()))
    return None if plain(text) in _NOT_IDS or is_total(text) else text


def meanings(ours: Iterable[str], options: ReadOptions) -> dict[str, str]:
    """From each plain spelling of these words to the word. The user's own spellings go first."""
    words = list(ours)
    known = {spelling: word for word in words for spelling in WORDS[word]}
    return known | {plain(theirs): word for word in words for theirs in options.values.get(word, ())}
