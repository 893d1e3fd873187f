"""A list as a page, with a chart of each suspect."""

import json
from pathlib import Path

import pandas as pd
from duckdb import DuckDBPyRelation
from matplotlib.figure import Figure

from meterhound.reports.page import TEMPLATES, Page, new_figure, svg_text
from meterhound.scoring.charts import HEIGHT, MOST_CHARTS, WIDTH
from meterhound.scoring.write import About


def gain_figure(curve: pd.DataFrame) -> Figure:
    figure, (axis,) = new_figure(height=2.4)
    best = curve.loc[curve["gain"].idxmax()]
    axis.plot(curve["visits"], curve["gain"])
    axis.plot(best["visits"], best["gain"], "o", label=f"the last that pays: {best['visits']:,.0f}")
    axis.set(xlabel="Visits", ylabel="Expected gain")
    axis.legend()
    return figure


def _write_sheet(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    table = rows.df()[["visit", "customer_id", *about.details, "period"]].assign(outcome="", date="")
    path.write_text(Page(about.title, provenance=[about.provenance]).text(about.caption).table(table).html(), "utf-8")


def write_page(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    if "rank" not in rows.columns:
        return _write_sheet(rows, path, about)
    shown = rows.filter("rank IS NOT NULL").order("period DESC, rank").limit(MOST_CHARTS).df()
    if about.by_area and "area_id" in shown:
        shown = shown.sort_values(["period", "area_id"], ascending=[False, True], kind="stable")
    shown["chart"] = shown["chart"].astype(object).map(json.loads, na_action="ignore")
    left_off = rows.filter("rank IS NULL")
    page = TEMPLATES.get_template("suspects.html").render(
        title=about.title,
        about=about,
        provenance=[about.provenance],
        gain=None if about.gain is None else svg_text(gain_figure(about.gain)),
        suspects=shown.astype(object).where(shown.notna(), None).to_dict("records"),
        listed=rows.aggregate("count(rank)").fetchall()[0][0],
        left_off=[]
        if about.by_area
        else left_off.project("customer_id, period, not_listed").limit(MOST_CHARTS).fetchall(),
        left_off_count=len(left_off),
        width=WIDTH,
        height=HEIGHT,
    )
    path.write_text(page, encoding="utf-8")
