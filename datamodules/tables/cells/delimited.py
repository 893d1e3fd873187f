"""The rows of delimited text, streamed through Arrow's CSV parser."""

import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from datamodules.errors import InputError
from datamodules.tables.cells.sheet import Batches
from datamodules.tables.files.listing import File
from datamodules.tables.notes import Notes
from datamodules.tables.options import option

MAX_LINE = 1 << 20
BLOCK = 8 << 20  # characters
REMARKS = "lines of a single cell, such as remarks, passed over"


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[IO[str]]:
    with file.open() as stream:
        try:
            yield io.TextIOWrapper(stream, "utf_8_sig" if encoding in ("utf_8", "utf-8") else encoding, newline="")
        except UnicodeError:
            raise InputError(
                f"{file.where} is not all text in {encoding}. Name its encoding, as in {option('encoding=cp1252')}."
            ) from None


class _Utf8(io.RawIOBase):
    """Text as Arrow takes it: in UTF-8, with a separator of one byte."""

    def __init__(self, text: IO[str], separator: str) -> None:
        self._text, self._theirs, self.stopped = text, separator, False
        self.separator = separator if separator.isascii() else "\x1f"

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return b"" if self.stopped else self._text.read(BLOCK).replace(self._theirs, self.separator).encode()


@dataclass(frozen=True)
class Delimited:
    file: File
    encoding: str
    separator: str
    skip: int  # lines before the data
    width: int
    quoted: bool  # a cell may hold a line break; allowing for it halves the speed
    padded: bool  # spaces follow the separators
    notes: Notes

    def batches(self, places: Sequence[int]) -> Batches:
        ragged: deque[csv.InvalidRow] = deque()
        with open_text(self.file, self.encoding) as text:
            for _ in range(self.skip):
                text.readline(MAX_LINE)
            stream, read = _Utf8(text, self.separator), 0
            for table in self._tables(stream, sorted({*places, self.width - 1}), ragged):
                # The parser sets ragged rows aside. Once mended, they go back to their places.
                aside: list[csv.InvalidRow] = []
                while ragged and ragged[0].number <= read + len(table) + len(aside) + 1:
                    aside.append(ragged.popleft())
                count = len(table) + len(aside)
                if aside:
                    table = self._with_rows(table, aside, read, stream.separator)
                self._check_quotes(table, read)
                read += count
                columns = {place: table[str(place)].combine_chunks() for place in places}
                yield {place: pc.utf8_trim(cells, ' "') for place, cells in columns.items()} if self.padded else columns

    def _open(self, source: object, separator: str, places: Sequence[int], ragged: deque) -> csv.CSVStreamingReader:
        def set_aside(row: csv.InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        names = list(map(str, places))
        return csv.open_csv(
            source,
            csv.ReadOptions(column_names=list(map(str, range(self.width))), block_size=4 * BLOCK, use_threads=False),
            csv.ParseOptions(delimiter=separator, newlines_in_values=self.quoted, invalid_row_handler=set_aside),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=names,
                null_values=["", "Null", "NULL"],
                strings_can_be_null=True,
            ),
        )

    def _tables(self, stream: _Utf8, places: Sequence[int], ragged: deque) -> Iterator[pa.Table]:
        """The last one is empty, for the ragged rows at the end."""
        reader = None
        try:
            reader = self._open(stream, stream.separator, places, ragged)
            yield from (pa.table(batch) for batch in reader)
            yield reader.schema.empty_table()
        except pa.ArrowInvalid as error:
            if "Empty CSV" not in str(error):
                raise InputError(
                    f"{self.file.where} has a row that never ends. Look for a quote that is never closed."
                ) from None
        finally:
            # Arrow reads ahead in a thread of its own, which would hang Python's exit if it were left running.
            stream.stopped = True
            with suppress(pa.ArrowInvalid):
                deque(reader or (), maxlen=0)

    def _with_rows(self, table: pa.Table, aside: list[csv.InvalidRow], read: int, separator: str) -> pa.Table:
        """Short rows are filled up, and empty cells beyond the last column are cut off."""
        sign, lines, numbers = re.escape(separator), [], []
        for row in aside:
            line = re.sub(f"{sign} +", separator, row.text.strip(" ")).rstrip(separator)
            cells = re.sub(f'(^|{sign})"([^"]|"")*"', r"\1x", line).split(separator)
            if len(cells) > self.width or any(cell.startswith('"') for cell in cells):
                raise InputError(
                    f"{self.file.where}, line {self.skip + row.number}: {len(cells)} cells under {self.width} column "
                    f"names. Put quotes around cells that hold '{self.separator}', and close every quote."
                )
            self.notes[REMARKS] += bool(line) and row.actual_columns == 1
            if row.actual_columns > 1:
                lines.append(line + separator * (self.width - len(cells)) + "\n")
                numbers.append(row.number)
        if not lines:
            return table
        source = pa.py_buffer("".join(lines).encode())
        mended = self._open(source, separator, list(map(int, table.column_names)), deque()).read_all()
        regular = np.setdiff1d(read + 1 + np.arange(len(table) + len(aside)), [row.number for row in aside])
        return pa.concat_tables([table, mended]).take(np.argsort(np.append(regular, numbers)))

    def _check_quotes(self, table: pa.Table, read: int) -> None:
        """A quote that is left open swallows the rows below it."""
        swallowed = rf"\n([^\n]*{re.escape(self.separator)}){{{min(self.width - 1, 9)}}}[^\n]*\d"
        for column in table.columns if self.quoted and self.width > 2 else ():
            cells = column.combine_chunks()
            if len(cells) and b"\n" in (cells.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
                found = pc.index(pc.match_substring_regex(cells, swallowed), True).as_py()
                if found >= 0:
                    raise InputError(
                        f"{self.file.where}, line {self.skip + read + found + 1}: a cell holds whole rows. "
                        "Close its quote."
                    )
