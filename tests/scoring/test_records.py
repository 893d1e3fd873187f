"""Who is held back, and estimates that can be true."""

import numpy as np
import pandas as pd
import pytest

from meterhound import load_run


def visit(date, outcome="clean", customer="C03"):
    return pd.DataFrame({"customer_id": [customer], "date": [date], "outcome": [outcome]})


def row_of(run, tables, customer="C03", **options):
    return run.score(tables, **options).set_index("customer_id").loc[customer]


@pytest.mark.parametrize(
    ("outcome", "words"), [("clean", "found clean"), ("meter_fault", "found to have a meter fault")]
)
@pytest.mark.parametrize("date", ["2013-05-20", "2013-07-05"])
def test_a_customer_who_was_just_visited_is_held_back(run, district, outcome, words, date):
    row = row_of(run, district.tables(inspections=visit(date, outcome)))
    assert row["not_listed"] == f"{words}, on {date}"
    assert pd.isna(row["rank"]) and not row["flagged"]


def test_a_hold_ends_with_time_an_alarm_or_a_new_fall(run, district):
    visits = {"inspections": visit("2013-05-20")}
    assert row_of(run, district.tables(**visits), hold_days=30)["rank"] == 1
    alarm = pd.DataFrame({"customer_id": ["C03"], "date": ["2013-06-10"], "alarm": ["cover_opened"]})
    assert row_of(run, district.tables(**visits, alarms=alarm))["rank"] == 1
    by_the_inspector = alarm.assign(date="2013-05-20")
    assert pd.isna(row_of(run, district.tables(**visits, alarms=by_the_inspector))["rank"])
    district.recorded.loc["2013-06-12":, "C03"] /= 2  # smaller than the old fall, which would hide it
    assert row_of(run, district.tables(**visits))["rank"] == 1


def test_ordinary_swings_end_no_hold(run, district):
    visits = pd.concat([visit("2013-04-01", customer=name) for name in district.area("A")])
    assert run.score(district.tables(inspections=visits))["not_listed"].count() == 25


@pytest.mark.parametrize("day", ["2013-01-01", "2013-04-20", "2013-06-10"])
def test_one_absurd_reading_puts_nobody_first(run, district, day):
    billed = district.recorded.copy()
    district.recorded.loc[day, "E07"] = 99_999.99
    rows = run.score(district.tables(billed), rank_by="kwh").set_index("customer_id")
    assert rows.index[0] == "C03"
    assert rows.loc["E07", "kwh_lost"] < 150


def test_nobody_loses_more_than_their_whole_area(run, district):
    district.used["E07"] *= 20
    district.used.loc["2013-05-01":, "E07"] /= 10  # an honest fall, which the area's supply follows
    district.recorded["E07"] = district.used["E07"]
    tables = district.tables()
    loss = tables["line_loss"].query("area_id == 'E'").set_index("date").eval("supplied_kwh - billed_kwh")
    row = row_of(run, tables, "E07")
    assert row["kwh_lost"] == pytest.approx(loss["2013-05-01":].sum(), abs=0.1)
    assert row["kwh_lost_in_period"] == pytest.approx(loss["2013-06-01":].sum(), abs=0.1)


def test_bills_of_known_thieves_and_closed_accounts_are_not_listed_and_no_reason_says_nan(train, tmp_path):
    rng, months = np.random.default_rng(0), pd.period_range("2011-01", periods=36, freq="M").astype(str)
    bills = pd.DataFrame(rng.uniform(100, 300, (300, 36)).round(), columns=months)
    bills.iloc[:60, 24:] /= 5
    bills.iloc[100, 12:] = bills.iloc[101, -1] = np.nan
    bills.assign(customer_id=range(300), label=(bills.index < 60).astype(int)).to_csv(tmp_path / "b.csv", index=False)
    folder, _ = train("model=lightgbm data=labelled model.trees=5", f"data.path={tmp_path / 'b.csv'}")
    rows = load_run(folder).score(tmp_path / "b.csv").set_index("customer_id")
    assert rows["not_listed"].dropna().to_dict() == {
        **dict.fromkeys(map(str, range(60)), "already labelled a thief"),
        "100": "no reading for 6 months",
    }
    assert "They have no reading in this period." in rows.loc["101", "reasons"]
    assert not rows["reasons"].str.contains(r"\b(?:nan|inf)\b").any()
