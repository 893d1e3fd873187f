import json
import shlex
import sqlite3

import pytest
from optuna.trial import TrialState

from tests.search.harness import Sweep


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    sweep = Sweep(tmp_path_factory.mktemp("search"))
    sweep.environment["CUDA_VISIBLE_DEVICES"] = "3,5"
    arguments = (
        "search=bowl hydra.sweeper.n_trials=20 hydra.sweeper.confirm_seeds=3 data.positives=5 seconds_per_epoch=0.005"
    )
    sweep.arguments = [*arguments.split(), "hydra.sweeper.cpus_per_trial=3", "hydra/sweeper/pruner=median"]
    sweep.output = sweep.run(*sweep.arguments)
    return sweep


def test_the_study_has_exactly_n_trials_and_some_are_pruned(searched):
    states = searched.states()
    assert states.keys() == {"COMPLETE", "PRUNED"} and states.total() == 20
    assert len(list(searched.folder.glob("trial-*"))) == 20
    assert len({trial.params["model.x"] for trial in searched.study().trials}) == 20


def test_the_default_goes_first_and_is_beaten(searched):
    first = searched.study().trials[0]
    assert first.params == {"model.x": 0.25, "model.widths.length": 2, "model.widths.0": 8, "model.widths.1": 8}
    assert first.value == pytest.approx(0.9 - 0.35**2 + 16 / 10_000)
    assert json.loads((searched.folder / "best" / "metrics.json").read_text())["val/auroc"] > first.value


def test_two_workers_last_the_whole_search_with_a_gpu_each(searched):
    workers = {(call["pid"], call["CUDA_VISIBLE_DEVICES"], call["OMP_NUM_THREADS"]) for call in searched.calls()}
    assert sorted(worker[1:] for worker in workers) == [("3", "3"), ("5", "3")]


@pytest.mark.parametrize(("accelerator", "workers"), [("auto", 3), ("cpu", 1)])
def test_gpus_set_the_number_of_workers_only_for_a_model_that_uses_them(sweep, accelerator, workers):
    sweep.environment |= {"CUDA_VISIBLE_DEVICES": "0,1,2", "LOKY_MAX_CPU_COUNT": "1"}
    output = sweep.run("search=bowl", "hydra.sweeper.n_jobs=null", f"+trainer.accelerator={accelerator}")
    assert f"{workers} at a time" in output


def test_only_the_winner_is_tested_and_only_once(searched):
    calls = searched.calls()
    assert [call["name"] for call in calls if not call["trial"]] == ["best"]
    assert sum("-seed-" in call["name"] for call in calls) == 2 * 4  # the top three and the default
    searched.run(*searched.arguments)
    assert searched.calls() == calls


def test_too_few_positives_are_announced_before_the_first_trial(searched):
    assert searched.output.index("validation has 5 positive") < searched.output.index("Trial ")


def test_the_repeat_command_holds_the_winners_exact_values(searched):
    model = searched.calls("best")[0]["config"]["model"]
    words = shlex.split(searched.output.split("Repeat: ")[1].splitlines()[0])
    assert f"model.x={model['x']!r}" in words
    assert f"model.widths={model['widths']}".replace(" ", "") in words


def test_the_report_has_every_figure(searched):
    page = (searched.folder / "report.html").read_text()
    for text in ("Simulated data", "Confirmation", "learning curves", "Importances", "Slices", "Parallel coordinates"):
        assert text in page


def test_optuna_dashboard_serves_the_study(searched):
    from optuna_dashboard import wsgi

    request = {"REQUEST_METHOD": "GET", "PATH_INFO": "/api/studies/1"}
    body = b"".join(wsgi(searched.storage)(request, lambda *response: None))
    assert len(json.loads(body)["trials"]) == 20
    with sqlite3.connect(searched.folder / "study.db") as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_lucky_trial_loses_to_a_steady_one(sweep):
    grid = ["hydra/sweeper/sampler=grid", "hydra/sweeper/pruner=none", "hydra.sweeper.n_trials=null"]
    sweep.run("model.luck=0,0.05", "model.x=0.6,0.25", *grid, "hydra.sweeper.confirm_seeds=3")
    assert sweep.study().best_params == {"model.luck": 0.05, "model.x": 0.6}
    model = sweep.calls("best")[0]["config"]["model"]
    assert (model["luck"], model["x"]) == (0, 0.6)
    assert sweep.finished() == 4


def test_trials_are_measured_on_unseen_kinds_too_where_there_are_any(sweep):
    output = sweep.run(
        "model.x=0.1,0.6", "hydra/sweeper/sampler=grid", "+data.unseen=true", "hydra.sweeper.default_first=false"
    )
    assert "Searching for the best val/auroc/both" in output
    assert (sweep.study().best_params, sweep.study().metric_names) == ({"model.x": 0.1}, ["val/auroc/both"])


