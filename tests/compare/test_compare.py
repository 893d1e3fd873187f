import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

SMALL = "model=lightgbm data=labelled data.simulator.customers=800 data.simulator.days=56 model.trees=30"


@pytest.fixture(scope="module")
def runs(train):
    return train(f"{SMALL} name=stump model.trees=1 model.num_leaves=2 data.features=paper"), train(
        f"{SMALL} name=trees"
    )


@pytest.fixture
def altered(runs, tmp_path):
    """A copy of the better run, with another name or evaluator."""

    def copy(name="trees", **objective):
        folder = shutil.copytree(runs[1][0], tmp_path / "sweep" / "best")
        description = json.loads((folder / "training.json").read_text())
        description["config"]["name"] = name
        description["config"]["objective"] |= objective
        (folder / "training.json").write_text(json.dumps(description))
        return folder.parent

    return copy


def test_runs_are_ranked_with_paired_differences_and_without_torch(runs, tmp_path):
    (stump, worse), (trees, better) = runs
    script = "import sys; from meterhound.cli import main; main(); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", script, "compare", stump, trees, "--out", tmp_path / "board.html"]
    heading, _, first, second, _ = subprocess.check_output(command, text=True).splitlines()
    gaps = pd.read_csv(stump / "resamples.csv")["auroc"] - pd.read_csv(trees / "resamples.csv")["auroc"]
    low, high = np.percentile(gaps, [2.5, 97.5])
    paired = f"{worse['test/auroc'] - better['test/auroc']:+.3f} ({low:+.3f} to {high:+.3f})"
    assert "simulated" in heading
    assert "trees" in first
    assert f"{better['test/auroc']:.3f} ({better['test/auroc_low']:.3f} to" in first
    assert paired in second
    assert paired in (tmp_path / "board.html").read_text()


def test_lower_is_better_for_false_positives(meterhound, runs, tmp_path, capsys):
    meterhound("compare --metric fpr --out", tmp_path / "board.html", runs[0][0], runs[1][0])
    figures = [float(line.split()[2]) for line in capsys.readouterr().out.splitlines()[2:4]]
    assert figures[0] < figures[1]


def test_a_sweeps_winner_ties_with_its_copy_and_its_name_stays_text(meterhound, runs, altered, tmp_path):
    meterhound("compare --out", tmp_path / "board.html", runs[1][0], altered("<b>$\\x$"))
    page = (tmp_path / "board.html").read_text()
    assert "+0.000 (+0.000 to +0.000)</td><td>not shown" in page
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_different_exams_are_refused(train, refusal, runs, tmp_path):
    other, _ = train(f"{SMALL} data.exam.seed=1")
    assert "data.exam.seed (0, 1)" in refusal("compare --out", tmp_path / "board.html", runs[0][0], other)
    assert not (tmp_path / "board.html").exists()


@pytest.mark.parametrize(("metric", "key"), [("bdr", "prior"), ("top_n", "n"), ("dr_at_fpr", "fpr"), ("dr", "min_dr")])
def test_metrics_measured_differently_are_not_compared(meterhound, refusal, runs, altered, tmp_path, metric, key):
    arguments = "--out", tmp_path / "board.html", runs[0][0], altered(**{key: 1})
    assert f"objective.{key} (" in refusal(f"compare --metric {metric}", *arguments)
    meterhound("compare --metric auroc", *arguments)
    assert metric in (tmp_path / "board.html").read_text().partition("measure them differently: ")[2].partition(".")[0]


def test_mistakes_end_in_one_line_and_lose_nothing(refusal, runs, tmp_path):
    run = runs[0][0]
    assert "map_at_100" in refusal("compare --metric accuracy --out", tmp_path / "board.html", run)
    assert "not a finished run" in refusal("compare --out", tmp_path / "board.html", run, tmp_path / "absent")
    assert "not a leaderboard" in refusal("compare --out", run / "report.html", run)
