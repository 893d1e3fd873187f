import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from tests.search.harness import TOY, Sweep, eventually


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("blow", ["ctrl-c", "kill", "kill -9"])
def test_the_printed_command_resumes_to_exactly_n_trials(sweep, blow):
    sweep.set_faults({"trial-0000": "wait", "trial-0004": "wait"})
    process = sweep.start("search=bowl")
    eventually(lambda: sweep.calls("trial-0004") and sweep.calls("trial-0000"))
    if blow == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    elif blow == "kill":
        process.terminate()
    else:
        assert "Another search is running" in sweep.refusal("search=bowl")
        process.kill()
    output = sweep.finish(process, status={"ctrl-c": 130, "kill": 143, "kill -9": -9}[blow])
    assert ("Resume with" in output) == (blow != "kill -9")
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
    assert "objective.metric was auroc and is now fpr" in sweep.refusal(*same, "objective.metric=fpr")
    assert "model.x was 0.01 to 1.0 (log) and is now 0.0 to 1.0" in sweep.refusal(*same, "model.x=interval(0,1)")
    assert "objective.prior was 0.2 and is now 0.1" in sweep.refusal(*same, "objective.prior=0.1")
    assert "model.depth was absent and is now 2" in sweep.refusal(*same, "+model.depth=2")
    assert "model was bowl and is now slope" in sweep.refusal(*same, "model=slope")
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
        ("data.exam.seed=1,2", "change how it is evaluated"),
        ("objective.prior=interval(0.1,0.5)", "change how it is evaluated"),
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
    assert "evaluated on other data" in sweep.refusal("model=slope", "model.tilt=interval(6,9)")
    assert {call["name"] for call in sweep.calls()} <= {"trial-0000"}


def test_a_study_keeps_its_own_settings_under_a_later_release(tmp_path):
    release = shutil.copytree(TOY, tmp_path / "release")
    model = release / "settings/model/bowl.yaml"
    model.write_text("_target_: old.Bowl\nname: bowl\nx: 0.01\ntwin: ${model.x}\nwidths: [8]\nluck: 0.001\n")
    sweep = Sweep(tmp_path, release / "train.py")
    alone = ["search=bowl", "hydra.sweeper.n_jobs=1", "hydra/sweeper/pruner=none", "hydra.sweeper.confirm_seeds=2"]
    sweep.run(*alone, "hydra.sweeper.n_trials=1", "+model.tilt=2")
    before = len(sweep.calls())

    model.write_text("_target_: new.Bowl\nname: bowl\nx: 0.3\ntwin: ${model.x}\nwidths: [8]\nluck: 0\nnew: 1\n")
    assert "model.luck was 0.001 and is now 0" in sweep.refusal(*alone, "model.luck=0")
    output = sweep.run(*alone, "hydra.sweeper.n_trials=4")
    models = [call["config"]["model"] for call in sweep.calls()[before:]]
    assert {(each["_target_"], each["luck"], each["tilt"], "new" in each) for each in models} == {
        ("new.Bowl", 0.001, 2, False)
    }
    assert all(each["twin"] == each["x"] for each in models) and len({each["x"] for each in models}) == 4
    assert sweep.calls("trial-0000-seed")[0]["config"]["model"]["x"] == 0.01
    assert {"++model.luck=0.001", "~model.new"} <= set(shlex.split(output.split("Repeat: ")[1]))
    assert "keeps its own model.luck=0.001 model.tilt=2 model.x=0.01" in output


def test_a_study_keeps_its_own_space_under_a_later_release(tmp_path):
    release = shutil.copytree(TOY, tmp_path / "release")
    sweep, alone = Sweep(tmp_path, release / "train.py"), ["search=either", "hydra.sweeper.n_jobs=1"]
    sweep.run(*alone, "hydra.sweeper.n_trials=1")
    space = release / "settings/search/either.yaml"
    space.write_text("# @package _global_\nhydra: {sweeper: {params: {model.luck: 'interval(0, 1)'}}}")
    assert "keeps its own search space" in sweep.run(*alone, "hydra.sweeper.n_trials=12")
    drawn = [trial.user_attrs["values"] for trial in sweep.study().trials[1:]]
    assert {values["model"] for values in drawn} == {"bowl", "slope"}
    assert all(("model.tilt" in values) == (values["model"] == "slope") for values in drawn)
    assert not any("model.luck" in values for values in drawn)


def test_a_full_disk_stops_the_search_and_costs_no_trial(sweep):
    alone = ["search=bowl", "hydra.sweeper.n_jobs=1"]
    sweep.set_faults({"trial-0003": "disk"})
    assert "No space left on device. Make room, and resume" in sweep.refusal(*alone)
    sweep.set_faults({})

    process = sweep.start(*alone, "hydra.sweeper.n_trials=100")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (500_000, 500_000))  # the study's log soon outgrows it
    assert "Cannot use the database" in sweep.finish(process, status=1).splitlines()[-1]
    before = [trial for trial in sweep.study().trials if trial.state.is_finished()]
    sweep.run(*alone, "hydra.sweeper.n_trials=20")
    after = sweep.study().trials
    assert after[: len(before)] == before and sweep.finished() == 20
    assert after[4].params == after[3].params