def test_a_grid_covers_a_conditional_space_once(sweep):
    sweep.run("search=either", "hydra/sweeper/sampler=grid", "hydra.sweeper.n_trials=null")
    models = [call["config"]["model"] for call in sweep.calls("trial")]
    assert sorted((model["name"], model["widths"], model.get("tilt")) for model in models) == [
        *[("bowl", widths, None) for widths in ([8], [8, 8], [8, 16], [16], [16, 8], [16, 16])],
        *[("slope", [], tilt) for tilt in (1, 2)],
    ]


def test_a_default_outside_the_space_still_runs_and_may_win(sweep):
    sweep.run("model.x=interval(2,3)", "hydra.sweeper.n_trials=3")
    assert sweep.calls("best")[0]["config"]["model"]["x"] == 0.25


def test_several_objectives_give_a_pareto_front(sweep):
    sweep.run("model.x=interval(0,1)", "objective.metric=[auroc,fpr]", "hydra.sweeper.n_trials=10")
    study = sweep.study()
    assert [direction.name for direction in study.directions] == ["MAXIMIZE", "MINIMIZE"]
    assert sweep.winner()["trial"] == max(study.trials, key=lambda trial: trial.values[0]).number
    assert sweep.calls("best")[0]["config"]["objective"]["metric"] == "auroc"
    assert "Pareto front" in (sweep.folder / "report.html").read_text()


def test_a_time_budget_ends_an_endless_search_for_a_minimum(sweep):
    sweep.run("search=bowl", "objective.metric=fpr", "hydra.sweeper.n_trials=null", "hydra.sweeper.timeout=1")
    complete = [trial for trial in sweep.study().trials if trial.state.name == "COMPLETE"]
    assert sweep.calls("best")[0]["config"]["model"]["x"] == min(trial.value for trial in complete)


def test_a_trial_that_never_reports_is_stopped_at_the_timeout(sweep):
    sweep.set_faults({"trial-0001": "wait"})
    sweep.run("search=bowl", "hydra.sweeper.n_trials=2", "hydra.sweeper.timeout=5")
    assert sweep.states() == {"COMPLETE": 1, "PRUNED": 1} and sweep.winner()["trial"] == 0


def test_presets_run_once_as_given_and_one_that_fails_ends_nothing(sweep):
    presets = "hydra.sweeper.presets=[{model.x:7},{model.x:0.25},{model.x:0.5}]"
    sweep.set_faults({"trial-0001": "bug"})
    output = sweep.run("search=bowl", presets, "hydra.sweeper.n_trials=2", "hydra.sweeper.n_jobs=1")
    assert "Not yet tried: model.x=0.5." in output
    sweep.run("search=bowl", presets, "hydra.sweeper.n_trials=4", "hydra.sweeper.n_jobs=1")
    tried = [call["config"]["model"]["x"] for call in sweep.calls("trial")]
    assert tried[1:4] == [7, 0.25, 0.5] and tried[4] not in tried[:4]
    assert [trial.params.get("model.x") for trial in sweep.study().trials[1:3]] == [None, 0.25]


def test_a_plain_grid_is_hydras_own_and_saves_no_password(sweep, closed_address):
    output = sweep.run(
        "model.x=1,2", "data.exam.seed=0,1", f"hydra.sweeper.storage=postgresql://me:hunter2@{closed_address}/db"
    )
    assert output.count("plain run") == 4 and "plain run 3 with x=2" in output
    assert not (sweep.folder / "study.db").exists()
    assert "hunter2" not in output + (sweep.folder / "multirun.yaml").read_text()


def test_a_complete_trials_curve_has_every_epoch(searched):
    for trial in searched.study().get_trials(states=[TrialState.COMPLETE]):
        assert list(trial.intermediate_values) == [0, 1, 2, 3, 4] and trial.intermediate_values[4] == trial.value


def test_joblibs_launcher_sets_the_number_of_workers_and_others_are_refused(sweep):
    launcher = sweep.home / "mine/hydra/launcher"
    launcher.mkdir(parents=True)
    (launcher / "pool.yaml").write_text("_target_: hydra_plugins.joblib_launcher.JoblibLauncher\nn_jobs: 3")
    (launcher / "slurm.yaml").write_text("_target_: hydra_plugins.submitit_launcher.SlurmLauncher")
    search = ["search=bowl", "hydra.sweeper.n_trials=1", f"hydra.searchpath=[pkg://conf,'{sweep.home}/mine']"]
    assert "cannot use SlurmLauncher" in sweep.refusal(*search, "hydra/launcher=slurm")
    assert "agree with hydra.sweeper.n_jobs" in sweep.refusal(*search, "hydra/launcher=pool")
    assert "3 at a time" in sweep.run(*search, "hydra/launcher=pool", "hydra.sweeper.n_jobs=null")
