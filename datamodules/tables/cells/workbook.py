"""Spreadsheets."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header, find_header
from datamodules.tables.cells.sheet import BATCH_CELLS, Cells, Sheet, cells_of, sample_decimal
from datamodules.tables.files.listing import File
from datamodules.tables.options import ReadOptions

MAX_CELLS = 50_000_000


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, float) and abs(cell) >= 1e15:  # digits are lost, which matters if this is an id
        return f"{cell:e}"
    if isinstance(cell, timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return str(cell)


def _check_size(content: io.BytesIO, where: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away could exhaust memory."""
    with zipfile.ZipFile(content) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"{where}: a sheet reaches to cell {(corner[1] + corner[2]).decode()}, past the limit of "
                        f"{MAX_CELLS:,} cells. Delete stray cells, or save it as CSV."
                    )


def _batches(rows: list[list[str]], places: Sequence[int]) -> Iterator[Cells]:
    size = BATCH_CELLS // len(places)
    for start in range(0, len(rows), size):
        yield cells_of(rows[start : start + size], places)


def workbook_sheets(file: File, options: ReadOptions) -> Iterator[Sheet]:
    with file.open() as stream:
        content = io.BytesIO(stream.read())
        if content.getvalue().startswith(b"PK"):
            _check_size(content, file.where)
    content.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(content)
        for title in workbook.sheet_names:
            cells = workbook.get_sheet_by_name(title, load_merged_cells=False).to_python()
            rows = [list(map(_text, row)) for row in cells]
            _, names, start = find_header(rows, options)
            if names:
                header = Header(names, options, f"{file.where}, sheet '{title}'")
                yield Sheet(header, partial(_batches, rows[start:]), sample_decimal(rows[start:], options), title)
    except CalamineError as error:
        raise InputError(f"{file.where} cannot be read as a workbook: {error}. Save it again as xlsx.") from None
