"""Reviews of lists whose figures can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from meterhound import InputError, review
from meterhound.evaluation.review import sampled_prevalence


def listed(period, ids, **columns):
    ranks = range(1, len(ids) + 1)
    return pd.DataFrame({"customer_id": ids, "period": period, "rank": ranks, "probability": 0.625, **columns})


def visits(*rows):
    return {"inspections": pd.DataFrame(rows, columns=["customer_id", "date", "outcome"])}


def test_a_visit_counts_once_for_the_last_list_before_it():
    lists = [listed("2013-09", ["001", "002", "003", "004"], kwh_lost=100), listed("2013-10", ["002", "003", "005"])]
    found = review(
        lists,
        visits(
            ("1", "2013-10-03", "clean"),
            ("1", "2013-10-09", "theft"),
            ("002", "2013-10-31", "meter_fault"),
            ("003", "2013-11-02", "theft"),
            ("004", "2013-09-30", "theft"),
            ("004", "2014-09-30", "theft"),
            ("999", "2013-11-02", "clean"),
        ),
    )
    counts = found.lists[["listed", "visited", "open", "thefts", "meter_faults", "kwh_recovered"]]
    assert counts.to_numpy().tolist() == [[4, 2, 1, 1, 1, 100], [3, 1, 2, 1, 0, 0]]
    assert found.open["customer_id"].tolist() == ["004", "002", "005"]
    interval = found.summary["hit_rate_low"], found.summary["hit_rate_high"]
    assert interval == pytest.approx(binomtest(2, 3).proportion_ci())
    assert "1 visits since the first list" in found.notes[0]


def test_a_list_that_a_spreadsheet_saved_again_reads_the_same(meterhound, tmp_path, capsys):
    rows = listed("01.09.2013", [1, 2, 3], chance=[1, 0.0125, 0.0125], outcome=["theft", "clean", "theft"])
    rows.to_csv(tmp_path / "list.csv", sep=";", decimal=",", index=False)
    pd.DataFrame({"customer_id": ["01", "02", "03"], "tariff": "<b>"}).to_csv(tmp_path / "customers.csv", index=False)
    meterhound(
        "review --by tariff --read day_first=true", tmp_path / "list.csv", tmp_path, "--out", tmp_path / "r.html"
    )
    assert f"Prevalence: {81 / 161:.1%}" in capsys.readouterr().out
    assert "<td>&lt;b&gt;</td><td>1</td>" in (tmp_path / "r.html").read_text()
    with pytest.raises(InputError, match="holds no list"):
        review(tmp_path / "customers.csv", tmp_path)
    with pytest.raises(InputError, match="hides the forecasts"):
        review(rows.rename(columns={"rank": "visit"}), tmp_path)


def test_random_visits_give_the_prevalence_without_bias():
    """Of 2,000 customers, 50 are targeted and 30 of those steal, as do 78 of the rest."""
    rng, found = np.random.default_rng(0), []
    rows = listed("2013-09", range(150), run="", data_hash="", chance=[1] * 50 + [100 / 1950] * 100)
    for _ in range(100):
        theft = np.r_[np.arange(50) < 30, rng.choice(1950, 100, replace=False) < 78]
        outcome = pd.Series(np.where(theft, "theft", "clean")).where(rng.random(150) < 0.8)
        found.append(sampled_prevalence(rows.assign(random=rows["chance"] < 1, outcome=outcome)))
    found = pd.DataFrame(found)
    assert found["share"].mean() == pytest.approx(0.054, abs=0.005)
    assert ((found["low"] <= 0.054) & (found["high"] >= 0.054)).mean() >= 0.9
    assert (found["high"] - found["low"]).mean() < 0.1
