"""Comparing and combining runs, against scikit-learn and cases whose answer is known."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from meterhound.runs.trial_files import MEMBER_FILE, Validated
from meterhound.search.race import Candidate, Run, _still_racing
from meterhound.search.selection import Selection
from meterhound.search.winner import best_mixture, best_single

THEFT = np.arange(600) % 5 == 0


def run(noise, seed, customers=600):
    """A model that sees the label through noise of its own."""
    logits = 2.0 * THEFT + np.random.default_rng(seed).normal(0, noise, len(THEFT))
    return [Validated(np.arange(len(THEFT)) % customers, THEFT.astype(int), expit(logits)[:, None], np.empty(0))]


@given(st.integers(0, 1000))
def test_the_measures_are_scikit_learns_with_ties_too(seed):
    (rows,) = run(2, seed)
    tied = rows._replace(outputs=rows.outputs.round(1))
    assert Selection("val/auroc").value([tied]) == pytest.approx(roc_auc_score(THEFT, tied.outputs))
    assert Selection("val/bdr").value([tied]) == pytest.approx(average_precision_score(THEFT, tied.outputs))
    rng = np.random.default_rng(seed)
    causes = Validated(rows.customer, rng.integers(4, size=600), rng.random((600, 3)), rng.integers(6, size=600))
    expected = f1_score(causes.label, causes.verdict, labels=[1, 2, 3], average="macro")
    assert Selection("val/macro_f1").value([causes]) == pytest.approx(expected)


def test_a_clear_gain_is_beyond_noise_and_an_equal_model_seldom_is():
    selection = Selection("auroc")
    assert selection.beats(run(1, 0), run(2, 1))
    assert not selection.beats(run(2, 1), run(1, 0))
    assert not selection.beats(run(1, 0), run(1, 0))
    assert sum(selection.beats(run(2, seed), run(2, 100 + seed)) for seed in range(50)) <= 10


def test_equal_models_with_their_own_mistakes_share_the_weight_and_a_useless_one_gets_none():
    selection, models = Selection("auroc"), [run(2, 0), run(2, 1), run(2, 2), run(200, 3)]
    weights = selection.weights(models)
    assert weights[:3].min() > 0.2 and weights[3] == 0
    assert selection.value(selection.mixture(models, weights)) > max(map(selection.value, models)) + 0.05


def candidate(scores, validated, folder=None, **tags):
    runs = [Run(seed, folder, *each) for seed, each in enumerate(zip(scores, validated, strict=True))]
    return Candidate(SimpleNamespace(user_attrs=tags), runs)


@pytest.mark.parametrize(("noise", "least", "most"), [(2, 0.5, 0.7), (0.7, 0, 0.3)])
def test_the_best_single_config_keeps_half_of_an_ensemble_unless_others_are_clearly_better(
    noise, least, most, tmp_path
):
    (tmp_path / MEMBER_FILE).touch()
    single = candidate([0.8], run(2, 0), tmp_path)  # it left the race early
    rival = candidate([0.8, 0.8], run(noise, 1) * 2, tmp_path)
    assert least <= best_mixture([rival], single, SimpleNamespace(selection=Selection("auroc"))).get(single, 0) <= most


@pytest.mark.parametrize(
    ("noise", "scores", "replaces"),
    [(0.5, [0.9, 0.8, 0.1], True), (0.5, [0.7, 0.8, 0.9], False), (2, [0.9, 0.9, 0.9], False)],
)
def test_the_default_gives_way_only_to_a_clear_gain_that_costs_nothing_of_the_objective(noise, scores, replaces):
    default = candidate([0.8, 0.8], run(2, 0) + run(2, 1), default=True)
    other = candidate(scores, run(noise, 0) + run(noise, 1) * 2)
    plan = SimpleNamespace(sign=1, steers=True, selection=Selection("bdr"))
    assert best_single([other], [other, default], plan) is (other if replaces else default)


def test_a_clear_gain_replaces_the_default_even_if_a_doubtful_one_has_a_better_mean():
    default = candidate([0.8, 0.8], run(2, 0) + run(2, 1), default=True)
    doubtful, clear = (candidate([score] * 2, run(noise, 0) + run(noise, 1)) for score, noise in ((0.9, 2), (0.85, 1)))
    plan = SimpleNamespace(sign=1, steers=True, selection=Selection("bdr"))
    assert best_single([doubtful, clear], [doubtful, clear, default], plan) is clear


@pytest.mark.parametrize(("tags", "stays"), [({"default": True}, True), ({}, False)])
def test_the_default_races_on_until_it_is_behind_on_fresh_folds(tags, stays):
    leader = candidate([0.9, 0.8], run(0.5, 0) + run(2, 1))
    behind_at_first = candidate([0.8, 0.8], run(2, 0) + run(2, 1), **tags)
    plan = SimpleNamespace(steers=True, combines=False, selection=Selection("bdr"))
    assert (behind_at_first in _still_racing([behind_at_first, leader], plan)) == stays
