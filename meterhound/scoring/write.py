"""A ranked table as a file. Users' text stays text in every format."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xlsxwriter
from duckdb import DuckDBPyRelation
from xlsxwriter.worksheet import Worksheet

from datamodules.errors import InputError
from datamodules.tables.model import OUTCOMES
from meterhound.runs.provenance import Provenance
from meterhound.scoring.sql import quoted

SHEET_ROWS = 1_000_000  # just under a worksheet's limit
FORMULA = r"^([=+@\t\r-])"
WHO = {  # column: width and number format
    "visit": (6, "0"),
    "rank": (6, "0"),
    "tier": (5, "0"),
    "customer_id": (18, "@"),
    "area_id": (10, "@"),
}
WHY = {
    "period": (11, "@"),
    "verdict": (12, "@"),
    "score": (7, "0.000"),
    "probability": (11, "0%"),
    "start_date": (11, "yyyy-mm-dd"),
    "kwh_lost": (9, "#,##0"),
    "expected_gain": (10, "#,##0"),
    "reasons": (70, "@"),
    "outcome": (12, "@"),
    "date": (11, "yyyy-mm-dd"),
}
STYLES = WHO | WHY | {"not_listed": (50, "@"), "about": (120, "@"), "readings_until": (11, "yyyy-mm-dd")}


class About(NamedTuple):
    caption: str
    drift: list[str]
    notes: list[str]
    provenance: Provenance
    details: Sequence[str] = ()  # the customers' own columns
    gain: pd.DataFrame | None = None
    title: str = "Suspects"
    by_area: bool = False  # rather than by rank


def write_csv(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    """A spreadsheet would run text that starts like a formula, so such text gets a leading apostrophe."""
    columns = []
    for name, kind in zip(rows.columns, rows.types, strict=True):
        cells = f"regexp_replace({quoted(name)}, '{FORMULA}', '''\\1')" if kind == "VARCHAR" else quoted(name)
        header = re.sub(FORMULA, r"'\1", name)
        columns.append(f"{cells} AS {quoted(header)}")
    rows.project(", ".join(columns)).write_csv(str(path))


def write_parquet(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    rows.write_parquet(str(path))


def _style(title: str, column: pd.Series) -> tuple[int, str]:
    if title in STYLES:
        return STYLES[title]
    if not pd.api.types.is_numeric_dtype(column):
        return min(max([len(title), *column.dropna().head(1000).astype("str").str.len()]) + 2, 40), "@"
    return 12, "#,##0" if re.search("kwh|gain", title) or pd.api.types.is_integer_dtype(column) else "0.000"


def add_sheet(
    book: xlsxwriter.Workbook, name: str, table: pd.DataFrame, about: About, printed: int | None = None
) -> Worksheet:
    """`printed` is the number of columns that go on paper."""
    sheet = book.add_worksheet(name)
    sheet.set_landscape()
    sheet.set_paper(9)  # A4
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.freeze_panes(1, 0)
    caption = "This data is unlike the model's: see the sheet About. " * bool(about.drift) + about.caption
    sheet.set_header(f"&L{caption.replace('&', '&&')}"[:250])
    sheet.set_footer(f"&L{str(about.provenance).replace('&', '&&')[:220]}&RPage &P of &N")
    styles = []
    for column, (title, values) in enumerate(table.items()):
        width, number = _style(title, values)
        sheet.set_column(column, column, width)
        styles.append(book.add_format({"num_format": number, "valign": "top", "text_wrap": True, "border": 4}))
        if title == "outcome":
            sheet.data_validation(1, column, max(len(table), 1), column, {"validate": "list", "source": list(OUTCOMES)})
    heading = book.add_format({"bold": True, "bg_color": "#E7EAEE", "text_wrap": True})
    for column, title in enumerate(table):
        sheet.write_string(0, column, title, heading)
    for row, values in enumerate(table.astype(object).where(table.notna(), None).itertuples(index=False), start=1):
        for column, value in enumerate(values):
            (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value, styles[column])
    sheet.print_area(0, 0, len(table), (printed or len(table.columns)) - 1)
    return sheet


def _add_gain(book: xlsxwriter.Workbook, curve: pd.DataFrame, about: About) -> None:
    chart = book.add_chart({"type": "scatter", "subtype": "straight"})
    chart.add_series({"categories": ["Gain", 1, 0, len(curve), 0], "values": ["Gain", 1, 1, len(curve), 1]})
    chart.set_x_axis({"name": "Visits", "label_position": "low"})
    chart.set_y_axis({"name": "Expected gain"})
    chart.set_legend({"none": True})
    add_sheet(book, "Gain", curve, about, printed=12).insert_chart("D2", chart)


@contextmanager
def workbook(path: Path, about: About) -> Iterator[xlsxwriter.Workbook]:
    """With the sheet About as its last."""
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": path.parent}) as book:
        yield book
        lines = [about.caption, *about.drift, *about.notes, str(about.provenance)]
        add_sheet(book, "About", pd.DataFrame({"about": lines}), about)


def write_xlsx(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    table = rows.limit(SHEET_ROWS + 1).df()
    if len(table) > SHEET_ROWS:
        raise InputError(f"A worksheet holds {SHEET_ROWS:,} rows. Add --top N, or write .csv or .parquet.")
    whole = "not_listed" in table
    listed = table[table["rank"].notna()].drop(columns="not_listed") if whole else table
    listed = listed.assign(outcome=None, date=None)
    printed = [name for name in dict.fromkeys([*WHO, *about.details, *WHY]) if name in listed]
    with workbook(path, about) as book:
        columns = [*printed, *listed.columns.difference(printed, sort=False)]
        add_sheet(book, "Suspects", listed[columns], about, len(printed))
        if whole:
            add_sheet(
                book, "Not listed", table.loc[table["rank"].isna(), ["customer_id", "period", "not_listed"]], about
            )
        if about.gain is not None:
            _add_gain(book, about.gain, about)
