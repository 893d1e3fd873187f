"""Rule 11, for both tasks with real labels."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from datamodules.labelled.labels import ends_before_catches
from datamodules.simulation.billing import simulate_billing
from datamodules.simulation.labelled import simulate_labelled
from datamodules.tables import write_tables
from datamodules.tables.spec import BILLS_TABLE, LABELLED_TABLE

TREES = "model=lightgbm model.trees=30 model.min_data_in_leaf=5 data.test_share=0.3"


def bills(dated, traces):
    return simulate_billing(customers=900, months=48, dated=dated, traces=traces), BILLS_TABLE


def series(dated, traces):
    """Nobody steals, so all that marks the caught is the back bill after their catch."""
    tables, rng = simulate_labelled(customers=600, days=90), np.random.default_rng(1)
    caught, values = rng.random(600) < 0.2, tables.series.values.copy()
    day = rng.integers(50, 88, caught.sum())
    if traces:
        values[caught, day + 1, 0] = 300
    side = {"customers": tables.side["customers"].assign(label=caught.astype(float))}
    if dated:
        side["cases"] = pd.DataFrame({"customer_id": tables.series.ids[caught], "date": tables.series.times[day]})
    return replace(tables, series=replace(tables.series, values=values), side=side), LABELLED_TABLE


@pytest.fixture
def trained(train, tmp_path_factory):
    def run(make, **kind):
        write_tables(*make(**kind), folder := tmp_path_factory.mktemp("data"))
        task = "data=billing data.features=context" if make is bills else "data=labelled data.features=peers"
        return train(f"{TREES} {task}", f"data.path={folder}")

    return run


@pytest.mark.parametrize("make", [bills, series])
def test_with_dated_cases_a_planted_trace_changes_nothing(make, trained):
    (one, planted), (other, plain) = (trained(make, dated=True, traces=traces) for traces in (True, False))
    assert (one / "model.safetensors").read_bytes() == (other / "model.safetensors").read_bytes()
    assert planted == plain
    if make is series:  # and nor does the length of a history give the label away
        assert planted["test/auroc"] < 0.65


@pytest.mark.parametrize(("make", "kind", "least"), [(bills, "a new meter", 0.05), (series, "a back bill", 0.3)])
def test_with_undated_labels_the_headline_says_what_the_traces_are_worth(make, kind, least, trained, capsys):
    folder, metrics = trained(make, dated=False, traces=True)
    assert metrics["test/auroc"] > 0.95
    assert metrics["test/auroc/traces"] > least
    assert re.search(rf"traces of past catches +{metrics['test/auroc/traces']:.3f}", capsys.readouterr().out)
    headline = (folder / "report.html").read_text().partition("Curves")[0]
    assert kind in headline and "likely traces of past catches" in headline


def test_without_traces_none_is_claimed(trained):
    assert trained(series, dated=False, traces=False)[1]["test/auroc/traces"] == 0


@given(st.integers(0, 1000))
def test_honest_histories_end_like_the_thieves_and_never_after_their_own_visit(seed):
    rng = np.random.default_rng(seed)
    label = np.repeat([1, 0, 0], 400)
    visited = np.r_[rng.integers(20, 60, 400), rng.integers(55, 70, 400), np.full(400, np.nan)]
    ends = ends_before_catches(label, visited, rng)
    assert (ends[:400] == visited[:400]).all() and (ends[400:800] <= visited[400:800]).all()
    assert all(ks_2samp(ends[:400], honest).statistic < 0.12 for honest in (ends[400:800], ends[800:]))
