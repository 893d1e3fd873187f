"""Time to reach a given validation AUROC: our search against the stock stack and Ray Tune.

    python -m venv PEERS && PEERS/bin/pip install -r benchmarks/search/peers.txt
    .ci/cluster python benchmarks/search/race.py DATA PEERS OUT

DATA holds london/ and district/. What OUT already holds is not run again. Every clock starts before the process
does, and a trial's best epoch counts from the moment that the trial ends.
"""

import argparse
import json
import os
import signal
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing, suppress
from importlib.resources import files
from pathlib import Path

import pandas as pd
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

from meterhound.config.compose import compose, plain
from sweeps.dimensions import Scalar, points

HERE = Path(__file__).resolve().parent
PEERS = ("stock", "ray")
TRIALS, SEEDS, NOISE_SEEDS, OUR_LIMIT = 24, (0, 1, 2), 5, 120
# On every side, a trial that is not pruned runs all its epochs and is worth its best one.
COMMON = ["objective=auroc", "monitor=auroc", "patience=1000", "logger=none"]
# Sized so that the stock stack takes about five minutes.
JOBS = {
    "lstm_wnn": ("london", ["data.epoch_size=8192", "data.variation=0", "trainer.max_epochs=15"]),
    "lenet_dnn": ("district", ["data.split=customer", "model.first_stage_epochs=9", "trainer.max_epochs=27"]),
}


def overrides(data, model, seed):
    folder, sizes = JOBS[model]
    return [f"data.path={data / folder}", *sizes, *COMMON, f"seed={seed}"]


def flat_space(model):
    """Our space for the peers, which take a list as its length and its items."""

    def spec(notation):
        span = Scalar.parse(OverridesParser.create().parse_override(f"key={notation}")).distribution
        if "interval" not in notation:
            return ["choice", *points("", span)]
        return ["log" if span.log else "linear", span.low, span.high]

    space = {}
    declared = yaml.safe_load((files("conf") / "search" / f"{model}.yaml").read_text())
    for key, notation in declared["hydra"]["sweeper"]["params"].items():
        if isinstance(notation, str):
            space[key] = spec(notation)
        else:
            space[f"{key}.length"] = lengths = spec(notation["length"])
            space |= {f"{key}.{index}": spec(notation["each"]) for index in range(lengths[-1])}
    return space


def stock_config(space, seed):
    forms = {"choice": "choice({})", "linear": "interval({})", "log": "tag(log, interval({}))"}
    params = {
        key.replace(".", "__"): forms[kind].format(", ".join(map(str, rest))) for key, (kind, *rest) in space.items()
    }
    sweeper = {"direction": "maximize", "n_trials": TRIALS, "n_jobs": 1, "sampler": {"seed": seed}, "params": params}
    defaults = ["_self_", {"override hydra/sweeper": "optuna"}]
    return {"defaults": defaults, **dict.fromkeys(params), "hydra": {"sweeper": sweeper}}


def run_peer(peer, arguments, model, seed, folder):
    """Each trial's end, in seconds, its best value, and its settings."""
    space, log = flat_space(model), folder / "epochs.jsonl"
    config = plain(compose([f"model={model}", *overrides(arguments.data, model, seed)]))
    (folder / "job.json").write_text(json.dumps({"config": config, "space": space, "trials": TRIALS, "log": str(log)}))
    (folder / "stock.yaml").write_text(yaml.safe_dump(stock_config(space, seed)))
    log.write_text("")
    options = ["--multirun", "--config-dir", folder] if peer == "stock" else []
    path = os.pathsep.join(map(str, [HERE, HERE.parents[1]]))
    started = time.time()
    with (folder / "output.txt").open("w") as output:
        subprocess.run(
            [arguments.peers / "bin" / "python", HERE / f"peer_{peer}.py", *options],
            env=os.environ | {"PEER_JOB": str(folder / "job.json"), "PYTHONPATH": path},
            cwd=folder,
            stdout=output,
            stderr=output,
            check=True,
        )
    trials = pd.DataFrame(map(json.loads, log.read_text().splitlines())).groupby("trial")
    ends = trials.agg(seconds=("time", "max"), value=("value", "max"), values=("values", "first"))
    return ends.assign(seconds=ends["seconds"] - started).to_dict("records")


