from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from datamodules.features.categories import digest
from datamodules.features.running import Running
from datamodules.monthly.context import context_features
from datamodules.monthly.district import District
from datamodules.monthly.paper_features import TABLE_FEATURES
from datamodules.simulation.district import simulate_district
from datamodules.simulation.theft import RECORDED_SHARE, steal
from datamodules.tables import read_tables, write_tables
from datamodules.tables.spec import DAILY_TABLE
from lightning_modules.layers.stacked import StackedConvolution
from lightning_modules.lenet_dnn import LeNets
from meterhound import load_run
from meterhound.config.components import build_data, build_model
from meterhound.config.compose import compose, plain

SMALL = "model=lenet_dnn data.simulator={customers:700,days:420} trainer.max_epochs=3"


def data_for(*overrides, tables=None):
    data = build_data(plain(compose([*SMALL.split(), *overrides])))
    if tables is not None:
        data.recorded = tables
    return data


def table(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split())


@pytest.fixture(scope="module")
def village():
    """Ann uses the day of the month in kWh; Bob, next door, 5. Cy lives in an area that loses 2%."""
    days = pd.date_range("2013-01-01", "2013-06-30")
    daily = [("ann", day, day.day, 0.75 * day.day, 0.25 * day.day) for day in days if day != pd.Timestamp("2013-04-02")]
    daily += [(name, day, 5.0, 3.0, 2.0) for name in ("bob", "cy") for day in days]
    billed = {"2013-04-01": 80, "2013-04-02": 90, "2013-04-03": 104}  # and the 4th was not collected
    loss = [("A", day, 100.0, billed.get(f"{day:%F}", 95)) for day in days if day != pd.Timestamp("2013-04-04")]
    return read_tables(
        {
            "daily": table("customer_id date kwh peak_kwh valley_kwh", *daily),
            "line_loss": table(
                "area_id date supplied_kwh billed_kwh", *loss, *[("B", day, 100.0, 98.0) for day in days]
            ),
            "customers": table(
                "customer_id area_id industry usage_class urban contract_kva",
                ("ann", "A", "shop", "commercial", 1, 20),
                ("bob", "A", None, "residential", 1, 8),
                ("cy", "B", None, "residential", 0, 4),
            ),
            "areas": table("area_id capacity_kva", ("A", 200), ("B", 100)),
            "cases": table("customer_id date", ("ann", "2013-01-20"), ("ann", "2013-05-10")),
            "inspections": table("customer_id date outcome", ("bob", "2013-06-10", "clean")),
            "alarms": table(
                "customer_id date alarm",
                *[("ann", day, "cover_opened") for day in ("2013-01-31", "2013-02-01", "2013-04-30", "2013-05-01")],
                ("ann", "2013-03-03", "meter_stopped"),
            ),
        },
        DAILY_TABLE,
    )


def test_the_113_features_of_a_hand_worked_month(village):
    data = data_for()
    data.encoders = {"industry": {digest("shop"): 0.25}, "usage_class": {digest("residential"): 1.0}}
    inputs = data.inputs(village, pd.DataFrame({"customer": [0], "period": [3]}))
    assert sum(values.numel() for values in inputs.values()) == 113
    mean = (465 - 2) / 29
    days = np.r_[1, mean, 3:31, mean]
    assert inputs["series"][0].numpy() == pytest.approx(np.outer([1, 0.75, 0.25], days))
    lost = (20 + 10 + 26 * 5) / 28
    expected = [0.25, 0, 1, 20, 200, 2, 1, lost / 100, 0.05, 0.2, 2, lost, 5, 20, 28 / 30, 1, 0, 0, 2, 0]
    assert dict(zip(TABLE_FEATURES, inputs["table"][0].tolist(), strict=True)) == pytest.approx(
        dict(zip(TABLE_FEATURES, expected, strict=True))
    )


