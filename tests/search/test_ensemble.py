"""A real search whose winner is an ensemble."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from meterhound import load_run
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain
from meterhound.runs.trial_files import Validated
from meterhound.search.selection import Selection
from tests.search.harness import Sweep
from tests.search.test_detector import TRAIN

SEARCH = "model=lightgbm data=labelled data.path=data logger=none model.trees=8 data.features=hand,context,paper"
SMALL = "hydra/sweeper/sampler=grid hydra.sweeper.n_jobs=1 model.feature_fraction=0.1,0.3"


@pytest.fixture(scope="module")
def searched(meterhound, tmp_path_factory):
    sweep = Sweep(tmp_path_factory.mktemp("ensemble"), TRAIN)
    meterhound("simulate labelled --customers 900 --days 40", sweep.home / "data")
    sweep.output = sweep.run(*SEARCH.split(), *SMALL.split())
    return sweep


@pytest.mark.parametrize("data", ["cer_weekly", "fujian_monthly", "tou_diff", "labelled"])
def test_each_validation_fold_has_other_customers_and_the_same_test_split(data):
    config = plain(compose(["model=lightgbm", f"data={data}", "data.simulator.customers=60"]))
    first = build_data(config)
    folds = np.stack([build_data(config, cache=first.cache, val_fold=fold).assignment for fold in range(3)])
    assert ((folds == 2) == (folds[0] == 2)).all()
    assert (folds == 1).any(axis=(1, 2)).all() and (folds == 1).sum(0).max() == 1


def test_best_is_an_ordinary_run_that_scores_as_it_was_tested(searched):
    assert "The winner is an ensemble" in searched.output and "Repeat: " in searched.output
    run = load_run(searched.folder)
    assert len(json.loads((run.folder / "run.json").read_text())["feature_sets"]) > 1
    test = run.predictions.query("split == 'test'").set_index("customer_id")
    scores = run.score(searched.home / "data").set_index("customer_id")["score"]
    assert scores[test.index].tolist() == pytest.approx(test["score"].tolist())
    assert roc_auc_score(test["theft"], test["score"]) == pytest.approx(run.metrics["test/auroc"])


def test_its_validation_comes_from_the_members_that_never_saw_it(searched):
    members = searched.winner()["members"]
    first_runs = {name: weight for name, weight in members.items() if "seed" not in name}
    assert len(members) == 3 * len(first_runs) and sum(members.values()) == pytest.approx(1)
    models = [[Validated.load(searched.folder / name)] for name in first_runs]
    (mixed,) = Selection.mixture(models, np.array(list(first_runs.values())))
    validation = load_run(searched.folder).predictions.query("split == 'val'")
    assert validation["score"].tolist() == pytest.approx(mixed.outputs[:, 0].tolist())


def test_a_finished_search_resumes_to_the_same_winner_and_one_setting_asks_for_the_single_config(searched):
    best = searched.folder / "best" / "model.safetensors"
    written = best.stat().st_mtime_ns
    searched.run(*SEARCH.split(), *SMALL.split())
    assert best.stat().st_mtime_ns == written
    searched.run(*SEARCH.split(), *SMALL.split(), "hydra.sweeper.ensemble=false")
    assert json.loads((best.parent / "run.json").read_text())["model"]["name"] == "boosted_trees"
