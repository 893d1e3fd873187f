from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules.simulation.households import simulate_households
from datamodules.tables import write_tables
from datamodules.tables.spec import READINGS_TABLE
from datamodules.weekly.calendar import as_weeks, fill_gaps
from datamodules.weekly.hand_features import GROUPS, hand_features
from datamodules.weekly.tampering import MODE_NAMES, MODES, Tampering, meter_resolution, plan_tampering, tamper
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain

CONFIG = plain(compose(["data.simulator={customers:60,days:56}"]))
PAPER = Tampering(**{name: CONFIG["data"]["exam"][name] for name in Tampering.model_fields})


def tampered(mode, weeks, seed=0, resolution=0.001, strength=0.5):
    count = len(weeks)
    plan = np.full(count, list(MODE_NAMES).index(mode)), np.full(count, strength, np.float32)
    steps = np.full(count, resolution, np.float32)
    return tamper(torch.tensor(weeks).float(), *plan, steps, PAPER.ranges, np.random.default_rng(seed)).numpy()


@pytest.fixture
def weeks():
    return np.random.default_rng(1).uniform(1, 3, (30, 7, 48)).round(3)


def test_fixed_modes_by_hand(weeks):
    mean = weeks.mean((1, 2), keepdims=True)
    expected = {
        "scale": 0.45 * weeks,
        "flatten": weeks.mean(2, keepdims=True) + 0 * weeks,
        "reverse": weeks[:, :, ::-1],
        "clip": np.minimum(weeks, mean),
        "offset": (weeks - 0.5 * mean).clip(0),
    }
    for mode, values in expected.items():
        assert tampered(mode, weeks) == pytest.approx(values, abs=6e-4), mode


def test_random_modes_keep_to_their_ranges(weeks):
    for mode, base in (("random_scale", weeks), ("random_mean", weeks.mean(2, keepdims=True))):
        factor = tampered(mode, weeks) / base
        assert (factor.min(), factor.mean(), factor.max()) == pytest.approx((0.1, 0.45, 0.8), abs=0.01)
        assert factor.std(2).min() > 0.1
    zero = tampered("bypass", weeks) == 0
    assert 8 <= zero.sum(2).min() < 12 and 44 < zero.sum(2).max() <= 48
    assert (np.abs(np.diff(zero.astype(int), prepend=0, append=0)).sum(2) == 2).all()  # one stretch a day


@given(st.sampled_from(list(MODES)), st.integers(0, 100), st.sampled_from([0.001, 0.01, 0.1]))
def test_no_artefact_gives_tampering_away(mode, seed, resolution):
    rng = np.random.default_rng(seed)
    weeks = rng.integers(0, 50, (4, 7, 48)) * resolution
    weeks[rng.random(weeks.shape) < 0.1] = np.nan
    assert meter_resolution(weeks.reshape(4, -1)) == pytest.approx(resolution)
    recorded = tampered(mode, weeks, seed, resolution)
    assert (np.isnan(recorded) == np.isnan(weeks)).all()
    assert np.nanmax(np.abs(recorded / resolution - np.rint(recorded / resolution))) < 1e-3


@pytest.mark.parametrize("schedule", ["episodes", "weeks"])
@pytest.mark.parametrize("rate", [0.2, 0.7])
def test_each_group_is_tampered_at_the_rate_and_in_the_shares(schedule, rate):
    groups = np.repeat([0, 1], [6000, 2000])
    tampering = PAPER.model_copy(update={"schedule": schedule, "rate": rate})
    mode, strength = plan_tampering(groups, 20, tampering, np.random.default_rng(0))
    assert [(mode[groups == group] > 0).mean() for group in (0, 1)] == pytest.approx([rate, rate], abs=0.015)
    assert np.bincount(mode[mode > 0])[1:] / (mode > 0).sum() == pytest.approx(
        [0.1, 0.2, 0.2, 0.2, 0.1, 0.2], abs=0.015
    )
    kept_up = ((mode[:, :-1] == 0) | (mode[:, :-1] == mode[:, 1:])).all() and np.ptp(strength, axis=1).max() == 0
    assert kept_up == (schedule == "episodes")


