"""The areas' ranking, or their work orders, as a file."""

from pathlib import Path

import pandas as pd

from datamodules.errors import InputError
from meterhound.reports.lists import prepare_output
from meterhound.runs.output_files import replacing
from meterhound.scoring.areas import SurveyedAreas
from meterhound.scoring.fleet import Ranking
from meterhound.scoring.write import About, add_sheet, workbook, write_csv, write_parquet

MOST_ROWS, MOST_BARS = 500, 25  # on a page
PARTS = {"suspects_kwh": "their suspects", "caught_kwh": "thieves since caught", "left_over_kwh": "left over"}
CAPTION = "Areas by unexplained energy: the loss beyond technical loss, unread meters and misfiled customers."


def _write_page(table: pd.DataFrame, path: Path, about: About) -> None:
    from meterhound.reports.page import Page, new_figure  # only a page needs the plotting library

    page = Page(about.title, provenance=[about.provenance]).text(about.caption).bullets([*about.drift, *about.notes])
    table = table.sort_values("period", ascending=False, kind="stable")
    if "rank" in table:
        first = table[table["period"] == table["period"].max()].dropna(subset="rank").head(MOST_BARS)
        figure, (axis,) = new_figure(height=1.2 + 0.2 * len(first))
        starts = first[list(PARTS)].cumsum(axis=1) - first[list(PARTS)]
        for part, label in PARTS.items():
            axis.barh(range(len(first)), first[part], left=starts[part], label=label)
        axis.set_yticks(range(len(first)), first["area_id"], parse_math=False)
        axis.set(xlabel="Unexplained kWh", ylim=(len(first) - 0.5, -0.5))
        axis.legend(loc="lower right")
        page.figure(figure, "What is left over points to a hook on the line, or to a thief whom the model cannot see.")
        table = table[
            ["area_id", "period", "unexplained_kwh", "suspects_kwh", "left_over_kwh", "suspect_ids", "faults"]
        ]
    if len(table) > MOST_ROWS:
        page.text(f"The first {MOST_ROWS} of {len(table):,} rows are shown.")
    shown = table.head(MOST_ROWS)
    amounts = {name: shown[name].map("{:,.0f}".format, na_action="ignore") for name in shown if name.endswith("_kwh")}
    page.table(shown.assign(**amounts).rename(columns=lambda name: name.replace("_", " ")))
    path.write_text(page.html(), "utf-8")


def _write_table(table: pd.DataFrame, title: str, caption: str, ranking: Ranking, out: Path) -> None:
    about = About(
        f"{caption} {ranking.simulation}".strip(), ranking.drift, ranking.notes, ranking.provenance, title=title
    )
    with replacing(out, "list") as draft:
        match out.suffix.lower():
            case ".xlsx":
                with workbook(draft, about) as book:
                    add_sheet(book, title, table, about, len(table.columns) - len(ranking.stamp))
            case ".html":
                _write_page(table.drop(columns=list(ranking.stamp)), draft, about)
            case kind:
                (write_csv if kind == ".csv" else write_parquet)(ranking.database.from_df(table), draft, about)


def prepare_outputs(out: Path | None, faults: Path | None) -> Path | None:
    """As `prepare_output`, for the areas and their work orders."""
    if out and faults and out.resolve() == faults.resolve():
        raise InputError(f"--out and --faults are both {out}. Give each its own file.")
    folders = [prepare_output(path) for path in (out, faults) if path]
    return folders[0] if folders else None


def write_areas(found: SurveyedAreas, out: Path | None, faults: Path | None) -> None:
    table, orders, ranking = found
    if out:
        _write_table(table, "Areas", f"{CAPTION} {ranking.prevalence}", ranking, out)
    if faults:
        _write_table(orders, "Work orders", "Faults in the records that the areas' balances point to.", ranking, faults)
