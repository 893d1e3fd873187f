"""What a ready search gains over its model's default on the exam, in five minutes.

    python benchmarks/search_gain.py DATA GRADER OUT [--models lenet_dnn ...] [--cores 2]

DATA and GRADER are those of results.py. Each run is graded once. What OUT already holds is not run again.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from exams import EXAMS

TIMEOUT = 280  # leaves time to write best/ and the report
# The exam, the search's objective, and the exam's name for that measure
JOBS = {
    "lstm_wnn": ("weekly", "dr_at_fpr", "dr_at_1pct_fpr"),
    "lenet_dnn": ("monthly", "top_n", "precision_at_100"),
    "multi_column": ("tou", "macro_f1", "macro_f1"),
}


def meterhound(*arguments):
    command = [sys.executable, "-m", "meterhound", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=sys.stderr, env=os.environ | {"OMP_NUM_THREADS": "1"})


def graded(given, model, seed, searched):
    task, objective, measure = JOBS[model]
    exam, folder = EXAMS[task], given.out / f"{model}-{'search' if searched else 'default'}-{seed}"
    if not (result := folder / "grades.json").exists():
        settings = [*exam.data.split(), f"data.path={given.data / exam.trained_on}", f"objective={objective}"]
        settings += [f"seed={seed}", "logger=none"]
        started = time.monotonic()
        if searched:
            budget = {"timeout": TIMEOUT, "n_jobs": given.cores, "cpus_per_trial": 1}
            settings += [f"hydra.sweeper.{key}={value}" for key, value in budget.items()]
            meterhound("train", "-m", f"search={model}", *settings, f"hydra.sweep.dir={folder}")
        else:
            meterhound("train", f"model={model}", *settings, f"hydra.run.dir={folder}")
        seconds, scores = time.monotonic() - started, folder / "scores.parquet"
        run = folder / "best" if searched else folder
        meterhound("score", run, given.data / exam.scored_on, "--period", "all", "--out", scores)
        grades = json.loads(subprocess.check_output([sys.executable, given.grader, task, scores]))
        result.write_text(json.dumps(grades | {"seconds": seconds}))
    grades = json.loads(result.read_text())
    return grades[measure], grades["seconds"]


def compared(given, model, seed):
    (default, _), (search, seconds) = (graded(given, model, seed, searched) for searched in (False, True))
    return {"model": model, "seed": seed, "default": default, "search": search, "seconds": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "grader", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--models", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--seeds", type=int, nargs="+", default=(0, 1, 2))
    parser.add_argument("--cores", type=int, default=2)
    given = parser.parse_args()
    table = pd.DataFrame(compared(given, model, seed) for seed in given.seeds for model in given.models)
    means = table.drop(columns="seed").groupby("model").mean()
    means["errors removed"] = (means["search"] - means["default"]) / (1 - means["default"])
    print(table.round(3).to_string(index=False), means.round(3).to_string(), sep="\n\n")
