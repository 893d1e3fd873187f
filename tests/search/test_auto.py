"""`search=auto`, from the data to a list."""

import pytest
from hydra.core.global_hydra import GlobalHydra

from datamodules.errors import InputError
from meterhound import load_run
from meterhound.search.auto import with_task_found
from tests.search.harness import Sweep
from tests.search.test_detector import TRAIN


@pytest.mark.parametrize(
    ("simulated", "found"),
    [
        ("weekly --customers 5 --days 60", ["search=auto/weekly"]),
        ("monthly --customers 40 --days 120", ["search=auto/monthly"]),
        ("labelled --customers 40 --days 120", ["search=auto/labelled"]),
        ("billing --customers 40 --months 24", ["search=auto/billing"]),
        ("tou --customers 40 --months 8", ["search=auto/tou", "data.exam.year_on_year=false"]),
    ],
)
def test_the_task_is_found_from_the_data(meterhound, tmp_path, simulated, found):
    meterhound(f"simulate {simulated}", tmp_path / "data")
    assert with_task_found([f"data.path={tmp_path / 'data'}", "search=auto"])[1:] == found
    assert not GlobalHydra.instance().is_initialized()


def test_a_typed_task_wins_and_one_that_the_data_cannot_feed_is_refused(meterhound, tmp_path):
    meterhound("simulate labelled --customers 40 --days 120", tmp_path / "data")
    path = f"data.path={tmp_path / 'data'}"
    assert with_task_found(["search=auto", "data=fujian_monthly", path])[0] == "search=auto/monthly"
    assert with_task_found(["search=auto", "data=tou_diff"])[0] == "search=auto/tou"
    with pytest.raises(InputError, match="fits no task: weekly needs readings at least every hour"):
        with_task_found(["search=auto", "data=cer_weekly", path])


def test_every_model_runs_once_as_it_stands_and_the_winner_scores_as_it_was_tested(meterhound, tmp_path):
    sweep = Sweep(tmp_path, TRAIN)
    meterhound("simulate labelled --customers 400 --days 30", tmp_path / "data")
    small = "logger=none hydra.sweeper.n_trials=4 hydra.sweeper.confirm_seeds=2 hydra.sweeper.n_jobs=1"
    output = sweep.run("search=auto", "data.path=data", *small.split())
    assert "search=auto/labelled" in output and "4 trials complete" in output
    assert [trial.params["model"] for trial in sweep.study().trials] == [
        "forest_blend",
        "lightgbm",
        "wide_deep",
        "scikit_learn",
    ]
    run = load_run(sweep.folder)
    test = run.predictions.query("split == 'test'").set_index("customer_id")["score"]
    scores = run.score(tmp_path / "data").set_index("customer_id")["score"]
    assert scores[test.index].tolist() == pytest.approx(test.tolist(), abs=1e-6)
