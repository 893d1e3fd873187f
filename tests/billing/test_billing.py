"""Features by hand, lists, and where labels come from."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from datamodules.billing.features import hand_features
from datamodules.billing.histories import Bills, Histories
from datamodules.billing.rounds import find_region
from datamodules.labelled.labels import known_labels
from datamodules.simulation.billing import simulate_billing
from datamodules.tables import read_tables
from datamodules.tables.spec import BILLS_TABLE
from meterhound import load_run

TABLES = simulate_billing(customers=900, months=48)


@pytest.fixture(scope="module")
def run(train, meterhound, tmp_path_factory):
    data = tmp_path_factory.mktemp("bills")
    meterhound("simulate billing --customers 900 --months 48", data)
    customers = pd.read_csv(data / "customers.csv", dtype=str)
    private = {"Address": "1 High Street", "meter number": customers.index, "phone": customers.index % 7}
    customers.assign(**private, last_visit=customers["opened"].mask(customers.index % 9 == 0, "2015-12-01")).to_csv(
        data / "customers.csv", index=False
    )
    return *train("experiment=best_billing model.trees=40", f"data.path={data}"), data


def test_features_by_hand():
    indexes = {"reading_start": [0, 1000, 1900, 0], "reading_end": [1000, 2000, 2000, 0]}
    days = pd.date_range("2013-01-01", periods=5, freq="100D")
    bills = pd.DataFrame({"customer_id": "1", "start_date": days[:-1], "date": days[1:], "meter_id": list("AAAB")})
    bills = Bills(read_tables({"bills": bills.assign(**indexes)}, BILLS_TABLE))

    def features(last_day):
        rows = np.array([0]), np.array([np.datetime64(last_day, "D")]).astype(int)
        return hand_features(Histories(bills, *rows), Histories(bills, *rows, gas=True))

    expected = {"bills": 4, "level": np.log(2100 / 400 + 0.2), "step_down": np.log(1.2 / 10.2), "zeros": 1 / 4}
    expected |= {"new_meters": 1, "index_falls": 1 / 4, "largest_index_fall": -100, "since_index_break": 100}
    assert {name: features(days[-1])[name].item() for name in expected} == pytest.approx(expected)
    earlier = features(days[-1] - pd.Timedelta(days=1))
    assert [earlier[name].item() for name in ("bills", "new_meters", "since_index_break")] == [3, 0, 0]


def test_the_region_is_the_column_that_shares_reading_days():
    rng = np.random.default_rng(0)
    columns = pd.DataFrame({"tariff": rng.integers(20, size=600), "office": rng.integers(6, size=600)})
    days = 15_000.0 + 120 * np.arange(8) + 10 * columns[["office"]].to_numpy() + rng.integers(10, size=(600, 1))
    assert find_region(days, columns, ["tariff", "office"]) == "office"


def test_it_learns_and_keeps_who_a_customer_is_out(run):
    folder, metrics, _ = run
    assert metrics["test/auroc"] > 0.75
    assert (
        "Attributes of customers: usage_class, region, opened. Of bills: remark."
        in (folder / "report.html").read_text()
    )
    assert not re.search("High Street|no access|00000001", (folder / "run.json").read_text())


def test_the_list_gives_true_reasons_and_holds_back_the_caught_and_the_closed(run, meterhound, tmp_path):
    listed = load_run(run[0]).score(run[2]).set_index("customer_id")
    assert set(listed["period"]) == {"2015-12"}
    caught = TABLES.side["cases"]["customer_id"]
    assert listed.loc[caught, "not_listed"].str.startswith("already caught").mean() > 0.7  # the others fell anew
    bills = TABLES.side["bills"].query("commodity == 'electricity'").groupby("customer_id")
    closed = bills["date"].max()[lambda last: last < "2014-07"].index
    assert listed.loc[closed, "rank"].isna().all()
    counts = listed["reasons"].str.extract(r"Over (\d+) bills")[0].dropna().astype(int)
    assert len(counts) > 300 and (counts == bills.size()[counts.index]).all()
    assert not listed["reasons"].str.contains("nan|inf").any()
    meterhound("score --top 100", run[0], run[2], "--out", tmp_path / "list.html")
    tops = re.findall(r">([^<>]+) kWh a month<", (tmp_path / "list.html").read_text())
    assert len(tops) == 100 and all(re.fullmatch(r"[\d,.]+", top) for top in tops) and any("," in top for top in tops)


def test_a_score_does_not_depend_on_who_else_is_scored(run):
    model, some = load_run(run[0]), TABLES.series.ids[[3, 4]]
    few = {name: TABLES.side[name][lambda rows: rows["customer_id"].isin(some)] for name in ("bills", "customers")}
    together, alone = (model.score(data).set_index("customer_id")["score"][some] for data in (run[2], few))
    assert alone.tolist() == pytest.approx(together.tolist(), abs=1e-5)


def test_data_without_a_column_that_the_model_uses_is_refused(run):
    with pytest.raises(Exception, match="lacks: remark"):
        load_run(run[0]).score({"bills": TABLES.side["bills"].drop(columns="remark")})


def test_the_uncaught_are_honest_unless_the_inspections_say_who_was_looked_at():
    cases, ids = TABLES.side["cases"], TABLES.series.ids
    cleared = pd.DataFrame({"customer_id": ids.difference(cases["customer_id"])[:50], "date": cases["date"].max()})

    def counts(*visits):
        side = TABLES.side | {"inspections": pd.concat(visits)}
        return pd.Series(known_labels(replace(TABLES, side=side)).label).value_counts().to_dict()

    clean, thefts = cleared.assign(outcome="clean"), cases[["customer_id", "date"]].assign(outcome="theft")
    assert counts(clean, thefts[:5]) == {1: len(cases), 0: 900 - len(cases)}
    assert counts(clean, thefts) == {1: len(cases), 0: 50, -1: 850 - len(cases)}
