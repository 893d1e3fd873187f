"""A whole task from outside the package, through the commands that users type."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_task"


def install(site):
    """What pip would write for the example's entry point."""
    groups = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [f"[{group}]\n{name} = {target}" for group, points in groups.items() for name, target in points.items()]
    (site / "quarterly-1.dist-info").mkdir(parents=True)
    (site / "quarterly-1.dist-info" / "entry_points.txt").write_text("\n".join(lines))
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(site), str(EXAMPLE), os.environ.get("PYTHONPATH", "")])}


def test_a_task_from_outside_is_simulated_checked_trained_searched_and_scored(tmp_path):
    environment = install(tmp_path / "site")

    def typed(*arguments):
        command = [sys.executable, "-m", "meterhound", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    typed("simulate", "quarterly", "data", "--customers", "1200", "--days", "730")
    (command,) = [line for line in json.loads(typed("check", "data", "--json"))["next"] if "data=quarterly" in line]
    train = ["train", "--config-dir", EXAMPLE / "conf", *shlex.split(command)[2:], "model.trees=20", "logger=none"]
    typed(*train, "hydra.run.dir=run")
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["test/auroc"] > 0.55
    search = ["hydra.sweeper.n_trials=3", "hydra.sweeper.n_jobs=1", "hydra.sweeper.confirm_seeds=1"]
    typed(*train, "-m", "model.learning_rate=interval(0.02,0.2)", *search, "hydra.sweep.dir=sweep")

    typed("score", "sweep", "data", "--top", "5", "--out", "list.csv")
    listed = pd.read_csv(tmp_path / "list.csv").dropna(subset="rank")
    assert listed["period"].tolist() == ["2016-10"] * 5
    assert listed["reasons"].notna().all()
    assert "QuarterlyData" not in (tmp_path / "run" / "run.json").read_text()