def seed_noise(arguments, model, values, folder):
    """The standard deviation, over training seeds, of one winning config's value."""
    code = "import sys, json, peer_trial; print(peer_trial.run_trial(json.loads(sys.argv[1])))"
    environment = os.environ | {"PEER_JOB": str(folder / "job.json"), "PYTHONPATH": str(HERE)}
    job = json.loads((arguments.out / f"{model}-stock-0" / "job.json").read_text())
    (folder / "job.json").write_text(json.dumps(job | {"log": str(folder / "epochs.jsonl")}))
    commands = [[sys.executable, "-c", code, json.dumps(values | {"seed": 100 + seed})] for seed in range(NOISE_SEEDS)]
    running = [
        subprocess.Popen(each, env=environment | {"OMP_NUM_THREADS": "1"}, stdout=subprocess.PIPE) for each in commands
    ]
    return statistics.stdev(float(process.communicate()[0]) for process in running)


def finished_trials(study):
    query = "SELECT datetime_complete, value FROM trials JOIN trial_values USING (trial_id) WHERE state = 'COMPLETE'"
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{study.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(query).fetchall()
    return []


def run_ours(arguments, model, seed, goal, folder):
    """Our default search, with no default config tried first, until it reaches `goal`."""
    sweep = folder / f"sweep-{time.time():.0f}"
    settings = ["hydra.sweeper.default_first=false", "hydra.sweeper.n_trials=1000", f"hydra.sweep.dir={sweep}"]
    command = [sys.executable, "-m", "meterhound", "train", "-m", f"search={model}", *settings]
    started = pd.Timestamp.now()
    with (folder / "output.txt").open("w") as output:
        search = subprocess.Popen([*command, *overrides(arguments.data, model, seed)], stdout=output, stderr=output)
        while search.poll() is None and (pd.Timestamp.now() - started).total_seconds() < OUR_LIMIT:
            time.sleep(1)
            if any(value >= goal for _, value in finished_trials(sweep / "study.db")):
                break
        search.send_signal(signal.SIGTERM)
        search.wait()
    found = finished_trials(sweep / "study.db")
    return [{"seconds": (pd.Timestamp(end) - started).total_seconds(), "value": value} for end, value in found]


def kept(folder, run, *given):
    if not (result := folder / "result.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        result.write_text(json.dumps(run(*given, folder)))
    return json.loads(result.read_text())


def best(trials):
    return max(trials, key=lambda trial: trial["value"])


def time_to(goal, trials):
    return min((trial["seconds"] for trial in trials if trial["value"] >= goal), default=float("inf"))


def race(arguments, model):
    """A seed's runs follow one another, so that a machine whose speed drifts favours no side."""

    def peer_trials(peer, seed):
        return kept(arguments.out / f"{model}-{peer}-{seed}", run_peer, peer, arguments, model, seed)

    winner = best(peer_trials("stock", 0))["values"]
    noise = kept(arguments.out / f"{model}-noise", seed_noise, arguments, model, winner)
    for seed in arguments.seeds:
        peers = {peer: peer_trials(peer, seed) for peer in arguments.against}
        goals = {peer: best(theirs)["value"] - noise for peer, theirs in peers.items()}
        ours = kept(arguments.out / f"{model}-ours-{seed}", run_ours, arguments, model, seed, max(goals.values()))
        for peer, theirs in peers.items():
            their_time, our_time = time_to(goals[peer], theirs), time_to(goals[peer], ours)
            yield {
                "model": model,
                "peer": peer,
                "seed": seed,
                "noise": noise,
                "goal": goals[peer],
                "peer, all trials (s)": max(trial["seconds"] for trial in theirs),
                "peer (s)": their_time,
                "ours (s)": our_time,
                "ratio": their_time / our_time,
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "peers", "out"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("--models", nargs="+", default=list(JOBS))
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--against", nargs="+", choices=PEERS, default=PEERS)
    given = parser.parse_args()
    table = pd.DataFrame(row for model in given.models for row in race(given, model))
    print(table.round(4).to_string(index=False), "\n\nMedians over the seeds:")
    print(table.drop(columns="seed").groupby(["model", "peer"]).median().round(4).to_string())
