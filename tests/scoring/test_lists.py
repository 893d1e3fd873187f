"""The inspector's list, on a small area where we know what happened."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

from datamodules.tables import read_tables
from datamodules.tables.spec import DAILY_TABLE
from meterhound import InputError, load_run

DAYS = pd.date_range("2013-01-01", "2013-06-30")
FORMULA, MARKUP = "=1+1", "<script>alert(1)</script>"
# Each of these falls to a quarter of this level on 1 May.
FALLS = {"007": 20.0, "big": 200.0, "mover": 20.0, "caught": 20.0, "again": 20.0, FORMULA: 20.0, MARKUP: 20.0}


@pytest.fixture(scope="module")
def area(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("area"), np.random.default_rng(0)
    levels = FALLS | {f"{number:04d}": 10.0 for number in range(150)}
    used = pd.DataFrame({name: level * rng.normal(1, 0.02, len(DAYS)) for name, level in levels.items()}, DAYS)
    recorded = used.copy()
    recorded.loc["2013-05-01":, list(FALLS)] /= 4
    recorded.loc["2013-06-05":, "0000"] = np.nan
    tables = {
        "daily": recorded.round(2)
        .rename_axis(index="date", columns="customer_id")
        .stack()
        .dropna()
        .rename("kwh")
        .reset_index(),
        "customers": pd.DataFrame({"customer_id": list(levels), "area_id": "A"}),
        "line_loss": pd.DataFrame(
            {"area_id": "A", "date": DAYS, "supplied_kwh": used.sum(axis=1) * 1.03, "billed_kwh": recorded.sum(axis=1)}
        ),
        "cases": pd.DataFrame({"customer_id": ["caught", "again"], "date": ["2013-06-20", "2013-02-01"]}),
        "account_events": pd.DataFrame({"customer_id": ["mover"], "date": ["2013-04-29"], "event": ["moved"]}),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def scores(run, area):
    return run.score(area).set_index("customer_id")


def test_a_suspect_comes_with_a_date_an_estimate_and_reasons(scores):
    thief = scores.loc["007"]
    assert (thief["period"], thief["tier"], thief["start_date"]) == ("2013-06", 1, pd.Timestamp("2013-05-01"))
    assert thief["rank"] <= 6
    assert (thief["kwh_lost"], thief["kwh_lost_in_period"]) == pytest.approx((15 * 61, 15 * 30), rel=0.08)
    assert thief["reasons"].startswith("Use fell from 20.0 to 5.0 kWh a day around 2013-05-01")
    assert "line loss rose" in thief["reasons"]
    assert thief["probability"] > 10 * scores["probability"].median()
    assert scores["reasons"].dropna().str.count(r"\.(?: |$)").between(2, 4).all()
    assert pd.isna(scores.loc["0001", "start_date"])


def test_ranks_follow_scores_and_tiers_follow_ranks(scores):
    listed = scores.dropna(subset="rank")
    assert listed["rank"].tolist() == list(range(1, len(listed) + 1))
    assert listed["score"].is_monotonic_decreasing
    assert (listed["tier"] == 1 + (listed["rank"] > 100)).all()


def test_a_move_explains_a_fall(run, area, scores, tmp_path):
    unexplained = shutil.copytree(area, tmp_path / "area", ignore=shutil.ignore_patterns("account_events.csv"))
    before = run.score(unexplained).set_index("customer_id").loc["mover"]
    assert scores.loc["mover", "probability"] < before["probability"]
    assert "a move on 2013-04-29" in scores.loc["mover", "reasons"]


def test_the_caught_are_left_off_unless_they_fall_again(run, area, scores):
    assert scores["not_listed"].dropna().to_dict() == {
        "0000": "readings on under 10 days of the month",
        "caught": "already caught, on 2013-06-20",
    }
    assert scores.loc["again", "rank"] <= 7
    assert run.score(area, period="2013-05").set_index("customer_id").loc["caught", "rank"] <= 7


def test_top_and_rank_by_kwh(run, area):
    listed = run.score(area, top=5, rank_by="kwh").dropna(subset="rank")
    assert len(listed) == 5
    assert listed["customer_id"].iloc[0] == "big"
    assert (listed["probability"] * listed["kwh_lost_in_period"]).is_monotonic_decreasing


def test_probabilities_state_and_follow_the_prevalence(run, area):
    rare, common = (run.score(area, prevalence=share).set_index("customer_id").loc["0001"] for share in (0.01, 0.1))
    odds = [row["probability"] / (1 - row["probability"]) for row in (rare, common)]
    assert odds[1] / odds[0] == pytest.approx(11)
    assert common["assumed_prevalence"] == 0.1


def test_text_stays_text(run, area, meterhound, tmp_path):
    for kind in ("csv", "xlsx", "html"):
        meterhound("score --top 10", run.folder, area, "--out", tmp_path / f"list.{kind}")
    assert {"007", f"'{FORMULA}"} <= set(pd.read_csv(tmp_path / "list.csv", dtype=str)["customer_id"])
    sheet = openpyxl.load_workbook(tmp_path / "list.xlsx")["Suspects"]
    cells = {cell.value: cell.data_type for cell in sheet["C"]}
    assert cells["007"] == cells[FORMULA] == "s"
    page = (tmp_path / "list.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert page.count("<svg") == 10
    assert "trained on simulated data" in page


def test_a_filled_in_list_comes_back_as_inspections_and_is_never_overwritten(run, area, meterhound, refusal, tmp_path):
    data = shutil.copytree(area, tmp_path / "area")
    meterhound("score --top 10", run.folder, area, "--out", data / "inspections.xlsx")
    book = openpyxl.load_workbook(data / "inspections.xlsx")
    sheet = book["Suspects"]
    outcome = [cell.value for cell in sheet[1]].index("outcome")
    for row in sheet.iter_rows(min_row=2):
        row[outcome].value = {"007": "Clean", "big": "theft"}.get(row[2].value)
    book.save(data / "inspections.xlsx")

    tables = read_tables(data, DAILY_TABLE)
    assert tables.table("inspections").set_index("customer_id")["outcome"].to_dict() == {"007": "clean", "big": "theft"}
    assert "big" in set(tables.table("cases")["customer_id"])
    assert "would be lost" in refusal("score", run.folder, area, "--out", data / "inspections.xlsx")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--period 2014-01", "from 2013-01 to 2013-06"),
        ("--period June", "year first"),
        ("--top 0", "1 or more"),
        ("--prevalence 5", "between 0 and 1"),
        ("--out list.pdf", ".xlsx"),
    ],
)
def test_a_mistake_ends_in_one_line(run, area, refusal, tmp_path, monkeypatch, options, named):
    monkeypatch.chdir(tmp_path)
    assert named in refusal(f"score {options}", run.folder, area)
    assert not list(tmp_path.iterdir())


def test_a_dataframe_is_scored_like_its_file(run, area):
    daily = pd.read_csv(area / "daily.csv", dtype={"customer_id": str})
    pd.testing.assert_frame_equal(load_run(run.folder).score(daily), run.score(str(area / "daily.csv")))
    with pytest.raises(InputError, match="not a finished run"):
        load_run(area)


def test_a_time_of_use_verdict_dates_from_its_own_month_and_names_the_register(train):
    folder, _ = train("model=lightgbm data=tou_diff model.trees=10 data.simulator={customers:200,months:16}")
    months = pd.period_range("2013-01", periods=20, freq="M").astype(str)
    peak = [400.0] * 8 + [200.0] * 11 + [20.0]  # an old fall, and a new one
    registers = pd.DataFrame({"customer_id": "1", "month": months, "import_peak": peak, "import_valley": 50.0})
    (meter,) = load_run(folder).score(registers).to_dict("records")
    assert (meter["start_date"], meter["kwh_lost"]) == (pd.Timestamp("2014-08-01"), 180)
    assert "The import peak register moved most, from 200 to 20 kWh." in meter["reasons"]
