"""One small search with a real detector, through train.py."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.search.harness import Sweep

TRAIN = Path(__file__).parents[2] / "train.py"


def test_the_winner_is_its_trial_again_and_the_printed_command_repeats_it(tmp_path):
    sweep = Sweep(tmp_path, TRAIN, name="搜索 (50%?)")
    small = ["trainer.max_epochs=7", "data.epoch_size=256", "data.simulator.customers=200", "logger=csv"]
    quick = [
        "hydra.sweeper.n_trials=3",
        "hydra.sweeper.confirm_seeds=1",
        "hydra.sweeper.n_jobs=1",
        "hydra.sweeper.scouts=0",
        "hydra.sweeper.ensemble=false",
    ]
    output = sweep.run(
        "search=lstm_wnn", "objective=top_n", "objective.n=10", *small, *quick, "hydra.sweeper.cpus_per_trial=1"
    )

    trials = [json.loads(path.read_text()) for path in sorted(sweep.folder.glob("trial-*/metrics.json"))]
    assert len(trials) == 3 and all(key.startswith("val/") for metrics in trials for key in metrics)
    best = json.loads((sweep.folder / "best" / "metrics.json").read_text())
    assert best["val/top_n"] >= trials[0]["val/top_n"]
    assert best["val/auroc"] == trials[sweep.winner()["trial"]]["val/auroc"]
    cells = re.findall(r"<td[^>]*>(.*?)</td>", (sweep.folder / "report.html").read_text())
    epochs = [cells[place + 2] for place, cell in enumerate(cells) if cell == "complete"]
    assert epochs == ["7"] * 3  # of which six were validated

    threads, _, *words = shlex.split(output.split("Repeat: ")[1].splitlines()[0])
    environment = sweep.environment | dict([threads.split("=")])
    subprocess.run([sys.executable, *words, f"hydra.run.dir={tmp_path / 'again'}"], env=environment, check=True)
    again = json.loads((tmp_path / "again" / "metrics.json").read_text())
    assert (again["val/auroc"], again["test/auroc"]) == (best["val/auroc"], best["test/auroc"])


def test_a_model_that_is_fitted_in_one_step_is_never_pruned(tmp_path):
    sweep = Sweep(tmp_path, TRAIN)
    small = ["data.simulator={customers:60,days:28}", "logger=none", "hydra.sweeper.n_jobs=1"]
    harsh = ["hydra.sweeper.pruner.percentile=1", "hydra.sweeper.pruner.n_startup_trials=1"]
    sweep.run("search=decision_tree", *small, *harsh, "hydra.sweeper.n_trials=6", "hydra.sweeper.confirm_seeds=1")
    assert sweep.states() == {"COMPLETE": 6}
    scores = [trial.value for trial in sweep.study().trials]
    assert scores != sorted(scores)  # one fell behind, which this pruner would have stopped
