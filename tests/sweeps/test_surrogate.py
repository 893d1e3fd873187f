import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import create_trial
from scipy.stats import rankdata
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from sweeps.dimensions import value_at
from sweeps.warm_start.design import design_value, promising
from sweeps.warm_start.surrogate import FULL_SPREAD, LEVEL, MIDDLE, NOISE, REACH, Result, Surrogate

SPANS = {
    "up": FloatDistribution(1e-4, 1, log=True),
    "down": IntDistribution(0, 100, step=5),
    "idle": FloatDistribution(0, 1),
    "fine": FloatDistribution(0.1, 0.7, step=0.2),
    "leaves": IntDistribution(2, 64, log=True),
    "kind": CategoricalDistribution(["a", "b", None]),
}


@settings(derandomize=True)
@given(st.sampled_from(list(SPANS.values())), st.floats(0, 0.999))
def test_every_position_is_a_value_that_optuna_accepts(span, position):
    create_trial(params={"x": value_at(span, position)}, distributions={"x": span}, value=0)  # raises if it does not


def scouted(rows, seed, spans=SPANS):
    return [{name: design_value(name, span, row, rows, seed) for name, span in spans.items()} for row in range(rows)]


def most_promising(rows, results, seed, spans=SPANS):
    trials = [create_trial(params=row, distributions=spans, value=0) for row in rows]
    return next(promising(trials, results, np.random.default_rng(seed)))


@pytest.mark.parametrize("seed", range(5))
def test_the_first_full_trial_follows_what_matters_though_a_scout_diverged(seed):
    rows = scouted(60, seed)
    scores = [np.log10(row["up"]) - row["down"] / 25 + 2 * (row["kind"] is None) for row in rows]
    scores[np.argmin(scores)] = -np.inf
    best = most_promising(rows, [Result(False, score) for score in scores], seed)
    assert best["up"] > 0.05 and best["down"] <= 30 and best["kind"] is None


@pytest.mark.parametrize("seed", range(5))
def test_full_trials_find_what_shows_only_in_full(seed):
    spans = dict.fromkeys(["early", "late", "idle"], FloatDistribution(0, 1))
    rows = scouted(12, seed, spans)
    results = [Result(False, -abs(row["early"] - 0.7)) for row in rows]
    for index in range(12):
        rows.append(most_promising(rows, results, [seed, index], spans))
        results.append(Result(True, -abs(rows[-1]["early"] - 0.7) - abs(rows[-1]["late"] - 0.15)))
    assert max(result.score for result in results[12:]) > -0.15  # what scouts can tell is worth -0.35


@pytest.mark.parametrize("seed", range(5))
def test_of_equally_good_points_the_cheaper_goes_first(seed):
    spans = {"rate": FloatDistribution(0, 1), "trees": CategoricalDistribution([1000, 100, 300, 30, 3000])}
    rows = scouted(10, seed, spans)
    results = [Result(False, -abs(row["rate"] - 0.5), row["trees"] / 100) for row in rows]
    assert most_promising(rows, results, seed, spans)["trees"] <= 100


def test_the_surrogate_is_scikit_learns_gaussian_process():
    rng = np.random.default_rng(0)
    tried, points, scores = rng.random((9, 2)), rng.random((5, 2)), rng.random(8)
    surrogate = Surrogate(tried, [*(Result(True, score) for score in scores), Result(True, None)], np.zeros(2, int))

    def prior(rows):
        return -MIDDLE * ((rows - 0.5) ** 2).sum(1) / 2**0.5

    ranks = FULL_SPREAD * (rankdata(scores) - 4.5) / 8 * 12**0.5
    kernel = Matern(REACH * 2**0.5, nu=2.5) + ConstantKernel(LEVEL)
    process = GaussianProcessRegressor(kernel, alpha=NOISE, optimizer=None)
    process.fit(tried[:8], ranks - prior(tried[:8]))
    level = LEVEL * process.alpha_.sum()  # the same at every point, so it is left out
    assert surrogate.expected(points) == pytest.approx(process.predict(points) - level + prior(points))


def test_a_running_trial_lessens_the_uncertainty_around_it_and_changes_no_expectation():
    tried, results, spot = np.array([[0.1], [0.3]]), [Result(False, 1), Result(False, 2)], np.array([[0.9]])
    before = Surrogate(tried, results, np.array([0]))
    during = Surrogate(np.vstack([tried, spot]), [*results, Result(True, None)], np.array([0]))
    assert during.standard_deviation(spot) < before.standard_deviation(spot)
    assert during.expected(spot) == pytest.approx(before.expected(spot))
