"""Scouts and leads, on a toy whose score peaks at x = 0.6."""

import pytest

OPENING = ["search=bowl", "hydra/sweeper/pruner=none", "hydra.sweeper.default_first=false", "hydra.sweeper.scouts=8"]
ALONE = [*OPENING, "hydra.sweeper.n_jobs=1", "hydra.sweeper.confirm_seeds=1"]


def having(role, sweep):
    return [trial for trial in sweep.study().trials if trial.user_attrs.get(role) and not trial.user_attrs.get("retry")]


def test_scouts_cover_the_range_cheaply_and_leads_climb_and_grow(sweep):
    sweep.run(*ALONE, "hydra.sweeper.n_trials=18", "+hydra.sweeper.scout_with={epochs:2}")
    scouts, leads = having("scout", sweep), having("lead", sweep)
    assert [trial.number for trial in scouts + leads] == list(range(13))  # a third scout; a quarter more lead
    assert sweep.states() == {"PRUNED": 6, "COMPLETE": 12}
    assert (sweep.folder / "report.html").read_text().count("(scout)") == 6
    sixths = [0.01 * 100 ** ((sixth + 0.5) / 6) for sixth in range(6)]
    assert sorted(trial.params["model.x"] for trial in scouts) == pytest.approx(sixths)
    assert all(len(trial.intermediate_values) == 1 for trial in scouts)
    assert max(leads, key=lambda trial: trial.value).params["model.x"] == pytest.approx(0.6, abs=0.1)
    configs = [call["config"] for call in sweep.calls()[:13]]
    assert [config["model"]["widths"] for config in configs] == [[8]] * 10 + [[16]] * 2 + [[8, 8]]
    assert [config["epochs"] == 2 for config in configs] == [True] * 6 + [False] * 7


def test_leads_go_down_when_lower_is_better(sweep):
    sweep.run(*ALONE, "hydra.sweeper.n_trials=12", "objective.metric=fpr")
    assert min(trial.params["model.x"] for trial in having("lead", sweep)) < 0.03
    assert max(trial.params["model.x"] for trial in having("lead", sweep)) < 0.1


def test_a_scout_whose_worker_died_scouts_again_and_one_that_diverged_does_not(sweep):
    sweep.set_faults({"trial-0001": "die", "trial-0003": "nan"})
    sweep.run(*ALONE, "hydra.sweeper.n_trials=18")
    trials = sweep.study().trials
    assert (trials[2].params, trials[2].state.name) == (trials[1].params, "PRUNED")
    assert (len(having("scout", sweep)), len(having("lead", sweep))) == (6, 7)
    assert sweep.states() == {"FAIL": 2, "PRUNED": 5, "COMPLETE": 13}


def test_the_opening_follows_a_conditional_space_on_two_workers(sweep):
    sweep.run("search=either", *OPENING[1:], "hydra.sweeper.n_trials=24", "hydra.sweeper.n_jobs=2")
    assert {trial.params["model"] for trial in having("scout", sweep)} == {"bowl", "slope"}
    assert len(having("lead", sweep)) >= 3  # the space has few points, and no lead is run twice
    for values in (trial.user_attrs["values"] for trial in sweep.study().trials):
        assert ("model.tilt" in values) == (values["model"] == "slope")


def test_the_pruner_spares_leads_and_no_two_are_the_same(sweep):
    harsh = ["hydra/sweeper/pruner=percentile", "hydra.sweeper.pruner.percentile=1"]
    sweep.run(
        *(each for each in ALONE if "pruner" not in each), *harsh, "hydra.sweeper.n_trials=24", "model.x=0.2,0.6,0.9"
    )
    leads = having("lead", sweep)
    assert len(leads) >= 3
    assert {trial.state.name for trial in leads} == {"COMPLETE"}
    assert len({str(trial.params) for trial in leads}) == len(leads)


def test_a_space_of_lists_alone_has_nothing_to_lead_by_and_still_ends(sweep):
    sweep.run(*ALONE, "hydra.sweeper.n_trials=12", "model.x=0.5")
    assert sweep.states() == {"PRUNED": 4, "COMPLETE": 8}
