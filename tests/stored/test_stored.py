"""What users stored with a released format still opens, and still gives the same scores."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from datamodules.batch import CAUSES, InputSpec
from lightning_modules import format_1
from lightning_modules.detector import Detector
from meterhound import load_run
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain

HERE = Path(__file__).parent
SEARCH = (
    "train -m search=lightgbm data.simulator={customers:40,days:28} model.trees=5 logger=none "
    "hydra.sweeper.n_jobs=1 hydra.sweeper.confirm_seeds=1"
)


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*/models/*")), ids=lambda path: path.name)
def test_a_saved_model_gives_the_scores_that_it_gave(folder):
    run = load_run(folder)
    scores = run.score(folder.parents[1] / "data" / build_data(run.config).task.name).set_index("customer_id")
    expected = pd.read_csv(folder / "scores.csv", dtype={"customer_id": str}).set_index("customer_id")
    pd.testing.assert_frame_equal(scores.loc[expected.index, expected.columns], expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*/sweep")))
def test_a_study_resumes_with_its_trials(folder, meterhound, tmp_path):
    def values(sweep):
        with closing(sqlite3.connect(sweep / "study.db")) as study:
            return study.execute("SELECT trial_id, value FROM trial_values ORDER BY trial_id").fetchall()

    sweep = shutil.copytree(folder, tmp_path / "sweep")
    before = values(sweep)
    meterhound(SEARCH, "hydra.sweeper.n_trials=3", f"hydra.sweep.dir={sweep}")
    assert len(before) == 2
    assert values(sweep)[:-1] == before


def stored(name):
    return json.loads((HERE / "format-1" / "models" / name / "run.json").read_bytes())


@pytest.mark.parametrize("name", ["best_weekly", "best_monthly", "best_tou_forecast"])
def test_a_migrated_ensemble_is_the_one_that_its_command_gives_today(name):
    """A stored study compares the two before it resumes."""
    old = stored(name)["config"]
    migrated = format_1.model_config(old["model"])
    flat = [f"model.{key}={value}" for key, value in migrated.items() if key not in ("_target_", "before", "models")]
    choice = ["model=blend"] * (name == "best_weekly")  # which today has a step that passes its old features through
    today = plain(compose([f"experiment={old['name']}", *choice, *flat]))["model"]
    assert migrated == {key: today[key] for key in migrated}  # a study leaves out the keys that are new


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-1/models/*")), ids=lambda path: path.name)
def test_a_description_holds_all_that_scoring_needs_and_nothing_of_training(folder):
    saved = stored(folder.name)
    old = saved["config"]["model"]
    causes = CAUSES if ".tou." in saved["config"]["data"]["_target_"] else ("theft",)
    spec = InputSpec({name: tuple(shape) for name, shape in saved["shapes"].items()}, causes)
    block = format_1.model_config(old)
    text = json.dumps(Detector.describe(block))
    assert not any(word in text for word in ("lightning_modules", "learning_rate", "weight_decay", "passes", "leaves"))
    description = json.loads(text)
    assert Detector.describe(block | {"retired": 1}) == description
    description["settings"]["retired"] = 1

    batch = {name: torch.rand(8, *shape, generator=torch.manual_seed(0)) for name, shape in spec.shapes.items()}
    whole, narrow = Detector.build(block, spec), Detector.rebuild(description, spec)
    for model in (whole, narrow):
        model.restore(format_1.weights(old, load_file(folder / "model.safetensors")))
    assert torch.equal(outputs := whole(batch), narrow(batch))
    assert torch.equal(whole.verdicts(outputs), narrow.verdicts(outputs))
