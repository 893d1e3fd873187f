"""The evaluation rules, on every task. Rule 5 is in test_every_model.py, 7 in test_metrics.py, and 11 in
labelled/test_traces.py."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from datamodules.base import MeterDataModule
from datamodules.cache import DataCache
from datamodules.simulation.district import simulate_district
from datamodules.splits import TEST, assign_splits, sites
from datamodules.tables import write_tables
from meterhound import load_run
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain
from meterhound.config.objective import Objective, changes_exam, direction
from meterhound.evaluation.evaluator import Evaluator
from meterhound.evaluation.intervals import intervals, resampled_metrics
from meterhound.evaluation.tiers import tier_table
from meterhound.runs.saved_model import SavedModel
from meterhound.training.trials import describe_exam, run_trial

# Trees on the features that look at other customers, which have most ways to leak.
TREES = "model=lightgbm model.trees=5 model.min_data_in_leaf=5 data.features=context"
TASKS = {
    "weekly": f"{TREES} data.simulator={{customers:60,days:56}}",
    "monthly": f"{TREES} data=fujian_monthly data.simulator={{customers:700,days:420}} data.split=customer",
    "tou": f"{TREES} data=tou_diff data.simulator={{customers:200,months:18}}",
    "billing": f"{TREES} data=billing data.simulator={{customers:500,months:40}}",
    "labelled": f"{TREES} data=labelled data.simulator={{customers:300,days:40}}",
}
WEEKLY = "model=lstm_wnn data.simulator={customers:60,days:56} model.widths=[48] trainer.max_epochs=2"
MONTHLY = "model=lenet_dnn data.simulator={customers:700,days:420} trainer.max_epochs=2"
every_task = pytest.mark.parametrize("task", TASKS)


def data_for(overrides, *more, fold=0):
    """Each has a cache of its own, so nothing is carried over from the one before."""
    return build_data(plain(compose([*overrides.split(), *more])), fold)


def ids(data, name):
    split = data.split(name)
    return set(split.tables.series.ids[split.rows["customer"]])


def with_values(tables, values):
    if (bills := tables.side.get("bills")) is not None:  # each changes as the month in which it closes does
        change = np.nan_to_num((values + 1e-9) / (tables.series.values + 1e-9), nan=1)[..., 0]
        month = (bills["date"].to_numpy("M8[M]") - tables.series.times[0]).astype(int)
        bills = bills.assign(kwh=(bills["kwh"] * change[bills["customer_id"].cat.codes, month]).round())
        tables = replace(tables, side={**tables.side, "bills": bills})
    return replace(tables, series=replace(tables.series, values=values))


def assert_same_model(one, other):
    assert (one / "model.safetensors").read_bytes() == (other / "model.safetensors").read_bytes()
    assert json.loads((one / "run.json").read_text()) == json.loads((other / "run.json").read_text())


def train_on_each(train, overrides, tmp_path, *versions):
    table = data_for(overrides).task.table
    for number, tables in enumerate(versions):
        write_tables(tables, table, tmp_path / str(number))
    return [train(overrides, f"data.path={tmp_path / str(number)}") for number in range(len(versions))]


@every_task
def test_rule_1_no_customer_is_on_two_sides(task):
    data = data_for(TASKS[task])
    train, val, test = (ids(data, name) for name in ("train", "val", "test"))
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
    splits = np.hstack([assign_splits(site, thief, 1, 1, settings, fold) for fold in range(folds)])
    assert ((splits == TEST).sum(axis=1) == 1).all()
    assert (splits[0::3] == splits[1::3]).all() and (splits[0::3] == splits[2::3]).all()
    assert np.ptp((splits[:30] == TEST).sum(axis=0)) <= 3


@pytest.mark.parametrize("task", ["weekly", "monthly", "tou", "billing"])  # a labelled customer has one period
def test_rule_1_split_by_time_training_knows_nothing_later(task, train, tmp_path):
    overrides = f"{TASKS[task]} data.split=time data.test_share=0.25"
    data = data_for(overrides)
    tables, end = data.tables, data.split("train").tables.series.times[-1]
    assert data.periods(tables)[data.split("test").rows["period"].min()].start_time > end

    values = tables.series.values.copy()
    values[:, tables.series.times > end] *= 3
    late = pd.DataFrame({"customer_id": tables.series.ids[::4], "date": (end + 1).astype("M8[D]") + 3})
    later = replace(
        with_values(tables, values), side={**tables.side, "cases": pd.concat([tables.table("cases"), late])}
    )
    (one, _), (other, _) = train_on_each(train, overrides, tmp_path, tables, later)
    assert_same_model(one, other)


@pytest.mark.parametrize("overrides", [*TASKS.values(), WEEKLY, f"{MONTHLY} data.split=customer"])
def test_rule_2_nothing_is_fitted_on_the_test_split(overrides, train, tmp_path):
    data = data_for(f"{overrides} data.test_share=0.3")
    tables, values = data.tables, data.tables.series.values.copy()
    # One training customer reads zero once. The test customers then make that look like an outage.
    values[np.flatnonzero(tables.series.ids.isin(ids(data, "train")))[0], 9] = 0
    changed = values.copy()
    changed[data.test_customers, ::2] *= 7
    changed[data.test_customers, 9] = 0
    (one, before), (other, after) = train_on_each(
        train, f"{overrides} data.test_share=0.3", tmp_path, with_values(tables, values), with_values(tables, changed)
    )
    assert_same_model(one, other)
    assert before["test/auroc"] != after["test/auroc"]


@pytest.mark.parametrize("overrides", [*TASKS.values(), WEEKLY])
def test_rule_2_a_trial_never_scores_the_test_split(overrides, tmp_path, monkeypatch):
    asked, samples = set(), MeterDataModule.samples
    monkeypatch.setattr(MeterDataModule, "samples", lambda data, name: asked.add(name) or samples(data, name))
    metrics = run_trial(compose([*overrides.split(), "logger=none"]), tmp_path, None, DataCache())
    assert all(name.startswith("val/") for name in metrics.keys() - {"epochs"})
    assert asked - {"train"} == {"val"}


@pytest.mark.parametrize(
    ("base", "training_side", "exam_side"),
    [
        (
            TASKS["weekly"],
            "data.tampering.rate=0.1 data.tampering.shares.scale=9 data.tampering.ranges.scale=[0.5,0.6]",
            "data.exam.ranges.bypass_hours=[1,2]",
        ),
        (MONTHLY, "data.loss_threshold=0.03 data.lists=published", "data.exam.horizon_days=60"),
        (
            f"{TASKS['monthly']} data.exam.min_cases=999",
            "data.injection.rate=0.3 data.injection.shares.scale=9",
            "data.exam.injection.shares.scale=9",
        ),
        (
            f"{TASKS['tou']} data.exam.min_events=999",
            "data.injection.rate=0.1 data.injection.shares.shunt=9 data.features=paper",
            "data.exam.shares.shunt=9",
        ),
        (TASKS["billing"], "data.weighting=1 data.features=hand", "data.exam.margin_days=90"),
        (TASKS["labelled"], "data.window=20 data.features=hand", "data.exam.seed=1"),
    ],
    ids=["weekly", "monthly", "monthly, injected", "tou", "billing", "labelled"],
)
def test_rule_3_a_trial_cannot_change_its_validation_or_test_data(base, training_side, exam_side):
    usual, trial, other = (data_for(f"{base} {more}") for more in ("", f"seed=5 {training_side}", exam_side))
    for name in ("val", "test"):
        np.testing.assert_array_equal(usual.split(name).tables.series.values, trial.split(name).tables.series.values)
        pd.testing.assert_frame_equal(usual.split(name).rows, trial.split(name).rows)
    assert usual.exam_fingerprint() == trial.exam_fingerprint() != other.exam_fingerprint()
    assert not any(changes_exam(override.partition("=")[0]) for override in training_side.split())
    assert all(map(changes_exam, [exam_side.partition("=")[0], "objective.prior", "data", "data.until"]))


def test_rule_4_everyone_is_evaluated_as_recorded(train):
    data = data_for(MONTHLY)
    tables, rows = data.tables, data.split("test").rows
    never_caught = ~tables.series.ids.isin(tables.table("cases")["customer_id"])
    assert never_caught[rows["customer"]].sum() == never_caught.sum() * rows["period"].nunique()

    row = rows.query("label == 1").index[0]
    in_month = pd.PeriodIndex(tables.series.times, freq="M") == data.periods(tables)[rows["period"][row]]
    recorded = tables.series.values[rows["customer"][row], in_month, 0]
    known = ~np.isnan(recorded)
    assert (data.samples("test").inputs["series"][row, 0, : len(recorded)].numpy()[known] == recorded[known]).all()
    assert "precision is a lower bound" in (train(MONTHLY)[0] / "report.html").read_text()


def test_rule_6_the_threshold_reaches_min_dr_on_validation_and_is_frozen(train):
    folder, metrics = train(WEEKLY, "objective.min_dr=0.7")
    saved, data = SavedModel.load(folder), data_for(WEEKLY)
    for split in ("val", "test"):
        samples = data.samples(split)
        scores = saved.model(samples.inputs)[:, 0].numpy()[samples.rows["label"] == 1]
        assert metrics[f"{split}/dr"] == pytest.approx((scores >= saved.threshold).mean())
        if split == "val":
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


def with_records(data):
    """The simulated data, in which some test customers moved out and others were visited."""
    tables, customers = data.tables, np.flatnonzero(data.test_customers)
    times, values = tables.series.times, tables.series.values.copy()
    movers, visited, at = customers[::3], customers[1::5], int(len(times) * (0.35 if "bills" in tables.side else 0.8))
    values[movers, at:] /= 4
    day = times[at].astype("M8[D]")
    side = {
        "account_events": pd.DataFrame({"customer_id": tables.series.ids[movers], "date": day, "event": "moved"}),
        "inspections": pd.DataFrame({"customer_id": tables.series.ids[visited], "date": day, "outcome": "clean"}),
    }
    return replace(with_values(tables, values), side={**tables.side, **side})


@every_task
def test_rule_9_metrics_come_from_the_list_that_score_writes(task, train, tmp_path):
    overrides = f"{TASKS[task]} model.trees=20 data.test_share=0.3"
    ((folder, metrics),) = train_on_each(train, overrides, tmp_path, with_records(data_for(overrides)))
    data = data_for(overrides, f"data.path={tmp_path / '0'}")
    test, everyone = data.split("test"), data.make_split("test").rows
    unlabelled = {name: table.drop(columns="label", errors="ignore") for name, table in test.tables.side.items()}
    write_tables(replace(test.tables, side=unlabelled), data.task.table, tmp_path / "field")

    listed = load_run(folder).score(tmp_path / "field", period="all").dropna(subset="rank")
    listed["customer"] = test.tables.series.ids.get_indexer(listed["customer_id"])
    listed["period"] = data.periods(test.tables).start_time.get_indexer(pd.to_datetime(listed["period"]))
    listed = listed.merge(everyone)
    assert len(listed) == len(test.rows)
    assert (len(listed) < len(everyone)) == (task != "labelled")  # whose visits are its labels
    assert listed["reasons"].str.contains("Suspicion lowered").sum() == test.rows["explained"].sum() > 0
    theft = listed["label"] == len(data.causes)
    assert roc_auc_score(theft, listed["score"]) == pytest.approx(metrics["test/auroc"], abs=1e-6)
    assert listed["flagged"][theft].mean() == pytest.approx(metrics["test/dr"])
    assert listed["flagged"][~theft].mean() == pytest.approx(metrics["test/fpr"])


def test_tier_recall_finds_a_thief_when_it_reaches_their_theft_and_ends_at_one():
    # Customer 0 scored highest in an honest month, and stole in a month that scored lower than customer 2's.
    rows = pd.DataFrame({"customer": [0, 0, 1, 2, 3], "score": [0.9, 0.2, 0.8, 0.5, 0.1]})
    tiers = tier_table(rows.assign(theft=[False, True, True, False, False]), [1, 2, 3])
    assert tiers["hits"].tolist() == [0, 1, 0, 0]
    assert tiers["recall"].tolist() == [0, 0.5, 1, 1]


def test_a_weekly_split_by_time_has_the_rate_of_theft_that_it_reports():
    data = data_for(WEEKLY, "data.simulator={customers:400,days:140}", "data.split=time")
    rate = data.split("test").rows["label"].mean()
    assert rate == pytest.approx(0.2, abs=0.02)
    assert f"{rate:.0%} of the test split's weeks" in data.findings()[0]


def test_metrics_that_count_mistakes_are_minimised():
    assert {direction(name) for name in ("honest_customers_flagged", "fpr/group/all")} == {"minimize"}


def test_the_known_metrics_follow_map_at():
    cache = DataCache()
    for n in (100, 7):
        assert (
            f"map_at_{n}"
            in describe_exam(compose([*TASKS["labelled"].split(), f"objective.map_at=[{n}]"]), cache)["metrics"]
        )
