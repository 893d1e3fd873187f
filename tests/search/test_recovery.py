import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from tests.search.harness import eventually


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("blow", ["ctrl-c", "kill -9"])
def test_the_printed_command_resumes_to_exactly_n_trials(sweep, blow):
    sweep.set_faults({"trial-0000": "wait", "trial-0004": "wait"})
    process = sweep.start("search=bowl")
    eventually(lambda: sweep.calls("trial-0004") and sweep.calls("trial-0000"))
    if blow == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        assert "Another search is running" in sweep.refusal("search=bowl")
        process.kill()
    output = sweep.finish(process, status=130 if blow == "ctrl-c" else -9)
    eventually(lambda: all(has_ended(call["pid"]) for call in sweep.calls()))
    before = sweep.study().trials

    _, *words = shlex.split(output.split("To resume: ")[1].splitlines()[0])
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    after = sweep.study().trials
    assert (sweep.finished(), sweep.states()["FAIL"]) == (8, 2)
    assert after[1:4] == before[1:4]
    assert [trial.params for trial in after[5:7]] == [before[0].params, before[4].params]
    assert len({trial.params["model.x"] for trial in after}) == 8


def test_deaths_nan_and_lack_of_memory_cost_no_trial(sweep):
    sweep.set_faults(
        {
            "trial-0001": "nan",
            "trial-0002": "memory",
            "trial-0003": "die",
            "trial-0005": "die",
            "trial-0006": "die",
            "trial-0008": "bug",
        }
    )
    output = sweep.run("search=bowl", "hydra.sweeper.n_jobs=1")
    trials = sweep.study().trials
    assert (sweep.finished(), sweep.states()["FAIL"]) == (8, 6)
    assert trials[4].params == trials[3].params
    assert trials[5].params == trials[6].params != trials[7].params
    assert "Trial 1 failed: The loss is NaN" in output
    assert "KeyError" in (sweep.folder / "trial-0008" / "error.txt").read_text()


def test_a_mistake_in_every_trial_stops_the_search_at_once(sweep):
    sweep.set_faults({"*": "bug"})
    assert "KeyError: 'oops'" in sweep.refusal("search=bowl")
    assert len(sweep.calls()) <= 2
    sweep.set_faults({})
    sweep.run("search=bowl")
    assert sweep.finished() == 8
    assert any(trial.user_attrs.get("default") and trial.value for trial in sweep.study().trials)


def test_endless_nan_ends(sweep):
    sweep.set_faults({"*": "nan"})
    assert "in a row failed" in sweep.refusal("search=bowl")


def test_a_study_resumes_only_on_its_own_terms_and_keeps_its_earlier_winner(sweep):
    (data := sweep.home / "readings").write_text("january")
    same = ["search=bowl", f"data.path='{data}'", "hydra.sweeper.n_trials=1"]
    sweep.run(*same)
    assert "objective was val/auroc and is now val/fpr" in sweep.refusal(*same, "objective.metric=fpr")
    assert "model.x was 0.01 to 1.0 (log) and is now 0.0 to 1.0" in sweep.refusal(*same, "model.x=interval(0,1)")
    assert "objective.prior was 0.2 and is now 0.1" in sweep.refusal(*same, "objective.prior=0.1")
    data.write_text("february")
    assert "different data: the files' fingerprint was" in sweep.refusal(*same)

    (moved := sweep.home / "moved").write_text("january")
    output = sweep.run("search=bowl", f"data.path='{moved}'", "hydra.sweeper.n_trials=12")
    assert sweep.finished() == 12
    assert (sweep.folder / "earlier-best-1" / "metrics.json").exists()
    assert "trial 0 won and was tested too" in output


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("data.exam.seed=1,2", "change its own exam"),
        ("objective.prior=interval(0.1,0.5)", "change its own exam"),
        ("data.folds=5", "data.folds=1"),
        ("model.nope=1,2", "model.nope, but there is no such setting"),
        ("hydra.sweeper.n_trials=many", "hydra.sweeper.n_trials"),
        ("hydra.sweeper.prune_on=bdr", "no metric bdr"),
        ("hydra/sweeper/sampler=grid", "cannot cover the interval of model.x"),
    ],
)
def test_refused_before_any_trial(sweep, argument, cause):
    assert cause in sweep.refusal("search=bowl", argument)
    assert not sweep.calls()


def test_a_trial_whose_exam_differs_is_never_run(sweep):
    assert "another exam" in sweep.refusal("model=slope", "model.tilt=interval(6,9)")
    assert {call["name"] for call in sweep.calls()} <= {"trial-0000"}


def test_a_study_keeps_the_default_that_it_began_with_when_a_release_changes_it(sweep):
    alone = ["search=bowl", "hydra.sweeper.n_jobs=1", "hydra/sweeper/pruner=none", "hydra.sweeper.confirm_seeds=3"]
    sweep.run(*alone, "hydra.sweeper.n_trials=1")
    study = sweep.study()
    study.set_user_attr("settings", study.user_attrs["settings"] | {"model.x": 0.61})  # as an earlier release had it
    sweep.run(*alone, "hydra.sweeper.n_trials=8")
    repeats = [call["config"]["model"]["x"] for call in sweep.calls("trial-0000-seed")]
    assert repeats == [0.61, 0.61]
