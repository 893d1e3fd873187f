"""Studies that 0.3.0 stored resume, with their trials, their settings and their validation data."""

import json
import shutil
from pathlib import Path

import optuna
import pytest

STUDIES = Path(__file__).parent / "format-1/studies"
# As each was begun, on simulated data.
SEARCHES = {
    "warm_start": "search=lstm_wnn data.simulator={customers:40,days:28} trainer.max_epochs=2 data.epoch_size=64",
    "best_monthly": "search=best_monthly data.simulator={customers:300,days:240} model.trees=5 data.draws=2 "
    "data.epoch_size=200",
    "best_labelled": "search=best_labelled data.path=data model.trees=5 data.val_share=0.3 data.test_share=0.3",
}
HERE = "logger=none hydra.sweeper.n_jobs=1 hydra.sweeper.confirm_seeds=1 hydra.sweep.dir=."


@pytest.fixture
def command(name, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STUDIES / name, tmp_path / name))
    return f"train -m {SEARCHES[name]} {HERE}"


def study():
    return optuna.load_study(study_name="search", storage="sqlite:///study.db")


@pytest.mark.parametrize("name", SEARCHES)
def test_a_study_goes_on_and_its_winner_scores_what_it_scored(name, command, meterhound):
    Path("report.html").write_text("by 0.3.0")
    before = study().trials
    meterhound(command, f"hydra.sweeper.n_trials={len(before) + 1}")

    *old, new = study().trials
    assert [(trial.params, trial.values) for trial in old] == [(trial.params, trial.values) for trial in before]
    full = [trial.number for trial in old if trial.user_attrs.get("full")]
    assert full == ([5, 6, 7, 8, 9] if name == "warm_start" else [])
    assert new.state.name in ("COMPLETE", "PRUNED") and study().user_attrs["format"] == 2
    assert study().user_attrs["settings"]["data.exam.rules"] == 1
    # best/ was not stored, so the winner has been trained again.
    assert json.loads(Path("best/metrics.json").read_text())[study().metric_names[0]] == pytest.approx(
        study().best_value, abs=0.01
    )
    assert Path("earlier-report-1.html").read_text() == "by 0.3.0"


@pytest.mark.parametrize("name", ["best_monthly"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [("model.trees=6", "trees was 5 and is now 6"), ("objective=bdr", "objective.metric was auroc and is now bdr")],
)
def test_a_typed_change_is_refused_and_leaves_the_study_in_format_1(command, refusal, change, cause):
    assert cause in refusal(command, change)
    assert study().user_attrs["format"] == 1
