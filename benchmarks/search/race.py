"""How soon our search reaches what a peer's reaches in 75 s, on mean curves, and whether that holds on the test split.

    python benchmarks/search/race.py DATA OUT
    .ci/cluster python benchmarks/search/race.py DATA OUT --against ray
    python -m venv STOCK && STOCK/bin/pip install . && STOCK/bin/pip install -r benchmarks/search/peers.txt
    python benchmarks/search/race.py DATA OUT --against stock --python STOCK/bin/python

DATA holds london/, district/, tou/ and sgcc_26_days/. What OUT already holds is not run again. Every clock starts
before the process does, and a trial counts from the moment that it ends.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import yaml
from jobs import JOBS, flat_space, overrides, smallest_model
from omegaconf import OmegaConf
from safetensors.torch import load_file

from datamodules.cache import DataCache
from meterhound.config.compose import compose, plain
from meterhound.evaluation.evaluator import Evaluator, with_scores
from meterhound.runs.trial_files import MEMBER_FILE
from meterhound.scoring.predict import predict
from meterhound.training.experiment import Experiment

HERE = Path(__file__).resolve().parent
PEER_SECONDS, OUR_SECONDS = 75, 37.5
MARGIN = 0.002  # about the noise between training seeds
SEEDS = (101, 102, 103, 104, 105)
CACHE = DataCache()


def run_for(seconds, command, folder, **environment):
    """Returns the time at which it started."""
    with (folder / "output.txt").open("w") as output:
        started, options = time.time(), {"cwd": folder, "env": os.environ | environment, "start_new_session": True}
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        time.sleep(seconds)
        if process.poll() is not None:
            sys.exit(f"The search ended early: see {output.name}")
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return started


def stock_config(space, seed):
    forms = {"choice": "choice({})", "linear": "interval({})", "log": "tag(log, interval({}))"}
    params = {
        key.replace(".", "__"): forms[kind].format(", ".join(map(str, rest))) for key, (kind, *rest) in space.items()
    }
    sweeper = {"direction": "maximize", "n_trials": 1000, "n_jobs": 1, "sampler": {"seed": seed}, "params": params}
    defaults = ["_self_", {"override hydra/sweeper": "optuna"}]
    return {"defaults": defaults, **dict.fromkeys(params), "hydra": {"sweeper": sweeper}}


def job_config(given, model, seed):
    return compose([f"model={model}", *overrides(given.data, model, seed)])


def run_peer(peer, given, model, seed, folder):
    space, log = flat_space(model), folder / "trials.jsonl"
    job = {"config": plain(job_config(given, model, seed)), "space": space, "smallest": smallest_model(model)}
    (folder / "job.json").write_text(json.dumps(job | {"folder": str(folder)}))
    (folder / "stock.yaml").write_text(yaml.safe_dump(stock_config(space, seed)))
    log.write_text("")
    options = ["--multirun", "--config-dir", folder] if peer == "stock" else []
    started = run_for(
        PEER_SECONDS,
        [given.python, HERE / f"peer_{peer}.py", *options],
        folder,
        PEER_JOB=str(folder / "job.json"),
        PYTHONPATH=os.pathsep.join(map(str, [HERE, HERE.parents[1]])),
        OMP_NUM_THREADS="2" if peer == "stock" else "1",
    )
    return [each | {"seconds": each["time"] - started} for each in map(json.loads, log.read_text().splitlines())]


def run_ours(given, model, seed, folder):
    """The ready search, but without the default config first, which was tuned."""
    sweep = folder / f"sweep-{time.time():.0f}"
    settings = ["hydra.sweeper.default_first=false", "hydra.sweeper.n_trials=1000", f"hydra.sweep.dir={sweep}"]
    command = [sys.executable, "-m", "meterhound", "train", "-m", f"search={model}", *settings]
    started = run_for(OUR_SECONDS, [*command, *overrides(given.data, model, seed)], folder)
    study = optuna.load_study(study_name="search", storage=f"sqlite:///{sweep / 'study.db'}")
    return [
        {
            "seconds": trial.datetime_complete.timestamp() - started,
            "value": trial.value,
            "values": json.loads((sweep / f"trial-{trial.number:04d}" / "values.json").read_text()),
            "weights": str(sweep / f"trial-{trial.number:04d}" / MEMBER_FILE),
        }
        for trial in study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    ]


def test_value(config, trial):
    for key, value in trial["values"].items():
        OmegaConf.update(config, key, value)
    experiment = Experiment(config, CACHE)
    model, samples = experiment.new_model(experiment.data), experiment.data.samples("test")
    model.restore(load_file(trial["weights"]))
    scored = with_scores(samples.rows, predict(model, samples.inputs), model)
    return Evaluator.fitted(experiment.settings, scored).headline(scored)[config.monitor]


def result(side, given, model, seed):
    """One search: its finished trials, and the test value of the best."""
    folder = given.out / f"{model}-{side}-{seed}"
    if not (file := folder / "result.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        trials = run_ours(given, model, seed, folder) if side == "ours" else run_peer(side, given, model, seed, folder)
        best = max(trials, key=lambda trial: trial["value"])
        file.write_text(json.dumps({"trials": trials, "test": test_value(job_config(given, model, seed), best)}))
    return json.loads(file.read_text())


def mean_curve(results):
    """The mean of the searches' best values so far, by seconds. It starts once each has finished a trial."""
    curves = [pd.DataFrame(each["trials"]).groupby("seconds")["value"].max().cummax() for each in results]
    return pd.concat(curves, axis=1).sort_index().ffill().dropna().mean(axis=1)


def time_to(goal, curve):
    return min(curve.index[curve >= goal], default=np.inf)


def compared(given, model, peer):
    theirs, ours = ([result(side, given, model, seed) for seed in given.seeds] for side in (peer, "ours"))
    their_curve, our_curve = mean_curve(theirs), mean_curve(ours)
    goal = their_curve.iloc[-1] - MARGIN
    return {
        "model": model,
        "peer": peer,
        "peer (s)": time_to(goal, their_curve),
        "ours (s)": time_to(goal, our_curve),
        "ratio": time_to(goal, their_curve) / time_to(goal, our_curve),
        f"peer at {OUR_SECONDS} s": their_curve.loc[:OUR_SECONDS].max(),
        f"peer at {PEER_SECONDS} s": their_curve.iloc[-1],
        f"ours at {OUR_SECONDS} s": our_curve.iloc[-1],
        "peer, test": np.mean([each["test"] for each in theirs]),
        "ours, test": np.mean([each["test"] for each in ours]),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "out"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("--models", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--against", nargs="+", choices=("optuna", "ray", "stock"), default=["optuna"])
    parser.add_argument("--python", default=sys.executable, help="for the peers")
    given = parser.parse_args()
    table = pd.DataFrame(compared(given, model, peer) for model in given.models for peer in given.against)
    print(table.round(4).to_string(index=False))
