"""`data.features=history`, and the step that compares a history's weeks."""

import numpy as np
import pytest
import torch
from scipy.special import logit

from datamodules.batch import InputSpec
from datamodules.samples import rows_of
from datamodules.simulation.households import simulate_households
from datamodules.weekly.calendar import as_weeks
from datamodules.weekly.fingerprint import LEVELS, fingerprints
from lightning_modules.ensemble import OPINION
from lightning_modules.members.changes import CompareWeeks, longest_histories
from meterhound.config.components import build_model
from meterhound.config.compose import compose, plain
from tests.core.test_evaluation_rules import data_for

HISTORY = "model=change_blend data.draws=1"
HOMES = np.nan_to_num(as_weeks(simulate_households(customers=10, days=140).series), nan=0.1)


def column(weeks, name):
    values, names = fingerprints(weeks)
    return values[..., names.index(name)]


def test_the_level_features_are_those_that_follow_the_size_of_the_load():
    home = 1000 * HOMES[:1] + 100 * np.random.default_rng(0).random(HOMES[:1].shape, np.float32)
    (small, names), (large, _) = fingerprints(home), fingerprints(2 * home)
    doubles = np.isclose(np.median(large - small, axis=(0, 1)), np.log(2), atol=0.01)
    assert [name for name, doubled in zip(names, doubles, strict=True) if doubled] == [*names[LEVELS], "resolution"]
    assert column(home, "mean") == pytest.approx(np.log(home.mean((2, 3))), abs=1e-3)


def test_a_replayed_week_shows_even_when_it_is_scaled():
    weeks = HOMES.copy()
    weeks[:, 12] = 0.6 * weeks[:, 3]
    replayed = column(weeks, "replayed")
    assert replayed[:, 12].min() > 0.99 > np.delete(replayed, 12, axis=1).max()


def test_a_timer_leaves_new_edges():
    weeks = HOMES.copy()
    weeks[:, 8:, :, 2:9] *= 0.6
    timed, honest = (column(each, "new_edges_12") for each in (weeks, HOMES))
    assert np.median(timed[:, -1] / honest[:, -1]) > 1.5
    np.testing.assert_array_equal(timed[:, :8], honest[:, :8])


@pytest.fixture(scope="module")
def long_data():
    return data_for(HISTORY, "data.simulator={customers:30,days:420}", "data.epoch_size=null")


def test_a_row_holds_the_52_weeks_that_end_with_its_own(long_data):
    tables = long_data.tables
    rows = rows_of(np.isin(np.arange(60), [0, 10, 59])[None])
    first, tenth, last = long_data.inputs(tables, rows)["history"]
    assert [int((~each[:, 0].isnan()).sum()) for each in (first, tenth, last)] == [1, 11, 52]
    assert torch.equal(tenth[-11], first[-1]) and torch.equal(last[2], tenth[-1])


def test_training_labels_lie_on_the_weeks_that_were_tampered():
    shares = "data.tampering.shares={scale:0,bypass:0,random_scale:0,random_mean:0,flatten:1,reverse:0}"
    data = data_for(HISTORY, "data.simulator={customers:30,days:420}", shares, "data.honest_changes.rounded=0")
    inputs, names = data.training_samples(0).inputs, data.samples("val").inputs.names["history"]
    flat = inputs["history"][..., names.index("repeats_across_hours")] > 0.95
    counted = inputs["history_weight"] > 0
    assert flat[counted].any() and torch.equal(flat[counted], inputs["history_label"][counted] == 1)
    assert counted.sum() > 52 * 21  # more than one year of each of the 21 customers


def test_rows_that_share_one_pass_get_what_each_would_get_alone(long_data):
    history = long_data.samples("val").inputs["history"].numpy()[:130]
    step = CompareWeeks(InputSpec({"history": history.shape[1:]}, ("theft",)), finder_share=0.5)
    assert len(np.unique(longest_histories(history))) < 40
    together, alone = step.transform({"history": history}), [step.transform({"history": row[None]}) for row in history]
    for name in ("features", OPINION):
        np.testing.assert_allclose(together[name], np.concatenate([each[name] for each in alone]), atol=2e-3)


def test_the_finder_has_its_share_of_the_log_odds(long_data):
    config = plain(compose([*HISTORY.split(), "model.trees=5", "model.finder_share=0.4", "model.network_share=0.5"]))
    model, history = build_model(config, long_data), long_data.samples("val").inputs["history"][:40]
    model.fit({name: values.numpy() for name, values in long_data.training_samples(0).batch().items()}, 0)
    passed = model.before["changes"].transform({"history": history.numpy()})
    network, trees = (each({"features": torch.tensor(passed["features"])}) for each in model.models.values())
    expected = 0.4 * logit(passed[OPINION]) + 0.3 * logit(network.numpy()) + 0.3 * logit(trees.numpy())
    np.testing.assert_allclose(logit(model({"history": history}).numpy()), expected, atol=1e-6)


def test_it_learns_to_find_the_week_of_a_change():
    torch.manual_seed(0)
    onset = torch.randint(3, 12, (1500, 1))
    label = ((torch.arange(12) >= onset) & (torch.arange(1500)[:, None] % 2 == 0)).float()
    history = torch.randn(1500, 1, 6) + 0.1 * torch.randn(1500, 12, 6) - label[..., None]
    samples = {"history": history, "history_label": label, "history_weight": label * 0 + 1, "customer": onset[:, 0]}
    step = CompareWeeks(InputSpec({"history": (12, 6)}, ("theft",)), steps=60)
    step.fit_transform({name: values.numpy() for name, values in samples.items()}, 0)
    found = step.finder.compare(step._weeks(history[::2]), torch.tensor([11])).onset.argmax(-1)
    assert (found == onset[::2]).float().mean() > 0.9


def test_best_weekly_still_takes_the_features_that_have_no_history(train):
    quick = "data.simulator={customers:60,days:56} data.draws=4 model.trees=5"
    assert train(f"experiment=best_weekly data.features=context {quick}")[1]["val/auroc"] > 0.7
