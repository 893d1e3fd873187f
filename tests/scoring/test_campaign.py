"""The two months of docs/campaign.md, with its own commands, on a simulated district whose thieves we know."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import meterhound as api
from datamodules.simulation.district import rough_district
from datamodules.simulation.rough import Thieves
from datamodules.tables import write_tables
from datamodules.tables.spec import DAILY_TABLE

BLOCKS = re.findall(r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs" / "campaign.md").read_text(), re.DOTALL)
QUICK = " data.draws=4 model.trees=30 logger=none"


def export(world, until):
    tables = world.tables.until(np.datetime64(until))
    customers = tables.table("customers")
    office = np.where(customers["area_id"] < "A00007", "North", "South")
    side = {name: table for name, table in tables.side.items() if name not in ("inspections", "cases")}
    side["customers"] = customers.assign(office=office, address=[f"{at} High St" for at in customers.index])
    for file in Path("district").glob("*.*"):
        file.unlink()
    write_tables(replace(tables, side=side), DAILY_TABLE, Path("district"))


def visit(world, month, date):
    """Each office visits all on its sheet but the last, and sends it back."""
    Path("district/inspections").mkdir(exist_ok=True)
    for path in Path(f"lists/{month}-by-office").iterdir():
        book = openpyxl.load_workbook(path)
        header, *rows, _ = book["Suspects"].iter_rows()
        rows = [{title.value: cell for title, cell in zip(header, row, strict=True)} for row in rows]
        world = world.visited([row["customer_id"].value for row in rows], date)
        for row, outcome in zip(rows, world.inspections["outcome"][-len(rows) :], strict=True):
            row["outcome"].value, row["date"].value = outcome, date
        book.save(f"district/inspections/{month}-{path.name}")
    return world


@pytest.fixture(scope="module")
def played(meterhound, tmp_path_factory):
    def run(block):
        for line in block.splitlines():
            meterhound(line.removeprefix("meterhound ") + QUICK * line.startswith("meterhound train"))

    world = rough_district(500, 245, "2015-04-01", thieves=Thieves(per_year=0.15, catches_until=0))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("campaign"))
        export(world, "2015-09-30")
        run(BLOCKS[0])
        export(world := visit(world, "september", "2015-10-05"), "2015-10-31")
        run(BLOCKS[1])
        export(world := visit(world, "october", "2015-11-05"), "2015-11-30")
        run(BLOCKS[2])
        yield world


def record(month):
    return pd.read_csv(f"lists/{month}.record.csv", dtype={"customer_id": str}).dropna(subset="rank")


def test_the_review_counts_what_the_visits_found(played, meterhound, capsys):
    meterhound("review lists district --json")
    review = json.loads(capsys.readouterr().out)
    listed = pd.concat([record("september").assign(month=10), record("october").assign(month=11)])
    visits = listed.merge(played.inspections.assign(month=played.inspections["date"].dt.month))
    targeted = visits[~visits["random"]].assign(theft=visits["outcome"] == "theft")
    assert review["summary"]["visited"] == len(targeted)
    assert review["summary"]["hit_rate"] == pytest.approx(targeted["theft"].mean())
    assert review["summary"]["forecast"] == pytest.approx(targeted["probability"].mean())
    assert review["summary"]["kwh_recovered"] == pytest.approx(targeted["kwh_lost"] @ targeted["theft"])
    by_office = {group["office"]: group["thefts"] for group in review["groups"]["office"]}
    assert by_office == targeted.groupby("office")["theft"].sum().to_dict()
    assert review["tiers"][-1]["visited"] == visits["random"].sum() > 0
    assert 2 <= len(review["open"]) <= 4
    assert targeted["theft"].mean() > 2 * played.stealing[:, 182].mean()


def test_probabilities_add_up_before_any_thief_is_known(played):
    september, thieves = record("september"), played.tables.series.ids[played.stealing[:, 182]]
    assert september["prevalence_low"].iloc[0] < len(thieves) / 500 < september["prevalence_high"].iloc[0]
    assert september["probability"].sum() == pytest.approx(september["customer_id"].isin(thieves).sum(), rel=0.5)


def test_the_second_month_knows_the_first(played):
    october, visited = record("october"), played.inspections.query("date < '2015-11-01'")
    held = pd.read_csv("lists/october.record.csv", dtype=str).dropna(subset="not_listed")["customer_id"]
    assert visited["customer_id"].isin(held).mean() > 0.75  # a new fall or alarm ends a hold
    assert f"{len(visited)} visits" in october["prevalence_source"].iloc[0]
    assert october["trained_on"].iloc[0] == "2015-04-01 to 2015-10-31"
    thefts = (visited["outcome"] == "theft").sum()
    report = Path("runs/october/report.html").read_text()
    assert f"Inspections found {thefts} thefts" in report and october["data_hash"].iloc[0] in report


def test_models_are_compared_on_outcomes_that_neither_saw(played, refusal):
    found = api.compare("runs/september", "runs/october", on="district")
    rows = api.load_run("runs/september").score("district", period="2015-10").dropna(subset="rank")
    rows = rows.merge(played.inspections.query("date > '2015-11-01'"), how="left")
    rows["theft"] = rows["outcome"] == "theft"
    visited = rows.dropna(subset="outcome")
    assert (found.since, found.visits) == ("2015-11-01", len(visited))
    everyone, among_visited = (
        table.set_index("run").filter(like="september", axis=0).iloc[0] for table in (found.everyone, found.visited)
    )
    assert everyone["average_precision"] == pytest.approx(average_precision_score(rows["theft"], rows["score"]), 1e-3)
    assert everyone["top_n"] == pytest.approx(rows["theft"][:100].mean())
    assert among_visited["auroc"] == pytest.approx(roc_auc_score(visited["theft"], visited["score"]), 1e-3)
    assert "favours the model that chose the visits" in Path("reviews/models.html").read_text()

    assert api.compare("runs/september", on="district").since == "2015-10-01"
    twins = api.compare("runs/october", shutil.copytree("runs/october", "twin"), on="district").everyone
    assert not twins[["gap", "gap_low", "gap_high"]].any(axis=None) and (twins["high"] > twins["low"]).all()
    assert "no theft found on or after 2015-12-01" in refusal("compare runs/october --on district --since 2015-12")
    assert "add --on DATA" in refusal("compare runs/september runs/october")
