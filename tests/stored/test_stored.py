"""What users stored with a released format still opens, and still gives the same scores."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from meterhound import load_run
from meterhound.config.components import build_data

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
