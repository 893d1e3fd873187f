"""Every model on every task that it fits, over three seeds: the tables of docs/results.md.

    python benchmarks/results.py DATA GRADER OUT

DATA holds london/, london_tampered/, london_unfamiliar/, district/, rough_district/, tou/, tou_unlabelled/ and
sgcc_26_days/. GRADER is a script that, given an exam's name and a scores file, prints its metrics as JSON. Each run
has one core, and --jobs run at a time.
The peers run with the winners of tune.py, which tuned.yaml holds. What OUT already holds is not run again.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import yaml
from exams import CUT_OFF, EXAMS

SEEDS = (0, 1, 2)
MODELS = {name for exam in EXAMS.values() for name in exam.models}
TUNED = yaml.safe_load(Path(__file__).with_name("tuned.yaml").read_text())
COLUMNS = {
    "weekly": {
        "dr_at_1pct_fpr": "Exam: DR at 1% FPR",
        "unfamiliar/dr_at_1pct_fpr": "Unfamiliar exam",
        "test/dr_at_fpr": "Test split: DR at 1% FPR",
        "test/dr_at_fpr/unseen": "… kinds left out",
        "test/fpr": "Honest weeks flagged",
        "flagged, as recorded": "Honest homes ever flagged",
        "flagged, hourly": "… hourly",
        "flagged, 0.1 kWh": "… at 0.1 kWh",
    },
    "monthly": {
        "precision_at_100": "Precision in the top 100",
        "average_precision": "Average precision",
        "stolen_kwh_share_in_top_100": "Stolen kWh in the top 100",
        "by_kwh": "… with `--rank-by kwh`",
    },
    "tou": {"macro_f1": "Macro F1", "val/macro_f1/unseen": "Validation: kinds left out", "self_faults": "Self-faults"},
    "labelled": {"test/auroc": "AUROC", "test/map_at_100": "MAP@100", "test/map_at_200": "MAP@200"},
}
COLUMNS["rough"] = COLUMNS["monthly"]


def with_few_cases(district, folder, seed):
    """The district with just 20 of the cases known at the cut-off."""
    shutil.copytree(district, folder, ignore=shutil.ignore_patterns("cases.*"), copy_function=shutil.copyfile)
    folder.chmod(0o755)
    cases = pd.read_parquet(district / "cases.parquet")
    cases[cases["date"] <= CUT_OFF].sample(20, random_state=seed).to_parquet(folder / "cases.parquet")
    return folder


def train_and_grade(arguments, task, name, seed):
    from coarse_meters import homes_flagged

    from meterhound import train

    folder = arguments.out / f"{task} {name} {seed}"
    if (folder / "grades.json").exists():
        return json.loads((folder / "grades.json").read_text())
    shutil.rmtree(folder, ignore_errors=True)
    exam = EXAMS[task]
    path = arguments.data / exam.trained_on
    path = with_few_cases(path, folder / "data", seed) if "20 cases" in name else path
    quiet = ["logger=none", "trainer.enable_progress_bar=false"]
    settings = f"{exam.models[name]} {exam.data} {exam.final} {TUNED.get(f'{task} {name}', '')}"
    run = train(*settings.split(), f"data.path={path}", f"seed={seed}", *quiet, folder=folder)

    def graded(exam_name=task, scored_on=exam.scored_on, **options):
        scores = run.score(arguments.data / scored_on, period="all", **options)
        scores.to_parquet(folder / "scores.parquet")
        command = [sys.executable, arguments.grader, exam_name, folder / "scores.parquet"]
        return scores, json.loads(subprocess.check_output(command))

    metrics = {**run.metrics, "seconds": json.loads((folder / "training.json").read_text())["facts"]["seconds"]}
    if exam.scored_on:
        scores, grades = graded()
        metrics |= grades
    for other, scored_on in exam.also_scored_on.items():
        metrics |= {f"{other}/{key}": value for key, value in graded(other, scored_on)[1].items()}
    if task == "weekly":
        metrics |= homes_flagged(folder)
    if task in ("monthly", "rough"):
        metrics["by_kwh"] = graded(rank_by="kwh")[1]["stolen_kwh_share_in_top_100"]
    if task == "tou":
        metrics["self_faults"] = scores["verdict"].dropna().isin(["undecided", "conflict"]).mean()
    (folder / "grades.json").write_text(json.dumps(metrics))
    return metrics


def markdown(task, results):
    titles = COLUMNS[task]
    lines = [["Model", *titles.values(), "Training (s)"], ["---"] * (len(titles) + 2)]
    for name in dict.fromkeys(name for of_task, name, _ in results if of_task == task):
        runs = pd.DataFrame([metrics for (*key, _), metrics in results.items() if key == [task, name]])
        cells = [f"{runs[key].mean():.3f} ± {runs[key].std():.3f}" for key in titles]
        lines.append([name, *cells, f"{runs['seconds'].median():.0f}"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ("data", "grader", "out"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument(
        "--only", nargs="+", choices=sorted(MODELS), default=MODELS, metavar="MODEL", help="rows' names"
    )
    parser.add_argument("--exams", nargs="+", choices=list(EXAMS), default=list(EXAMS))
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    given = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    jobs = [(task, name, seed) for seed in given.seeds for task in given.exams for name in EXAMS[task].models]
    jobs = [job for job in jobs if job[1] in given.only]
    with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
        futures = {job: pool.submit(train_and_grade, given, *job) for job in jobs}
    found = {job: future.result() for job, future in futures.items()}
    for exam in dict.fromkeys(task for task, *_ in jobs):
        print(f"\n{exam}\n\n{markdown(exam, found)}")
