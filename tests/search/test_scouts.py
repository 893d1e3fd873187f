"""A scout is a whole run in miniature, whatever the model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.cache import DataCache
from lightning_modules.estimator import FEWEST_OF_A_CLASS, thinned
from meterhound.config.compose import compose
from meterhound.training.experiment import Experiment
from meterhound.training.trials import run_scout


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0.01, 0.99), st.lists(st.integers(1, 5000), min_size=2, max_size=4))
def test_thinning_spares_rare_classes_and_keeps_each_ones_share_of_the_weight(share, counts):
    label = np.random.default_rng(0).permutation(np.repeat(range(len(counts)), counts))
    kept = thinned({"label": label, "weight": np.ones(len(label)), "copy": label}, share)
    assert (kept["copy"] == kept["label"]).all()
    assert np.bincount(kept["label"]).tolist() == [min(max(int(share * n), FEWEST_OF_A_CLASS), n) for n in counts]
    assert np.bincount(kept["label"], kept["weight"]) / len(kept["label"]) == pytest.approx(
        np.divide(counts, len(label)), rel=1e-4
    )


def test_fewer_trees_take_longer_steps():
    experiment = Experiment(compose(["model=lightgbm", "data=labelled", "data.simulator={customers:300,days:30}"]))
    model = experiment.new_model(experiment.data)
    model.shorten(0.04, 1)
    assert (model.trees, model.settings["learning_rate"], model.row_share) == pytest.approx((60, 0.25, 0.2))


@pytest.mark.parametrize(
    ("choice", "epochs"),
    [
        ("model=lenet_dnn data.simulator={customers:900,days:300} data.split=customer", 2),  # one for each stage
        ("model=multi_column data.simulator={customers:700,months:20}", 3),
        ("model=forest_blend data.simulator={customers:700,days:60}", 1),
    ],
)
def test_a_scout_learns_reports_once_and_keeps_nothing(choice, epochs, tmp_path):
    reports = []
    run_scout(
        compose([*choice.split(), "logger=none"]), tmp_path, lambda *each: reports.append(each), DataCache(), 0.07
    )
    ((_, metrics),) = reports
    assert metrics["epoch"] + 1 == epochs and metrics["val/auroc"] > 0.6
    assert not list(tmp_path.iterdir())
