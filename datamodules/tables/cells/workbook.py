"""Spreadsheets."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from datamodules.errors import InputError
from datamodules.tables.cells.headers import Header, find_header
from datamodules.tables.cells.sheet import BATCH_CELLS, Batches, Sheet, cell_text, sample_of
from datamodules.tables.files.listing import File
from datamodules.tables.options import ReadOptions

MAX_CELLS = 50_000_000
SMALL_SHEET = 2_000_000  # cells
MAX_EMPTINESS = 20  # cells of the rectangle for each that is filled
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def _check_extent(sheet: bytes, where: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away could exhaust memory."""
    filled, last_row, last_column = 0, 0, b""
    for cell in _FILLED_CELL.finditer(sheet):
        filled, last_row = filled + 1, max(last_row, int(cell[2]))
        if (len(cell[1]), cell[1]) > (len(last_column), last_column):
            last_column = cell[1]
    cells = last_row * sum((letter - 64) * 26**power for power, letter in enumerate(last_column[::-1]))
    if cells > min(MAX_CELLS, max(SMALL_SHEET, MAX_EMPTINESS * filled)):
        raise InputError(
            f"{where}: a sheet of {filled:,} filled cells reaches to cell {last_column.decode()}{last_row}, which "
            "would take too much memory. Delete stray cells, or save the table as CSV."
        )


def _batches(rows: list[list[str]], places: Sequence[int]) -> Batches:
    size = BATCH_CELLS // len(places)
    for start in range(0, len(rows), size):
        yield {at: pa.array([row[at] or None for row in rows[start : start + size]], pa.string()) for at in places}


def workbook_sheets(file: File, options: ReadOptions) -> Iterator[Sheet]:
    with file.open() as stream:
        content = io.BytesIO(stream.read())
        if zipfile.is_zipfile(content):
            with zipfile.ZipFile(content) as archive:
                for name in (name for name in archive.namelist() if "worksheets/" in name):
                    _check_extent(archive.read(name), file.where)
    content.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(content)
        for title in workbook.sheet_names:
            cells = workbook.get_sheet_by_name(title, load_merged_cells=False).to_python()
            rows = [list(map(cell_text, row)) for row in cells]
            if (found := find_header(rows, options)).names:
                header = Header(found.names, options, f"{file.where}, sheet '{title}'", found.absent)
                rows = rows[found.start :]
                yield Sheet(header, partial(_batches, rows), partial(sample_of, rows), file.where, title, found.titles)
    except CalamineError as error:
        raise InputError(f"{file.where} cannot be read as a workbook: {error}. Save it again as xlsx.") from None
