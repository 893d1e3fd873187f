"""Delimited text, read a block at a time."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import charset_normalizer
import pyarrow as pa
import pyarrow.csv as arrow_csv

from datamodules.errors import InputError
from datamodules.tables.cells.headers import HEADER_ROWS, Header, find_header
from datamodules.tables.cells.nem12 import is_nem12, nem12_sheet
from datamodules.tables.cells.sheet import Cells, Sheet, cells_of, sample_decimal
from datamodules.tables.files.listing import File
from datamodules.tables.options import ReadOptions, option

USUAL_SEPARATORS = ",;\t|，；"
SEPARATORS = USUAL_SEPARATORS + "~^#!: "
ENCODINGS = ["utf_8", "utf_16", "gb18030"]
MAX_LINE = 1 << 20
BLOCK = 8 << 20
_CER_ROW = re.compile(r"\d+\0\d{5}\0[-\d.,e+]*\0?", re.IGNORECASE)


def _encoding(file: File, options: ReadOptions) -> str:
    if options.encoding and not options.is_saved("encoding"):
        return options.encoding
    with file.open() as stream:
        head = stream.read(MAX_LINE)
    end = head.rfind(b"\n") if len(head) == MAX_LINE else len(head)  # whole characters only
    if head.isascii() and options.encoding and "16" not in options.encoding:
        return options.encoding
    candidates = [*ENCODINGS, options.encoding] if options.encoding else ENCODINGS
    best = charset_normalizer.from_bytes(head[: end + end % 2], cp_isolation=candidates, threshold=100).best()
    if best is None:
        raise _not_text(file)
    return best.encoding


def _not_text(file: File) -> InputError:
    return InputError(
        f"{file.where} is not Parquet, xlsx, or text in UTF-8, UTF-16 or GB18030. Save it as one of those, "
        f"or name its encoding with {option('encoding=cp1252')}."
    )


def _blocks(file: File, encoding: str, size: int, skip: int = 0) -> Iterator[str]:
    """Whole rows of text, after `skip` lines."""
    with file.open() as stream:
        text = io.TextIOWrapper(stream, encoding)
        try:
            for _ in range(skip):
                text.readline(MAX_LINE)
            while block := text.read(size):
                rest = [text.readline(MAX_LINE)]
                if len(rest[0]) == MAX_LINE:
                    raise InputError(f"{file.where} has a line of over {MAX_LINE:,} characters, so it is no table.")
                quotes = (block.count('"') if '"' in block else 0) + rest[0].count('"')
                while quotes % 2 and len(rest) < 100:  # a line break within a quoted cell
                    rest.append(text.readline(MAX_LINE))
                    quotes += rest[-1].count('"')
                yield (block + "".join(rest)).removeprefix("\ufeff")
        except UnicodeError:
            raise _not_text(file) from None


def _rows(block: str, separator: str, where: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the line on which it ends."""
    reader = csv.reader(io.StringIO(block), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"{where} is no table of text ({error}). Look for a quote that is never closed.") from None


def _parse(block: str, separator: str, width: int, places: Sequence[int]) -> Cells | None:
    """The quick way, for a block in which every row is regular."""
    quoted = '"' in block
    if not separator.isascii() or (quoted and (f'{separator} "' in block or block.count('"') % 2)):
        return None
    names = [str(place) for place in places]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(block.encode()),
            arrow_csv.ReadOptions(column_names=list(map(str, range(width))), block_size=2 * MAX_LINE),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=names,
                null_values=["", "Null", "NULL"],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return {place: table[str(place)].combine_chunks() for place in places}


def _batches(
    file: File, encoding: str, separator: str, skip: int, width: int, places: Sequence[int]
) -> Iterator[Cells]:
    for number, block in enumerate(_blocks(file, encoding, BLOCK, skip)):
        if batch := _parse(block, separator, width, places):
            yield batch
            continue
        rows = []
        for line, row in _rows(block, separator, file.where):
            if any(row[width:]) or (row and "\n" in row[-1] and len(row) < width):
                line += skip + sum(text.count("\n") for text in islice(_blocks(file, encoding, BLOCK, skip), number))
                raise InputError(
                    f"{file.where}, line {line}: {len(row)} cells under {width} column names. "
                    f"Put quotes around cells that hold '{separator}', and close every quote."
                )
            if len(row) > 1:  # a lone cell is a remark
                rows.append(row + [""] * (width - len(row)))
        yield cells_of(rows, places)


def text_sheet(file: File, options: ReadOptions) -> Sheet:
    encoding = _encoding(file, options)
    head = next(_blocks(file, encoding, 1 << 16), "")
    if not head.strip():
        raise InputError(f"{file.where} is empty. Export it again, or remove it.")
    if head.count("\0") > len(head) / 4:
        raise _not_text(file)
    found = []
    for separator in [mark for mark in SEPARATORS if mark in head] or ",":
        numbered = list(islice(_rows(head, separator, file.where), 4 * HEADER_ROWS))
        lines, rows = [0, *(line for line, _ in numbered)], [row for _, row in numbered]
        if is_nem12(rows):
            every_row = partial(_every_row, file, encoding, separator)
            return nem12_sheet(every_row, file.where, options)
        (likeness, names, start), standard = find_header(rows, options), ""
        if separator not in USUAL_SEPARATORS and set("".join(names)) & set(USUAL_SEPARATORS):
            likeness = -1  # the spaces in "Customer ID,Date" separate nothing
        cer = [bool(_CER_ROW.fullmatch("\0".join(row))) for row in rows]
        if likeness <= 4 and sum(cer) > sum(map(any, rows)) / 2:
            likeness, names, start, standard = 5, ["customer_id", "timestamp", "kwh"], cer.index(True), "CER"
        found.append((likeness, names, separator, lines[start], rows[start:], standard))
    _, names, separator, skip, rows, standard = max(found, key=lambda candidate: candidate[0])
    while len(names) > 1 and not names[-1] and not any(len(row) >= len(names) for row in rows):
        names.pop()
    if rows and all(len(row) == len(names) + 1 and not row[-1] for row in rows):  # a separator ends each row
        names.append("")
    batches = partial(_batches, file, encoding, separator, skip, len(names))
    return Sheet(Header(names, options, file.where), batches, sample_decimal(rows, options), standard=standard)


def _every_row(file: File, encoding: str, separator: str) -> Iterator[list[str]]:
    return (row for block in _blocks(file, encoding, BLOCK) for _, row in _rows(block, separator, file.where))
