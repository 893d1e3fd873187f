"""The ranked list as a file. Users' text stays text in every format."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xlsxwriter
from duckdb import DuckDBPyRelation

from datamodules.errors import InputError
from datamodules.tables.model import OUTCOMES

SHEET_ROWS = 1_000_000  # just under a worksheet's limit
PRINTED = {  # column: width and number format
    "rank": (6, "0"),
    "tier": (5, "0"),
    "customer_id": (18, "@"),
    "area_id": (10, "@"),
    "period": (11, "@"),
    "verdict": (12, "@"),
    "score": (7, "0.000"),
    "probability": (11, "0%"),
    "start_date": (11, "yyyy-mm-dd"),
    "kwh_lost": (9, "#,##0"),
    "reasons": (70, "@"),
    "outcome": (12, "@"),
    "date": (11, "yyyy-mm-dd"),
    "not_listed": (50, "@"),
    "about": (120, "@"),
}
UNPRINTED = (12, "0.000")


class About(NamedTuple):
    caption: str
    drift: list[str]
    notes: list[str]


def write_csv(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    """A spreadsheet would run text that starts like a formula, so such text gets a leading apostrophe."""
    typed = [name for name in ("customer_id", "area_id") if name in rows.columns]
    guarded = ", ".join(f"regexp_replace({name}, '^([=+@\\t\\r-])', '''\\1') AS {name}" for name in typed)
    rows.project(f"* REPLACE ({guarded})").write_csv(str(path))


def write_parquet(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    rows.write_parquet(str(path))


def _add_sheet(book: xlsxwriter.Workbook, name: str, table: pd.DataFrame, caption: str) -> None:
    sheet = book.add_worksheet(name)
    sheet.set_landscape()
    sheet.set_paper(9)  # A4
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.freeze_panes(1, 0)
    sheet.set_header(f"&L{caption.replace('&', '&&')}"[:250])
    sheet.set_footer("&RPage &P of &N")
    styles = []
    for column, title in enumerate(table):
        width, number = PRINTED.get(title, UNPRINTED)
        sheet.set_column(column, column, width)
        styles.append(book.add_format({"num_format": number, "valign": "top", "text_wrap": True, "border": 4}))
        if title == "outcome":
            sheet.data_validation(1, column, max(len(table), 1), column, {"validate": "list", "source": list(OUTCOMES)})
    sheet.write_row(0, 0, table.columns, book.add_format({"bold": True, "bg_color": "#E7EAEE", "text_wrap": True}))
    for row, values in enumerate(table.astype(object).where(table.notna(), None).itertuples(index=False), start=1):
        for column, value in enumerate(values):
            (sheet.write_string if isinstance(value, str) else sheet.write)(row, column, value, styles[column])
    sheet.print_area(0, 0, len(table), len(table.columns.intersection(list(PRINTED))) - 1)


def write_xlsx(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    table = rows.limit(SHEET_ROWS + 1).df()
    caption = "This data is unlike the model's: see the sheet About. " * bool(about.drift) + about.caption
    if len(table) > SHEET_ROWS:
        raise InputError(f"A worksheet holds {SHEET_ROWS:,} rows. Add --top N, or write .csv or .parquet.")
    listed = table[table["rank"].notna()].drop(columns="not_listed").assign(outcome=None, date=None)
    printed = [name for name in PRINTED if name in listed]
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": path.parent}) as book:
        _add_sheet(book, "Suspects", listed[[*printed, *listed.columns.difference(printed, sort=False)]], caption)
        _add_sheet(
            book, "Not listed", table.loc[table["rank"].isna(), ["customer_id", "period", "not_listed"]], caption
        )
        _add_sheet(book, "About", pd.DataFrame({"about": [about.caption, *about.drift, *about.notes]}), caption)
