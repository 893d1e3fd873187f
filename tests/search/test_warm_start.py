"""Scouts and full trials, on a toy whose score peaks at x = 0.6."""

import optuna
import pytest

from meterhound.search.tables import importances
from tests.search.harness import Sweep

WARM_START = ["search=bowl", "hydra/sweeper/pruner=none", "hydra.sweeper.default_first=false", "hydra.sweeper.scouts=8"]
ALONE = [*WARM_START, "hydra.sweeper.n_jobs=1", "hydra.sweeper.confirm_seeds=1"]


def having(tag, sweep):
    return [trial for trial in sweep.study().trials if trial.user_attrs.get(tag) and not trial.user_attrs.get("retry")]


def test_scouts_cover_the_range_cheaply_and_full_trials_climb_and_grow(sweep):
    sweep.run(*ALONE, "hydra.sweeper.n_trials=18", "+hydra.sweeper.scout_with={epochs:2}")
    scouts, full = having("scout", sweep), having("full", sweep)
    assert [trial.number for trial in scouts + full] == list(range(12))  # a third scout, and as many run in full
    assert sweep.states() == {"PRUNED": 6, "COMPLETE": 12}
    assert (sweep.folder / "report.html").read_text().count("(scout)") == 6
    sixths = [0.01 * 100 ** ((sixth + 0.5) / 6) for sixth in range(6)]
    assert sorted(trial.params["model.x"] for trial in scouts) == pytest.approx(sixths)
    assert all(len(trial.intermediate_values) == 1 for trial in scouts)
    assert max(full, key=lambda trial: trial.value).params["model.x"] == pytest.approx(0.6, abs=0.1)
    configs = [call["config"] for call in sweep.calls()[:12]]
    assert [set(config["model"]["widths"]) for config in configs] == [{8}] * 9 + [{16}] * 3
    assert {len(config["model"]["widths"]) for config in configs[:6]} == {1, 2, 3}
    assert [config["epochs"] == 2 for config in configs] == [True] * 6 + [False] * 6


def test_the_number_of_scouts_suits_the_space_and_a_study_that_began_without_them_gets_none(sweep, tmp_path):
    sweep.run(*ALONE, "hydra.sweeper.scouts=null", "hydra.sweeper.n_trials=18")
    assert len(having("scout", sweep)) == 4  # two more than the searched keys

    cold = Sweep(tmp_path, name="cold")
    cold.run(*ALONE, "hydra.sweeper.scouts=0", "hydra.sweeper.n_trials=2")
    cold.run(*ALONE, "hydra.sweeper.n_trials=12")
    assert cold.states() == {"COMPLETE": 12}


def test_full_trials_go_down_when_lower_is_better(sweep):
    sweep.run(*ALONE, "hydra.sweeper.n_trials=12", "objective.metric=fpr")
    assert min(trial.params["model.x"] for trial in having("full", sweep)) < 0.03
    assert max(trial.params["model.x"] for trial in having("full", sweep)) < 0.1


def test_a_scout_whose_worker_died_scouts_again_and_one_that_diverged_does_not(sweep):
    sweep.set_faults({"trial-0001": "die", "trial-0003": "nan"})
    sweep.run(*ALONE, "hydra.sweeper.n_trials=18")
    trials = sweep.study().trials
    assert (trials[2].params, trials[2].state.name) == (trials[1].params, "PRUNED")
    assert (len(having("scout", sweep)), len(having("full", sweep))) == (6, 6)
    assert sweep.states() == {"FAIL": 2, "PRUNED": 5, "COMPLETE": 13}


def test_the_warm_start_follows_a_conditional_space_on_two_workers(sweep):
    sweep.run("search=either", *WARM_START[1:], "hydra.sweeper.n_trials=24", "hydra.sweeper.n_jobs=2")
    assert {trial.params["model"] for trial in having("scout", sweep)} == {"bowl", "slope"}
    assert len(having("full", sweep)) >= 3  # the space has few points, and no full trial is run twice
    for values in (trial.user_attrs["values"] for trial in sweep.study().trials):
        assert ("model.tilt" in values) == (values["model"] == "slope")


def test_the_pruner_spares_full_trials_and_no_two_are_the_same(sweep):
    harsh = ["hydra/sweeper/pruner=percentile", "hydra.sweeper.pruner.percentile=1"]
    sweep.run(
        *(each for each in ALONE if "pruner" not in each), *harsh, "hydra.sweeper.n_trials=24", "model.x=0.2,0.6,0.9"
    )
    full = having("full", sweep)
    assert len(full) >= 3
    assert {trial.state.name for trial in full} == {"COMPLETE"}
    assert len({str(trial.params) for trial in full}) == len(full)


def test_a_space_of_lists_alone_has_no_best_point_and_still_ends(sweep):
    sweep.run(*ALONE, "hydra.sweeper.n_trials=12", "model.x=0.5")
    assert sweep.states() == {"PRUNED": 4, "COMPLETE": 8}


def test_a_scout_that_never_reports_is_complete_unless_its_settings_were_cut_short(sweep, tmp_path):
    sweep.run(*ALONE, "hydra.sweeper.n_trials=12", "epochs=1")
    assert sweep.states() == {"COMPLETE": 12}
    scouts = optuna.create_study(direction="maximize")
    scouts.add_trials(having("scout", sweep))
    assert len(scouts.trials) == 4 and importances(scouts) == {} and importances(sweep.study())

    short = Sweep(tmp_path, name="short")
    short.run(*ALONE, "hydra.sweeper.n_trials=12", "+hydra.sweeper.scout_with={epochs:1}")
    assert [trial.state.name for trial in having("scout", short)] == ["PRUNED"] * 4
