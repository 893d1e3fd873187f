import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from datamodules.batch import InputSpec
from lightning_modules.baselines.decision_tree import DecisionTree
from lightning_modules.baselines.fuzzy import LOWEST_SUSPECT, Fuzzy, infer, learn_rules
from lightning_modules.baselines.hierarchical_nn import HierarchicalNn
from lightning_modules.baselines.os_elm import OsElm, RecursiveLeastSquares
from lightning_modules.baselines.svm import Svm
from lightning_modules.estimator import rows_by_weight
from lightning_modules.tree_arrays import theft_share, tree_arrays

SPEC = InputSpec({"features": (5,)}, ("theft",))


def samples(seed, gaps=0):
    """Thefts lie outside a circle that is off centre, so a linear model finds only some of them."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(600, 5)).astype(np.float32)
    label = (np.hypot(features[:, 0] + 0.5, features[:, 1]) + rng.normal(0, 0.1, 600) > 1.6).astype(int)
    features[rng.random(features.shape) < gaps] = np.nan
    return {"features": features * 3 + 7, "label": label, "weight": np.ones(600, np.float32)}


TRAIN, FRESH = samples(0), samples(1)
SCALED_TRAIN, SCALED_FRESH = map(
    StandardScaler().fit(TRAIN["features"]).transform, [TRAIN["features"], FRESH["features"]]
)


def reopened(build, train=TRAIN):
    """A new model that has only what a fitted one saves."""
    fitted, model = build(), build()
    fitted.learned = fitted.fit(train, seed=0)
    model.restore(fitted.export())
    return model


def test_svm_scores_are_scikit_learns_margins():
    expected = SVC(C=3, gamma=0.4, tol=1e-6).fit(SCALED_TRAIN, TRAIN["label"]).decision_function(SCALED_FRESH)
    assert reopened(lambda: Svm(SPEC, c=3, gamma=2)).predict(FRESH) == pytest.approx(expit(expected), abs=2e-3)


def test_the_tree_is_scikit_learns_with_laplaces_correction():
    train, fresh = samples(0, gaps=0.1), samples(1, gaps=0.1)
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=6, min_samples_leaf=5, random_state=0)
    leaves = tree.fit(train["features"], train["label"]).apply(train["features"])
    shares = (np.bincount(leaves, train["label"]) + 1) / (np.bincount(leaves) + 2)
    model = reopened(lambda: DecisionTree(SPEC, depth=6, min_leaf=5, min_gain=0), train)
    assert model.predict(fresh) == pytest.approx(shares[tree.apply(fresh["features"])])


def test_a_forests_arrays_predict_as_the_forest_does():
    forest = ExtraTreesClassifier(10, min_samples_leaf=3, random_state=0).fit(TRAIN["features"], TRAIN["label"])
    expected = forest.predict_proba(FRESH["features"])[:, 1]
    assert theft_share(tree_arrays(forest.estimators_), FRESH["features"]) == pytest.approx(expected)


@given(st.lists(st.integers(1, 79), unique=True, max_size=8), st.floats(1e-3, 10))
def test_the_sequential_update_reaches_the_batch_solution_however_samples_arrive(cuts, ridge):
    rng = np.random.default_rng(0)
    hidden, targets, solver = rng.random((80, 12)), rng.normal(size=80), RecursiveLeastSquares(12, ridge)
    for chunk in np.split(np.arange(80), sorted(cuts)):
        solver.update(hidden[chunk], targets[chunk])
    assert solver.weights == pytest.approx(Ridge(ridge, fit_intercept=False).fit(hidden, targets).coef_, abs=1e-7)


@pytest.mark.parametrize("activation", ["sigmoid", "rbf"])
def test_os_elm_is_ridge_regression_on_its_random_nodes(activation):
    model = reopened(lambda: OsElm(SPEC, activation, nodes=60, sharpness=1.5, ridge=0.01, chunk=50))
    weights, biases = model.learned["node_weights"], model.learned["node_biases"]
    nodes = {
        "sigmoid": lambda x: 1 / (1 + np.exp(-x @ weights.T - biases)),
        "rbf": lambda x: np.exp(-biases * np.square(x[:, None] - weights).sum(2)),
    }[activation]
    ridge = Ridge(0.01, fit_intercept=False).fit(nodes(SCALED_TRAIN.astype(float)), 2 * TRAIN["label"] - 1)
    assert model.predict(FRESH) == pytest.approx(expit(ridge.predict(nodes(SCALED_FRESH))), abs=1e-4)
    assert roc_auc_score(FRESH["label"], model.predict(FRESH)) > 0.95


def test_fuzzy_inference_by_hand():
    rules = {
        "centres": np.array([[0.0, 0], [2, 1]]),
        "widths": np.array([[1.0, 1], [1, 2]]),
        "log_weights": np.log([3, 1]),
        "conclusions": np.array([0.0, 1]),
    }
    honest, theft = 3 * np.exp(-0.5) * np.exp(-0.5), np.exp(-0.5) * 1
    assert infer(np.array([[1.0, 1]]), rules) == pytest.approx(theft / (honest + theft))


def test_learned_rules_give_the_posterior_of_scikit_learns_mixtures():
    train, theft = SCALED_TRAIN.astype(float), TRAIN["label"] > 0
    honest, thieves = (
        len(own)
        * np.exp(
            GaussianMixture(3, covariance_type="diag", reg_covar=0.01, tol=0.01, random_state=0)
            .fit(own)
            .score_samples(train)
        )
        for own in (train[~theft], train[theft])
    )
    assert infer(train, learn_rules(train, theft, 3, 0.01, 0)) == pytest.approx(thieves / (honest + thieves))


def test_fuzzy_preselects_its_recall_and_chooses_the_parameters_that_matter():
    model = reopened(lambda: Fuzzy(SPEC, recall=0.8, parameters=2, rules=4, blur=0.01))
    assert np.mean(model.predict(TRAIN)[TRAIN["label"] > 0] >= LOWEST_SUSPECT) == pytest.approx(0.8, abs=0.01)
    assert sorted(model.learned["chosen"]) == [0, 1]


def test_the_hierarchical_network_is_fed_by_a_logistic_regression():
    model = HierarchicalNn(SPEC, first_stage_c=1, hidden=[8], dropout=0, learning_rate=0.01)
    weight = np.linspace(0, 2, 600, dtype=np.float32)
    model.prepare(lambda: {name: torch.tensor(values) for name, values in (TRAIN | {"weight": weight}).items()})
    fresh = {"features": torch.tensor(FRESH["features"])}
    expected = LogisticRegression(tol=1e-8).fit(SCALED_TRAIN, TRAIN["label"], weight).predict_proba(SCALED_FRESH)[:, 1]
    assert model.network.first_stage(model.network.inputs(fresh)).numpy() == pytest.approx(expected, abs=1e-3)
    before = model(fresh)
    model.network.first_bias += 1
    assert not torch.allclose(model(fresh), before)


WEIGHTED = {
    "svm": lambda: Svm(SPEC, gamma=2),
    "decision_tree": lambda: DecisionTree(SPEC, depth=4, min_leaf=5),
    "os_elm": lambda: OsElm(SPEC, "rbf", nodes=60),
    "fuzzy": lambda: Fuzzy(SPEC, parameters=2, rules=4),
}


@pytest.mark.parametrize("name", WEIGHTED)
def test_rows_of_no_weight_teach_a_baseline_nothing(name):
    """Two rows in three say the opposite of the truth."""
    wrong = np.arange(600) % 3 > 0
    train = TRAIN | {"label": TRAIN["label"] ^ wrong}
    auroc = lambda train: roc_auc_score(FRESH["label"], reopened(WEIGHTED[name], train).predict(FRESH))  # noqa: E731
    assert auroc(train) < 0.6
    assert auroc(train | {"weight": np.float32(~wrong)}) > 0.8


def test_weighted_os_elm_is_weighted_ridge_regression():
    weight = np.random.default_rng(0).uniform(0, 3, 600).astype(np.float32)
    model = reopened(WEIGHTED["os_elm"], TRAIN | {"weight": weight})
    hidden = model.hidden(model.scaled(TRAIN), model.learned)
    ridge = Ridge(0.01, fit_intercept=False).fit(hidden, 2 * TRAIN["label"] - 1, weight)
    assert model.predict(TRAIN) == pytest.approx(expit(ridge.predict(hidden)), abs=1e-4)


@given(st.lists(st.integers(0, 50), min_size=1).filter(any))
def test_rows_repeat_as_often_as_their_weight_says(weights):
    weight = np.float32(weights)
    counts = np.bincount(rows_by_weight(weight), minlength=len(weight))
    assert counts.sum() == len(weight)
    assert (np.abs(counts - weight / weight.mean()) <= 1.0001).all()
    assert not counts[weight == 0].any()
