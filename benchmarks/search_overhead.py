"""What a search spends between trials, and whether its memory grows.

    python benchmarks/search_overhead.py [--trials 200] [OVERRIDE...]

Runs the real search, with its study and offline W&B, on simulated data and with very short trials. The gap is
timed in the worker, from the end of one trial (pruned, or its metrics written) to the first training batch of its
next. It covers the tracker, the study, the sampler, the config, the new model and its first training samples.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

SHORT_TRIALS = [
    "trainer.max_epochs=2",
    "data.epoch_size=256",
    "hydra.sweeper.confirm_seeds=1",
    "hydra.sweeper.ensemble=false",
]


def drive(request: Any) -> None:
    from meterhound.search.start import start_search

    start_search(request, experiment=Path(__file__).stem)


def describe_exam(cfg: Any, cache: Any) -> dict[str, Any]:
    from meterhound.training import trials as experiment

    return experiment.describe_exam(cfg, cache)


def run_experiment(cfg: Any, folder: Path, cache: Any) -> dict[str, float]:
    from meterhound.training import trials as experiment

    return experiment.run_experiment(cfg, folder, cache=cache)


def run_trial(cfg: Any, folder: Path, on_epoch: Any, *arguments: Any) -> dict[str, float]:
    """The real one, timed."""
    from torch.nn.modules.module import register_module_forward_pre_hook

    from meterhound.training import trials as experiment

    record: dict[str, float] = {"pid": os.getpid()}

    def first_batch(module: Any, inputs: Any) -> None:
        if module.training:
            record["first_batch"] = time.time()
            hook.remove()

    def epoch_end(epoch: int, metrics: dict[str, float]) -> None:
        search = psutil.Process(os.getppid())
        record["megabytes"] = sum(each.memory_info().rss for each in (search, *search.children(recursive=True))) / 1e6
        record["last_epoch"] = time.time()
        on_epoch(epoch, metrics)

    hook = register_module_forward_pre_hook(first_batch)
    try:
        return experiment.run_trial(cfg, folder, epoch_end, *arguments)
    finally:
        results = folder / "metrics.json"
        record["end"] = results.stat().st_mtime if results.exists() else record["last_epoch"]
        (folder / "timing.json").write_text(json.dumps(record))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("overrides", nargs="*", default=["search=lstm_wnn"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        search = [*SHORT_TRIALS, f"hydra.sweeper.n_trials={options.trials}", *options.overrides]
        own = [f"hydra.sweeper.driver={Path(__file__).stem}.drive", f"hydra.sweep.dir={folder}"]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)}
        started = time.time()
        command = [sys.executable, "-m", "meterhound", "train", "-m", *search, *own]
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        records = [json.loads(path.read_text()) for path in sorted(Path(folder).glob("trial-*/timing.json"))]

    gaps, last = [], {}
    for record in records:
        if record["pid"] in last:
            gaps.append(record["first_batch"] - last[record["pid"]])
        last[record["pid"]] = record["end"]
    print(f"Simulated data, {len(records)} trials, {len(last)} workers")
    print(f"First batch after {min(record['first_batch'] for record in records) - started:.1f} s")
    slow = statistics.quantiles(gaps, n=10)[-1]
    print(f"Between trials: median {statistics.median(gaps):.3f} s, 90th percentile {slow:.3f} s")
    fifth = len(records) // 5
    memory = [statistics.median(each["megabytes"] for each in records[i * fifth : (i + 1) * fifth]) for i in range(5)]
    print("Resident memory of all processes, by fifth of the search:", ", ".join(f"{size:.0f} MB" for size in memory))


if __name__ == "__main__":
    main()
