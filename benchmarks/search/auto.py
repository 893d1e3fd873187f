"""`search=auto` against AutoGluon on real labels: test AUROC for a budget of time.

    python -m venv PEER && PEER/bin/pip install 'autogluon.tabular[lightgbm,catboost,xgboost,fastai]' pyarrow
    python benchmarks/search/auto.py LABELLED_DATA PEER OUT [--cores 2]

AutoGluon gets our context features, ready made, for the training and validation customers, and bags over them. Its
clock leaves out reading and features; ours has both. What OUT already holds is not run again.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

PEER_SECONDS, OUR_SECONDS = 300, (150, 300)
FINISHING = 20  # seconds, which ours keeps for starting up and for writing best/


def write_features(given):
    from meterhound.config.components import build_data
    from meterhound.config.compose import compose, plain

    data = build_data(plain(compose(["experiment=best_labelled", f"data.path={given.data}"])))
    batches = {"train": data.training_samples(0), "val": data.samples("val"), "test": data.samples("test")}
    tables = {}
    for name, samples in batches.items():
        batch = samples.batch()
        inputs = [batch[key].flatten(1).numpy() for key in ("features", "context")]
        table = pd.concat(map(pd.DataFrame, inputs), axis=1, ignore_index=True).rename(columns=str)
        tables[name] = table.assign(label=batch["label"].numpy())
    pd.concat([tables["train"], tables["val"]], ignore_index=True).to_parquet(given.out / "train.parquet")
    tables["test"].drop(columns="label").to_parquet(given.out / "test.parquet")
    return tables["test"]["label"]


def timed(command, cores):
    started = time.monotonic()
    environment = os.environ | {"OMP_NUM_THREADS": str(cores)}
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr, env=environment)
    return time.monotonic() - started


def run_peer(given, budget):
    labels, program = write_features(given), Path(__file__).with_name("peer_autogluon.py")
    seconds = timed([given.peer / "bin" / "python", program, given.out, budget, given.cores], given.cores)
    return seconds, roc_auc_score(labels, pd.read_parquet(given.out / "scores.parquet")["score"])


def run_ours(given, budget):
    folder = given.out / f"sweep-{time.time():.0f}"
    sweeper = {"timeout": budget - FINISHING, "n_jobs": given.cores, "cpus_per_trial": 1}
    settings = [f"hydra.sweeper.{key}={value}" for key, value in sweeper.items()]
    where = [f"data.path={given.data}", f"hydra.sweep.dir={folder}", "logger=none"]
    seconds = timed([sys.executable, "-m", "meterhound", "train", "search=auto", *settings, *where], 1)
    return seconds, json.loads((folder / "best" / "metrics.json").read_text())["test/auroc"]


def kept(given, name, run, budget):
    if not (result := given.out / f"{name}-{budget}.json").exists():
        result.write_text(json.dumps(run(given, budget)))
    seconds, auroc = json.loads(result.read_text())
    print(f"| {name} | {budget} | {seconds:.0f} | {auroc:.4f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ("data", "peer", "out"):
        parser.add_argument(argument, type=lambda text: Path(text).absolute())
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    kept(options, "AutoGluon", run_peer, PEER_SECONDS)
    for each in OUR_SECONDS:
        kept(options, "meterhound", run_ours, each)