def test_a_short_month_is_padded_after_reversal(village):
    data = data_for()
    data.encoders = {"industry": {}, "usage_class": {}}
    series = data.inputs(village, pd.DataFrame({"customer": [0], "period": [1], "reversed": [True]}))["series"]
    assert series[0, 0].tolist() == [*range(28, 0, -1), 14.5, 14.5, 14.5]


def listed(village, *overrides):
    data = data_for("data.split=customer", "data.test_share=0", *overrides, tables=village)
    data.refitting = True
    return data.listed_months().set_index(["customer", "period"])


def test_training_lists_by_hand(village):
    rows = listed(village)
    # January holds Ann's first catch and February is in doubt. March ends 40 days before her second.
    assert rows.loc[0, "label"].to_dict() == {2: 1, 3: 1, 4: 1}
    assert rows.loc[(0, 4), ["reversed", "table_period", "weight", "series_weight"]].tolist() == [True, 3, 0, 1]
    # Bob's area is off the whitelist in April, but a clean inspection vouches for him from April on.
    assert rows.loc[1, "weight"].to_dict() == {0: 1, 1: 1, 2: 1, 3: 3, 4: 3, 5: 3}
    assert list(rows.loc[2].index) == [0, 1, 2, 3]  # later horizons run past the data
    strict = listed(village, "data.loss_threshold=0.04")
    assert strict.loc[(1, 0), ["weight", "series_weight"]].tolist() == [1, 0.5]


def test_published_lists_by_hand(village):
    rows = listed(village, "data.lists=published")
    assert rows.loc[0, "reversed"].to_dict() == {0: True, 4: True}
    assert list(rows.loc[1].index) == [0, 1, 2, 4, 5]


def test_a_stacked_convolution_is_torchs_own():
    layer, values = StackedConvolution(2, 3, 6, 3), torch.randn(2, 3, 31, 4)
    layer.bias.data.normal_()
    kernel = layer.weight[1].reshape(3, 3, 6).permute(2, 1, 0)
    expected = functional.max_pool1d(functional.conv1d(values[1].permute(2, 0, 1), kernel, layer.bias[1, 0]), 2).relu()
    assert torch.allclose(layer(values)[1].permute(2, 0, 1), expected, atol=1e-5)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=30))
def test_out_of_fold_scores_are_those_of_the_lenet_that_never_saw_the_customer(customers):
    lenets, customers = LeNets(3, (3, 31), [6, 16], [8]), torch.tensor(customers)
    series = torch.rand(len(customers), 3, 31)
    expected = lenets(series)[customers % 3, torch.arange(len(customers))]
    assert torch.allclose(lenets.out_of_fold(series, customers), expected, atol=1e-4)


@pytest.mark.parametrize("second_stage", [False, True])
def test_the_stages_train_apart_and_out_of_fold(second_stage, monkeypatch):
    data = data_for()
    model = build_model(plain(compose(SMALL.split())), data)
    monkeypatch.setattr(model, "is_complete", lambda epoch: second_stage)
    batch = data.training_samples(0).batch()
    batch["customer"] = 0 * batch["customer"]  # all in the first fold
    loss = model.loss(batch)
    loss.backward()
    lenets, second = model.network.lenets.convolutions[0].weight, model.network.second[0].weight
    assert (lenets.grad is None, second.grad is None) == (second_stage, not second_stage)
    if second_stage:
        first_stage = model.network.lenets.convolutions[0].weight
        first_stage.data[1:] = 0
        assert model.loss(batch) == loss
        first_stage.data[0] = 0
        assert model.loss(batch) != loss
    else:
        assert lenets.grad.flatten(1).any(1).tolist() == [False, True, True]


