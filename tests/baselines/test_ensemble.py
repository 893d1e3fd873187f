import json

import numpy as np
import pytest
import torch
from scipy.special import expit, logit

from datamodules.batch import CAUSES, InputSpec
from lightning_modules.detector import Detector
from lightning_modules.registry import REGISTERED, Component, SettingError, find_class

SPEC = InputSpec({"features": (5,)}, ("theft",))
FEATURES = np.random.default_rng(0).normal(size=(300, 5)).astype(np.float32)
TRAIN = {"features": FEATURES, "label": (FEATURES[:, 0] > FEATURES[:, 1] ** 2).astype(int), "weight": np.ones(300)}
BATCH = {"features": torch.from_numpy(FEATURES)}
MODELS = {
    "trees": {"_target_": "boosted_trees", "trees": 3},
    "svm": {"_target_": "svm", "gamma": 1},
    "tree": {"_target_": "decision_tree", "min_leaf": 9},
}


def ensemble(models=MODELS, spec=SPEC, **settings):
    return Detector.build({"_target_": "ensemble", "models": models, **settings}, spec)


def fitted(model):
    model.learned = model.fit(TRAIN, seed=0)
    return model


@pytest.mark.parametrize(("average", "there", "back"), [("probability", abs, abs), ("log_odds", logit, expit)])
def test_it_is_the_weighted_mean_of_its_models_fitted_alone(average, there, back):
    trees, svm, tree = (there(fitted(Detector.build(block, SPEC))(BATCH).numpy()) for block in MODELS.values())
    outputs = fitted(ensemble(average=average, svm_share=0.6))(BATCH)
    assert outputs.numpy() == pytest.approx(back(0.2 * trees + 0.6 * svm + 0.2 * tree))


def test_a_flat_setting_reaches_the_members_that_name_it_and_otherwise_lightgbm():
    models = ensemble(c=7, depth=2, min_leaf=1, num_leaves=5).models
    assert models["svm"].c == 7
    assert (models["tree"].limits["max_depth"], models["tree"].limits["min_samples_leaf"]) == (2, 9)
    assert models["trees"].settings["num_leaves"] == 5
    assert models["trees"].settings.keys().isdisjoint({"c", "depth", "min_leaf"})


def test_trained_models_of_any_kind_can_be_combined_saved_and_opened():
    blocks = {"network": {"_target_": "hierarchical_nn", "hidden": [4], "dropout": 0.5}, "svm": MODELS["svm"]}
    blocks["inner"] = {"_target_": "ensemble", "models": MODELS, "num_leaves": 3}
    alone = {name: Detector.build(block, SPEC) for name, block in blocks.items()}
    fitted(alone["svm"]), fitted(alone["inner"])
    combined = ensemble(blocks)
    for name, model in alone.items():
        combined.models[name].restore(model.export())

    description = json.loads(json.dumps(Detector.describe({"_target_": "ensemble", "models": blocks})))
    opened = Detector.rebuild(description, SPEC)
    opened.restore(combined.export())
    torch.testing.assert_close(opened(BATCH), sum(model(BATCH) for model in alone.values()) / 3)
    with pytest.raises(SettingError, match="network trains in epochs"):
        fitted(combined)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"svm_share": 1.2}, "model.svm_share=1.2"),
        ({"svm_share": -0.1}, "model.svm_share=-0.1"),
        ({"svm_share": 0.2, "tree_share": 0.2, "trees_share": 0.2}, "add up to 1"),
        ({"models": {"svm": MODELS["svm"]}, "num_leaves": 3}, "model.num_leaves"),
        ({"models": {"own": {"_target_": "builtins.print"}}}, "builtins.print is not"),
        ({"models": {"own": {"_target_": "drop_suspects"}}}, "not a Detector"),
        ({"before": {"svm": {"_target_": "drop_suspects"}}}, "both named svm"),
        ({"before": {"own": {"_target_": "forecast", "forecasters": 1}}}, "needs the input 'now'"),
        ({"models": {"own": {"_target_": "forest"}}, "spec": InputSpec(SPEC.shapes, CAUSES)}, "cannot tell"),
    ],
)
def test_a_mistake_is_named(settings, named):
    with pytest.raises(SettingError, match=named):
        ensemble(**settings)


@pytest.mark.parametrize("name", REGISTERED)
def test_a_registered_name_and_its_class_find_each_other(name):
    found, _ = find_class({"_target_": name}, Component)
    assert f"{found.__module__}.{found.__name__}" == REGISTERED[name]
