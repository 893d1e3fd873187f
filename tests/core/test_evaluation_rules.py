"""The evaluation rules. Rule 5 is in test_every_model.py, and rule 7 in test_metrics.py."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import meterhound.evaluation.evaluator
from datamodules.simulation.district import simulate_district
from datamodules.simulation.households import simulate_households
from datamodules.splits import TEST, assign_splits, sites
from datamodules.tables import write_tables
from datamodules.tables.spec import DAILY_TABLE, READINGS_TABLE
from lightning_modules.detector import Detector
from lightning_modules.lstm_wnn import LstmWnn
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain
from meterhound.config.objective import Objective, changes_exam
from meterhound.evaluation.evaluator import Evaluator
from meterhound.evaluation.intervals import intervals, resampled_metrics
from meterhound.runs.saved_model import SavedModel
from meterhound.training.run import describe_exam, run_experiment

WEEKLY = "model=lstm_wnn data.simulator={customers:60,days:56} model.widths=[48] trainer.max_epochs=2"
MONTHLY = "model=lenet_dnn data.simulator={customers:700,days:420} trainer.max_epochs=2"


def data_for(overrides, *more, fold=0):
    return build_data(plain(compose([*overrides.split(), *more])), fold)


def ids(data, name):
    part = data.split(name)
    return set(part.tables.series.ids[part.rows["customer"]])


def assert_same_model(one, other):
    one, other = SavedModel.load(one), SavedModel.load(other)
    assert (one.threshold, one.calibration, one.data.encoders) == (
        other.threshold,
        other.calibration,
        other.data.encoders,
    )
    weights = other.model.export()
    for name, values in one.model.export().items():
        assert values.equal(weights[name]), name


@pytest.mark.parametrize("overrides", [WEEKLY, f"{MONTHLY} data.split=customer"])
def test_rule_1_no_customer_is_on_two_sides(overrides):
    train, val, test = (ids(data_for(overrides), name) for name in ("train", "val", "test"))
    assert min(map(len, (train, val, test))) > 0
    assert len(train | val | test) == len(train) + len(val) + len(test)


@given(st.integers(0, 1000), st.integers(2, 5))
def test_rule_1_folds_test_everyone_once_keep_sites_together_and_are_stratified(seed, folds):
    tables = simulate_district(customers=90, days=3)
    customers = tables.table("customers").assign(site_id=[f"s{row // 3}" for row in range(90)])
    site = sites(replace(tables, side={"customers": customers}))
    thief = (np.arange(90) < 30).astype(int)[:, None]
    settings = data_for(WEEKLY).settings
    settings = settings.model_copy(update={"folds": folds, "exam": settings.exam.model_copy(update={"seed": seed})})
    parts = np.hstack([assign_splits(site, thief, 1, 1, settings, fold) for fold in range(folds)])
    assert ((parts == TEST).sum(axis=1) == 1).all()
    assert (parts[0::3] == parts[1::3]).all() and (parts[0::3] == parts[2::3]).all()
    assert np.ptp((parts[:30] == TEST).sum(axis=0)) <= 3


def test_rule_1_split_by_time_training_knows_nothing_later(train, tmp_path):
    tables = simulate_district(customers=700, days=420)
    end = data_for(MONTHLY).split("train").tables.series.times[-1]
    assert data_for(MONTHLY).periods(tables)[data_for(MONTHLY).split("test").rows["period"].min()].start_time > end

    values = tables.series.values.copy()
    values[:, tables.series.times > end] *= 3
    late_cases = pd.DataFrame({"customer_id": tables.series.ids[:200], "date": pd.Timestamp(end + 3)})
    side = {**tables.side, "cases": pd.concat([tables.side["cases"], late_cases])}
    write_tables(tables, DAILY_TABLE, tmp_path / "a")
    write_tables(replace(tables, series=replace(tables.series, values=values), side=side), DAILY_TABLE, tmp_path / "b")
    assert_same_model(*(train(MONTHLY, f"data.path={tmp_path / name}")[0] for name in "ab"))


@pytest.mark.parametrize("model", [WEEKLY, "experiment=best_weekly data.draws=1 model.trees=5 model.passes=1"])
def test_rule_2_nothing_is_fitted_on_the_test_part(train, tmp_path, model):
    tables = simulate_households(customers=60, days=56)
    values = tables.series.values.copy()
    values[tables.series.ids.isin(ids(data_for(WEEKLY), "test")), ::2] *= 7
    write_tables(tables, READINGS_TABLE, tmp_path / "a")
    write_tables(replace(tables, series=replace(tables.series, values=values)), READINGS_TABLE, tmp_path / "b")
    (one, before), (other, after) = (train(model, f"data.path={tmp_path / name}") for name in "ab")
    assert_same_model(one, other)
    assert before["test/auroc"] != after["test/auroc"]


def test_rule_2_a_trial_never_scores_the_test_part(tmp_path, monkeypatch):
    scored, original = [], meterhound.evaluation.evaluator.predict
    monkeypatch.setattr(LstmWnn, "precomputed", Detector.precomputed)  # so that the weeks can be recognised
    monkeypatch.setattr(
        meterhound.evaluation.evaluator, "predict", lambda *given: scored.append(given[1]) or original(*given)
    )
    metrics = run_experiment(compose([*WEEKLY.split(), "logger=none"]), tmp_path, trial=True)
    assert all(name.startswith("val/") for name in metrics)
    assert [inputs["week"].equal(data_for(WEEKLY).samples("val").inputs["week"]) for inputs in scored] == [True] * 2


@pytest.mark.parametrize(
    ("base", "training_side", "exam_side"),
    [
        (
            WEEKLY,
            "seed=5 data.tampering.rate=0.1 data.tampering.shares.scale=9 data.tampering.ranges.scale=[0.5,0.6]",
            "data.exam.ranges.bypass_hours=[1,2]",
        ),
        (MONTHLY, "seed=5 data.loss_threshold=0.03 data.lists=published", "data.exam.horizon_days=60"),
    ],
)
def test_rule_3_a_trial_cannot_change_its_exam(base, training_side, exam_side):
    def exam(more):
        data = data_for(base, *more.split())
        return data._hash_exam(), data.make_split("val").rows["label"].tolist()  # past the memo

    assert exam("") == exam(training_side)
    assert (
        describe_exam(compose(base.split()))["fingerprint"]
        != describe_exam(compose([*base.split(), exam_side]))["fingerprint"]
    )
    assert not any(changes_exam(override.partition("=")[0]) for override in training_side.split())
    assert all(map(changes_exam, [exam_side.partition("=")[0], "objective.prior", "data", "data.until"]))


def test_rule_4_everyone_is_examined_as_recorded(train):
    data = data_for(MONTHLY)
    tables, rows = data.tables, data.split("test").rows
    months = data.periods(tables)[rows["period"].unique()]
    caught_then = tables.table("cases")["date"].dt.to_period("M").isin(months).sum()
    assert len(rows) == len(tables.series.ids) * len(months) - caught_then

    row = rows.query("label == 1").index[0]
    in_month = pd.PeriodIndex(tables.series.times, freq="M") == data.periods(tables)[rows["period"][row]]
    recorded = tables.series.values[rows["customer"][row], in_month, 0]
    known = ~np.isnan(recorded)
    assert (data.samples("test").inputs["series"][row, 0, : len(recorded)].numpy()[known] == recorded[known]).all()
    assert "precision is a lower bound" in (train(MONTHLY)[0] / "report.html").read_text()


def test_rule_6_the_threshold_reaches_min_dr_on_validation_and_is_frozen(train):
    folder, metrics = train(WEEKLY, "objective.min_dr=0.7")
    saved, data = SavedModel.load(folder), data_for(WEEKLY)
    for part in ("val", "test"):
        samples = data.samples(part)
        scores = saved.model(samples.inputs)[:, 0].numpy()[samples.rows["label"] == 1]
        assert metrics[f"{part}/dr"] == pytest.approx((scores >= saved.threshold).mean())
        if part == "val":
            assert (scores > saved.threshold).mean() < 0.7 <= metrics["val/dr"]
    dr, fpr = metrics["test/dr"], metrics["test/fpr"]
    assert metrics["test/bdr"] == pytest.approx(0.2 * dr / (0.2 * dr + 0.8 * fpr))
    assert metrics["test/false_visits_per_thief"] == pytest.approx(99 * fpr / dr)


def test_rule_8_intervals_resample_customers_not_rows():
    rng = np.random.default_rng(0)
    once = pd.DataFrame({"customer": range(200), "theft": np.arange(200) < 100, "score": rng.random(200)})
    evaluator = Evaluator(Objective(metric="bdr", prior=0.2, min_dr=0.9, fpr=0.01, n=10), 0.01, 0.5)
    single, repeated = (intervals(resampled_metrics(pd.concat([once] * copies), evaluator)) for copies in (1, 20))
    assert repeated["dr_high"] - repeated["dr_low"] == pytest.approx(single["dr_high"] - single["dr_low"])
    assert single["dr_high"] - single["dr_low"] == pytest.approx(2 * 1.96 * 0.05, rel=0.2)
