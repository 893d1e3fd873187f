"""Lists that pay, explore and can be handed out."""

from importlib.metadata import version

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.tables import fleet
from meterhound import InputError
from meterhound.reports.lists import file_names
from meterhound.scoring.rank import within_reach

METER = "12345678901234567890"


@pytest.fixture
def tables(district):
    """Three steal: C03 most, then A07, then F11."""
    district.recorded.loc["2013-05-01":, "A07"] /= 2
    district.recorded.loc["2013-04-01":, "F11"] /= 1.7
    customers = district.tables()["customers"]
    return district.tables(
        customers=customers.assign(
            Office=np.where(customers["area_id"] < "D", "North/East", "=South"),
            meter_number=METER,
            house=["12A", *["7"] * 149],
            rank="captain",
            iban="secret",
        )
    )


def sheet_of(path):
    return pd.read_excel(path, dtype=str, engine="openpyxl")


def test_the_list_stops_where_a_visit_no_longer_pays(run, tables):
    everyone = run.score(tables, rank_by="kwh")
    gains = everyone["probability"] * everyone["kwh_lost_in_period"] / 30 * 365.2425 / 2 * 0.2 - 25
    rows = run.score(tables, price=0.2, visit_cost=25, recovery_months=6)
    assert 0 < len(rows) < 20 and rows["customer_id"].iloc[0] == "C03"
    assert rows["expected_gain"].tolist() == pytest.approx(gains[gains > 0].tolist())
    curve = pd.DataFrame(rows.attrs["gain"]).set_index("visits")["gain"]
    assert curve.idxmax() == len(rows) and curve[20] == pytest.approx(gains[:20].sum())
    assert run.score(tables, price=0.2, visit_cost=1e6).empty


def test_random_visits_have_their_chance_whatever_the_partitions(run, tables, monkeypatch):
    rows = run.score(tables, top=20, explore=0.25, rank_by="kwh")
    assert rows["random"].tolist() == [False] * 15 + [True] * 5
    assert rows["chance"].tolist() == pytest.approx([1] * 15 + [5 / 135] * 5)
    assert rows["reasons"].notna().all()
    other = run.score(tables, top=20, explore=0.25, rank_by="kwh", seed=1)
    assert (other["customer_id"] == rows["customer_id"]).tolist() == [True] * 15 + [False] * 5

    monkeypatch.setattr(fleet, "MIN_CUSTOMERS", 50)
    monkeypatch.setattr(fleet, "PARTITION_CELLS", 1)
    parts = run.score(tables, top=20, explore=0.25, rank_by="kwh")
    assert parts["data_hash"].equals(rows["data_hash"]) and parts["reasons"].notna().all()
    assert set(parts["customer_id"][15:]) == set(rows["customer_id"][15:])


def test_partitions_that_are_scored_side_by_side_give_the_same_list(run, tables, monkeypatch):
    monkeypatch.setattr(fleet, "MIN_CUSTOMERS", 30)
    monkeypatch.setattr(fleet, "PARTITION_CELLS", 1)
    lists = []
    for threads in (1, 2):
        monkeypatch.setattr("torch.get_num_threads", lambda threads=threads: threads)
        lists.append(run.score(tables))
    pd.testing.assert_frame_equal(*lists)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1), st.integers(1, 4), st.floats(0.1, 9))
def test_nobody_who_could_make_the_top_is_out_of_reach(customers, top, power):
    score, kwh = (pd.Series(each, dtype=float) for each in zip(*customers, strict=True))
    order = pd.DataFrame({"gain": (score + 1) ** power * kwh, "score": score}).nlargest(top, ["gain", "score"], "all")
    assert within_reach(score, kwh, top)[order.index].all()


def test_each_office_gets_its_own_customers_columns_as_written(run, tables, tmp_path):
    rows = run.score(tables, split_by="Office", out=tmp_path / "list.xlsx").set_index("customer_id")
    assert rows.loc["A00", ["meter_number", "house", "customer_rank"]].tolist() == [METER, "12A", "captain"]
    assert "iban" not in rows
    plain = run.score(tables | {"customers": tables["customers"][["customer_id", "area_id"]]})
    assert plain["score"].tolist() == rows["score"].tolist()
    north, south = (sheet_of(tmp_path / "list-by-office" / name) for name in ("North_East.xlsx", "South.xlsx"))
    assert north["area_id"].tolist() == [*"A" * 25, *"B" * 25, *"C" * 25] and north["customer_id"][50] == "C03"
    assert set(south["office"]) == {"=South"} and set(south["meter_number"]) == {METER}

    run.score(tables, top=1, split_by="office", columns=["iban"], out=tmp_path / "list.xlsx")
    (left,) = (tmp_path / "list-by-office").iterdir()
    assert sheet_of(left)["iban"].tolist() == ["secret"]
    sheet_of(left).assign(outcome="theft").to_excel(left)
    with pytest.raises(InputError, match="would be lost"):
        run.score(tables, top=5, split_by="office", out=tmp_path / "list.xlsx")
    assert len(sheet_of(tmp_path / "list.xlsx")) == 1


@given(st.lists(st.none() | st.text("aA./\\-2 "), unique=True))
def test_any_offices_get_files_of_their_own(values):
    names = file_names(values)
    assert len({name.casefold() for name in names}) == len(values)
    assert all(name and not set(name) & set("./\\") for name in names)


def test_sheets_hide_the_random_visits_and_every_file_says_where_it_is_from(run, tables, tmp_path):
    for kind in ("xlsx", "html", "csv"):
        rows = run.score(tables, top=10, explore=0.3, columns="office", split_by="office", out=tmp_path / f"l.{kind}")
    stamp = rows[["run", "trained_on", "data_hash", "version"]].iloc[0]
    assert stamp["run"].startswith("best_monthly ") and stamp["version"] == version("meterhound")
    shown = {"visit", "customer_id", "area_id", "office", "period", "source", *stamp.index}
    assert set(sheet_of(tmp_path / "l.xlsx")) == shown | {"outcome", "date"}
    assert sheet_of(tmp_path / "l.xlsx")["customer_id"].tolist() == sorted(rows["customer_id"])
    assert set(pd.read_csv(tmp_path / "l-by-office" / "South.csv")) == shown
    record = pd.read_csv(tmp_path / "l.record.csv")
    assert record["random"].sum() == 3 and "'=South" in set(record["office"])
    page = (tmp_path / "l.html").read_text()
    assert "likely" not in page and "Use fell" not in page and all(value in page for value in stamp)
    assert stamp["data_hash"] in openpyxl.load_workbook(tmp_path / "l.xlsx")["About"]["A3"].value
    with pytest.raises(InputError, match="only record of another period"):
        run.score(tables, top=10, explore=0.3, period="2013-05", out=tmp_path / "l.xlsx")
    tables["daily"].loc[0, "kwh"] += 0.01
    assert run.score(tables, top=1)["data_hash"][0] != stamp["data_hash"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--price 0.1", "together"),
        ("--price nan --visit-cost 4", "above 0"),
        ("--explore 0.1", "--top N"),
        ("--explore 10 --top 5", "from 0 to 1"),
        ("--split-by office", "Choose from area_id"),
        ("--lists nowhere", "does not exist"),
    ],
)
def test_a_mistake_ends_in_one_line(run, district, refusal, tmp_path, options, named):
    assert named in refusal(f"score {options}", run.folder, district.write(tmp_path / "d"), "--out", tmp_path / "l.csv")