@given(st.sampled_from(list(RECORDED_SHARE)), st.integers(-5, 50))
def test_what_is_stolen_is_what_the_area_loses(kind, start):
    before = simulate_district(customers=80, days=60)
    episodes = pd.DataFrame({"customer": [3], "start": start, "end": 55, "kind": kind, "kept": 0.3})
    after = steal(before, episodes, 0.5, np.random.default_rng(0))
    stolen = np.nan_to_num(before.series.values[3, :, 0] - after.series.values[3, :, 0])
    extra = District(after).balance[1] - District(before).balance[1]
    known = ~np.isnan(extra[:, 0])
    assert extra[known, 0] == pytest.approx(stolen[known], abs=1e-3)
    assert not np.nan_to_num(extra[:, 1]).any()
    assert stolen.min() > -0.02 and not stolen[: max(start, 0)].any() and not stolen[55:].any()


def test_context_tells_a_theft_from_an_honest_fall_by_the_areas_loss():
    tables = simulate_district(customers=80, days=150, seed=1)
    big = int(np.nanmean(tables.series.values[:, :, 0], axis=1).argmax())
    episodes = pd.DataFrame({"customer": [big], "start": 110, "end": 150, "kind": "scale", "kept": 0.3})
    theft = steal(tables, episodes, 0, np.random.default_rng(0))
    stolen, honest = (
        context_features(District(each), 150).loc[big] for each in (theft, replace(theft, side=tables.side))
    )
    assert stolen["balanced_age"] == pytest.approx(40, abs=1)
    assert stolen["balanced_jump_per_fall_12"] == pytest.approx(1, abs=0.3)
    assert stolen["lasting_evidence_12"] > 3 > 0 > honest["lasting_evidence_12"]


@given(st.integers(-3, 12), st.integers(1, 12))
def test_running_means_are_pandas_own(start, length):
    values = np.random.default_rng(0).choice([1.0, 2.0, 5.0, np.nan], (10, 4))
    expected = pd.DataFrame(values).iloc[max(start, 0) : max(start + length, 0)].mean()
    assert Running(values).mean(start, start + length) == pytest.approx(expected.to_numpy(), nan_ok=True)


def test_runs_on_what_there_is_and_scores_newcomers(train, tmp_path):
    tables = simulate_district(customers=700, days=420)
    values = tables.series.values.copy()
    values[:, :, 1:] = np.nan
    bare = replace(tables, series=replace(tables.series, values=values), side={"cases": tables.side["cases"]})
    write_tables(bare, DAILY_TABLE, tmp_path / "bare")
    folder, _ = train(SMALL, f"data.path={tmp_path / 'bare'}")
    assert all(
        name in (folder / "report.html").read_text() for name in ("line_loss table", "alarms table", "valley_kwh")
    )

    days = pd.date_range("2020-03-01", "2020-03-14")
    daily = table(
        "customer_id date kwh", *[("new", day, 4.0) for day in days], *[("newer", day, 4.0) for day in days[-3:]]
    )
    customers = table("customer_id area_id industry", ("new", "Z", "observatory"), ("newer", "Z", "observatory"))
    for run in (folder, train(SMALL)[0]):
        scores = load_run(run).score({"daily": daily, "customers": customers}).set_index("customer_id")
        assert 0 < scores.loc["new", "score"] < 1
        assert "under 10 days" in scores.loc["newer", "not_listed"]


def test_best_monthly_starts_with_no_cases(train, refusal, tmp_path):
    tables = simulate_district(customers=800, days=200)
    side = {name: rows for name, rows in tables.side.items() if name != "cases"}
    write_tables(replace(tables, side=side), DAILY_TABLE, tmp_path / "data")
    path = f"data.path={tmp_path / 'data'}"
    assert "best_monthly" in refusal(
        "train model=lenet_dnn data.split=customer", path, f"hydra.run.dir={tmp_path / 'run'}"
    )
    folder, metrics = train("experiment=best_monthly data.draws=5 model.trees=40", path)
    assert metrics["test/auroc"] > 0.8
    assert "thefts evaluated are simulated" in (folder / "report.html").read_text()