def test_training_theft_is_drawn_afresh_each_epoch():
    data = build_data(CONFIG)
    first, again, second = (
        data.training_samples(epoch).rows.sort_values(["customer", "period"]) for epoch in (0, 0, 1)
    )
    assert first["mode"].tolist() == again["mode"].tolist() != second["mode"].tolist()


def test_a_gap_takes_its_half_hours_mean_and_is_never_zero():
    week = torch.arange(1.0, 8)[:, None].repeat(1, 48)[None]
    week[0, 0, 5] = week[0, :, 9] = torch.nan
    filled = fill_gaps(week)[0]
    assert filled[0, 5] == 4.5
    assert filled[:, 9].tolist() == pytest.approx([(47 * 28 - 1) / (47 * 7 - 1)] * 7)


def test_weeks_start_on_monday():
    series = simulate_households(customers=1, days=7, start="2013-01-02").series  # a Wednesday
    weeks = as_weeks(series)
    assert weeks.shape == (1, 2, 7, 48)
    assert np.isnan(weeks[0, 0, :2]).all()
    np.testing.assert_array_equal(weeks[0, 0, 2], series.values[0, :48, 0])


def test_feature_groups_lie_where_the_context_looks_for_them(weeks):
    names = hand_features(weeks).names
    firsts = ["log_load_quantile_0", "step_quantile_0", "lag_1", "hour_0"]
    assert [group.start for group in GROUPS.values()] == [names.index(name) for name in firsts]
    assert [group.stop for group in GROUPS.values()] == [*(names.index(name) for name in firsts[1:]), len(names)]


def test_confirmed_cases_train_and_are_reported_apart(train, tmp_path):
    tables = simulate_households(customers=90, days=84)
    thieves = tables.series.ids[::3]
    cases = pd.DataFrame(
        {"customer_id": thieves, "date": pd.Timestamp("2013-03-20"), "start_date": pd.Timestamp("2013-03-04")}
    )
    write_tables(replace(tables, side={**tables.side, "cases": cases}), READINGS_TABLE, tmp_path / "data")
    overrides = ["model=lightgbm", "model.trees=20", f"data.path={tmp_path / 'data'}"]
    rows = build_data(plain(compose(overrides))).training_samples(0).rows
    confirmed = rows[rows["mode"] == "confirmed"]
    assert set(confirmed["period"]) == {8, 9}  # the catch's own week, the tenth, is left out
    assert confirmed["label"].all()
    metrics = train("", *overrides)[1]
    test = build_data(plain(compose(overrides))).split("test").rows
    injected = test.query("label == 1 and not confirmed")["customer"].nunique()
    assert metrics["test/top_n_ceiling"] == injected / test["customer"].nunique()
    assert "test/dr/mode/confirmed" in metrics


def test_a_clean_inspection_makes_its_weeks_trusted_negatives(tmp_path):
    tables = simulate_households(customers=30, days=84)
    visits = pd.DataFrame({"customer_id": tables.series.ids, "date": pd.Timestamp("2013-03-20"), "outcome": "clean"})
    write_tables(replace(tables, side={"inspections": visits}), READINGS_TABLE, tmp_path)
    rows = build_data(plain(compose([f"data.path={tmp_path}"]))).training_samples(0).rows
    heavy = rows[rows["weight"] == 3]
    assert set(heavy["period"]) == set(range(3, 11))  # those that end from 45 days before the visit, and its own
    assert not heavy["label"].any()


def test_a_draw_of_histories_takes_a_bounded_number_of_customers(monkeypatch):
    monkeypatch.setattr("datamodules.weekly.injector.MOST_HISTORIES", 10)
    overrides = ["data.simulator={customers:60,days:56}", "data.features=context", "data.tampering.shares.flatten=9"]
    samples = build_data(plain(compose(overrides))).training_samples(0)
    assert samples.rows["customer"].nunique() == 10
    flat = samples.inputs["features"][:, GROUPS["steps"].start + 3].numpy() == 0  # three steps in four are zero
    assert flat[samples.rows["mode"] == "flatten"].all() and not flat[samples.rows["mode"] == "honest"].any()
