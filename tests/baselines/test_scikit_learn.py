import os

import numpy as np
import pytest
import skops.io
import torch
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from datamodules.batch import CAUSES, InputSpec
from lightning_modules.detector import Detector
from lightning_modules.registry import SettingError
from lightning_modules.scikit_learn import ScikitLearn
from meterhound import load_run

SPEC = InputSpec({"features": (4,)}, ("theft",))
X = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
Y, WEIGHT = (X[:, 0] + X[:, 1] ** 2 > 1).astype(int), np.tile([0.0, 2], 100)
SMALL = "model=scikit_learn data.simulator={customers:60,days:56}"


def block(kind, **settings):
    return {"_target_": f"{kind.__module__}.{kind.__name__}", **settings}


def reopened_scores(classifier, spec=SPEC, label=Y):
    model = ScikitLearn(spec, classifier)
    model.learned = model.fit({"features": X, "label": label, "weight": WEIGHT}, seed=3)
    opened = Detector.rebuild(Detector.describe({"_target_": "scikit_learn", "classifier": classifier}), spec)
    opened.restore(model.export())
    return opened({"features": torch.from_numpy(X)}).numpy()


@pytest.mark.parametrize("kind", [RandomForestClassifier, HistGradientBoostingClassifier, LogisticRegression])
def test_it_scores_as_the_classifier_does_under_the_same_weights_and_seed(kind):
    settings = {"n_estimators": 5} if kind is RandomForestClassifier else {"max_iter": 20}
    expected = kind(**settings, random_state=3).fit(X, Y, sample_weight=WEIGHT).predict_proba(X)[:, 1:]
    assert reopened_scores(block(kind, **settings)) == pytest.approx(expected)


def test_a_pipelines_last_step_gets_the_weights_and_a_margin_becomes_a_score():
    pipeline = make_pipeline(StandardScaler(), LinearSVC()).fit(X, Y, linearsvc__sample_weight=WEIGHT)
    given = block(type(pipeline), steps={"scale": block(StandardScaler), "classify": block(LinearSVC)})
    assert reopened_scores(given)[:, 0] == pytest.approx(expit(pipeline.decision_function(X)))


def test_rows_repeat_for_a_classifier_without_weights_and_an_unseen_cause_scores_nothing():
    expected = KNeighborsClassifier(4).fit(X[1::2].repeat(2, 0), Y[1::2].repeat(2)).predict_proba(X)[:, 1]
    scores = reopened_scores(block(KNeighborsClassifier, n_neighbors=4), InputSpec(SPEC.shapes, CAUSES), 3 * Y)
    assert scores == pytest.approx(np.column_stack([np.zeros((200, 2)), expected]))


def test_a_saved_function_is_never_loaded():
    saved = skops.io.dumps(make_pipeline(FunctionTransformer(os.getcwd), LogisticRegression()))
    with pytest.raises(SettingError, match="getcwd"):
        ScikitLearn(SPEC).restore({"classifier": torch.tensor(list(saved), dtype=torch.uint8)})


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("model.classifier._target_=builtins.print", "builtins.print is not"),
        ("+model.classifier.steps.classify.colour=red", "colour"),
        ("model.classifier.steps.classify.C=-1", "'C' parameter"),
        ("~model.classifier.steps.classify", "must name a scikit-learn classifier"),
    ],
)
def test_a_mistake_ends_in_one_line(overrides, named, refusal, tmp_path):
    assert named in refusal(f"train {SMALL} logger=none {overrides}", f"hydra.run.dir={tmp_path}")


def test_it_searches_and_saves_from_config_alone(meterhound, tmp_path):
    meterhound(
        f"train -m {SMALL} logger=none 'model.classifier.steps.classify.C=tag(log,interval(0.01,100))'",
        *("hydra.sweeper.n_trials=2", "hydra.sweeper.n_jobs=1", "hydra.sweeper.confirm_seeds=1"),
        f"hydra.sweep.dir={tmp_path}",
    )
    assert load_run(tmp_path).metrics["test/auroc"] > 0.7
