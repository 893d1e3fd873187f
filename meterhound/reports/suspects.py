"""A list as a page, with a chart of each suspect."""

import json
from pathlib import Path

from duckdb import DuckDBPyRelation

from meterhound.reports.page import TEMPLATES
from meterhound.scoring.charts import HEIGHT, MOST_CHARTS, WIDTH
from meterhound.scoring.write import About


def write_page(rows: DuckDBPyRelation, path: Path, about: About) -> None:
    shown = rows.filter("rank IS NOT NULL AND chart IS NOT NULL").order("period DESC, rank").limit(MOST_CHARTS).df()
    suspects = shown.astype(object).where(shown.notna(), None).assign(chart=shown["chart"].map(json.loads))
    page = TEMPLATES.get_template("suspects.html").render(
        title="Suspects",
        about=about,
        suspects=suspects.to_dict("records"),
        listed=rows.aggregate("count(rank)").fetchall()[0][0],
        left_off=rows.filter("rank IS NULL").project("customer_id, period, not_listed").limit(MOST_CHARTS).fetchall(),
        left_off_count=rows.aggregate("count(not_listed)").fetchall()[0][0],
        width=WIDTH,
        height=HEIGHT,
    )
    path.write_text(page, encoding="utf-8")
