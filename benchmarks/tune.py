"""Tune our detectors and their peers alike, each with its ready search space, on validation data alone.

    python benchmarks/tune.py DATA OUT [--only 'weekly svm' ...]

Prints each search's default and winner, and writes the winners' settings to OUT/tuned.yaml. A search that OUT
already holds is resumed.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import yaml
from exams import EXAMS

from sweeps.folder import trial_folder
from sweeps.overrides import as_override

# Ours cost more for each trial and get fewer, so that no lead of ours comes from a longer search.
OUR_TRIALS, PEER_TRIALS = 8, 16
UNTUNED = ("lstm_wnn", "lenet_dnn", "multi_column", "20 cases", "untuned", "small trees")


def read(path):
    return json.loads(path.read_text())


def tune(arguments, task, name):
    exam, folder = EXAMS[task], arguments.out / f"{task} {name}"
    choice, *fixed = exam.models[name].split()
    trials = OUR_TRIALS if name.startswith("best_") else PEER_TRIALS
    settings = [f"search={choice.split('=')[1]}", *fixed, *exam.data.split(), f"objective={exam.objective}"]
    sweeper = {"n_trials": trials, "sampler.n_startup_trials": trials // 2, "confirm_top": 1, "confirm_seeds": 2}
    sweeper |= {"cpus_per_trial": 1, "ensemble": False}
    settings += [f"hydra.sweeper.{key}={value}" for key, value in sweeper.items()]
    where = [f"data.path={arguments.data / exam.trained_on}", f"hydra.sweep.dir={folder}", "logger=none"]
    subprocess.run([sys.executable, "-m", "meterhound", "train", "-m", *settings, *where], check=True)

    default, winner = (trial_folder(folder, number) for number in (0, read(folder / "winner.json")["trial"]))
    scores = [read(trial / "metrics.json")[f"val/{exam.objective}"] for trial in (default, winner)]
    print(f"| {task} | {name} | {trials} | {scores[0]:.4f} | {scores[1]:.4f} |", flush=True)
    values = read(winner / "values.json")
    return " ".join(as_override(key, float(f"{v:.3g}") if isinstance(v, float) else v) for key, v in values.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ("data", "out"):
        parser.add_argument(argument, type=Path)
    everything = [
        f"{task} {name}"
        for task, exam in EXAMS.items()
        for name in exam.models
        if task != "rough" and not name.endswith(UNTUNED)
    ]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything, metavar="'TASK MODEL'")
    given = parser.parse_args()
    path = given.out / "tuned.yaml"
    for each in given.only:
        found = {each: tune(given, *each.split(" ", 1))}
        path.write_text(yaml.safe_dump((yaml.safe_load(path.read_text()) if path.exists() else {}) | found, width=999))
