"""What kind of text a file holds: its encoding, its separator and its header."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import charset_normalizer

from datamodules.errors import InputError
from datamodules.tables.cells.delimited import MAX_LINE, Delimited, open_text
from datamodules.tables.cells.headers import HEADER_ROWS, FoundHeader, Header, find_header
from datamodules.tables.cells.nem12 import is_nem12, nem12_sheet
from datamodules.tables.cells.sheet import SAMPLE_ROWS, Sheet, sample_of
from datamodules.tables.files.listing import File
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions, option

USUAL_SEPARATORS = ",;\t|，；"
SEPARATORS = USUAL_SEPARATORS + "~^#!: "
_CER_ROW = re.compile(r"\d+\0\d{5}\0[-\d.,e+]*\0?", re.IGNORECASE)
_OTHER_FORMATS = {
    r"(?i)<(!doctype html|html|table)": "a web page",
    r"<[?!\w][^,;\t\n]*>": "XML",
    r'\[?\s*\{\s*"|\[\s*\[': "JSON",
    "%PDF": "a PDF",
    "100,NEM13": "NEM13, not NEM12",
}


def _encoding(file: File, options: ReadOptions) -> str:
    if options.encoding and not options.is_saved("encoding"):
        return options.encoding
    with file.open() as stream:
        head = stream.read(MAX_LINE)
    if b"\0" not in head:  # only lines beyond ASCII tell encodings apart, and the last may be cut short
        head = b"\n".join(
            line for line in head.splitlines()[: -1 if len(head) == MAX_LINE else None] if not line.isascii()
        )
    saved = [options.encoding] if options.encoding and not re.match("(?i)utf|gb", options.encoding) else []
    if saved and not head:
        return saved[0]
    candidates = ["utf_8", "utf_16", "gb18030", *(saved or ["cp1252"])]
    best = charset_normalizer.from_bytes(head, cp_isolation=candidates, threshold=100).best()
    if best is None:
        raise _not_text(file)
    return best.encoding


def _not_text(file: File) -> InputError:
    return InputError(
        f"{file.where} is not Parquet, xlsx, or text in UTF-8, UTF-16, GB18030 or Windows-1252. Save it as one of "
        f"those, or name its encoding, as in {option('encoding=cp1250')}."
    )


def _head(file: File, encoding: str) -> list[str]:
    """The first lines, once they are known to be those of a table."""
    with open_text(file, encoding) as text:
        lines = list(islice(iter(partial(text.readline, MAX_LINE), ""), HEADER_ROWS + SAMPLE_ROWS))
    head = "".join(lines).strip()
    if not head:
        raise InputError(f"{file.where} is empty. Export it again, or remove it.")
    for pattern, kind in _OTHER_FORMATS.items():
        if re.match(pattern, head):
            raise InputError(f"{file.where} is {kind}, which is not read. Export the data as CSV, xlsx or Parquet.")
    if head.count("\0") > len(head) / 4:
        raise _not_text(file)
    if max(map(len, lines)) == MAX_LINE:
        raise InputError(f"{file.where} has a line of over {MAX_LINE:,} characters, so it is no table.")
    return lines


def _records(lines: Iterable[str], separator: str, where: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the line on which it ends. For what is no regular table: a file's head, and NEM12."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"{where} is no table of text ({error}). Look for a quote that is never closed.") from None


def _every_record(file: File, encoding: str, separator: str) -> Iterator[list[str]]:
    with open_text(file, encoding) as text:
        yield from (row for _, row in _records(text, separator, file.where))


def _header(rows: list[list[str]], separator: str, options: ReadOptions) -> tuple[FoundHeader, str]:
    """The header that this separator gives, and the standard that the rows follow, if any."""
    found = find_header(rows, options)
    cer = [bool(_CER_ROW.fullmatch("\0".join(row))) for row in rows]
    if found.fit[0] <= 4 and sum(cer) > sum(map(any, rows)) / 2:
        return FoundHeader(["customer_id", "timestamp", "kwh"], cer.index(True), False, [], (5,)), "CER"
    first = rows[found.start] if found.absent else found.names
    if separator not in USUAL_SEPARATORS and set("".join(first)) & set(USUAL_SEPARATORS):
        return found._replace(fit=(-1,)), ""  # the spaces in "Customer ID,Date" separate nothing
    return found, ""


def text_sheet(file: File, options: ReadOptions) -> Sheet:
    encoding = _encoding(file, options)
    head = _head(file, encoding)
    separators = [sign for sign in SEPARATORS if any(sign in line for line in head)] or [","]
    if options.separator:
        separators = [options.separator, *separators * options.is_saved("separator")]
    tried = []
    for separator in separators:
        ends, rows = map(list, zip(*_records(head, separator, file.where), strict=True))
        if is_nem12(rows):
            return nem12_sheet(partial(_every_record, file, encoding, separator), file.where, options)
        found, standard = _header(rows, separator, options)
        tried.append((found, standard, separator, [0, *ends][found.start], rows[found.start :]))
    found, standard, separator, skip, rows = max(tried, key=lambda candidate: candidate[0].fit)
    names = found.names or [""]
    if len(names) == 1 and not options.separator:
        raise InputError(f"{file.where}: no separator was found between its columns. Set {option('separator=SIGN')}.")
    while len(names) > 1 and not names[-1] and not any(len(row) >= len(names) for row in rows):
        names.pop()
    if rows and all(len(row) == len(names) + 1 and not row[-1] for row in rows):  # a separator ends each row
        names.append("")
    padded = any(f"{separator} " in line for line in head[skip:])
    notes = Notes()
    table = Delimited(file, encoding, separator, skip, len(names), not standard, padded, notes)
    header = Header(names, options, file.where, found.absent)
    return Sheet(
        header,
        table.batches,
        partial(sample_of, rows),
        file.where,
        above=found.titles,
        comma_separated=separator == "," or bool(standard),
        standard=standard,
        notes=notes,
    )
