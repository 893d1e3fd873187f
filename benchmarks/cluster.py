"""A search through Ray against a local one, and how many workers one study can feed.

    .ci/cluster python -m benchmarks.cluster compare|feed [OVERRIDE...]

compare: the same random trials on simulated data, unpruned, on two local workers with SQLite and on two one-core
Ray nodes with PostgreSQL. Timed from the first trial's start to the last one's end, so start-up is left out.

feed: trials that only sleep, on ever more Ray workers, with the default sampler, a pruner and PostgreSQL.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from optuna.trial import FrozenTrial

from tests.cluster.servers import DATABASE, two_nodes
from tests.search.harness import TOY, Sweep, eventually

TRAIN = Path(__file__).resolve().parents[1] / "train.py"
EPOCHS, SECONDS_PER_EPOCH, TRIALS_PER_WORKER = 10, 0.5, 5


def search(program: Path, arguments: list[str], ray_address: str | None, gather: int = 0) -> list[FrozenTrial]:
    """With `gather`, the sleeping trials wait until that many workers have begun one."""
    with tempfile.TemporaryDirectory() as home:
        sweep = Sweep(Path(home), program)
        if ray_address:
            sweep.name, sweep.storage = Path(home).name, str(DATABASE).replace("postgresql", "postgresql+psycopg", 1)
            remote = {"ray_address": ray_address, "storage": DATABASE, "study_name": sweep.name}
            arguments = [*arguments, *(f"hydra.sweeper.{key}={value}" for key, value in remote.items())]
        sweep.set_faults({"*": "wait"})
        process = sweep.start(*arguments, "hydra.sweeper.confirm_seeds=1")
        eventually(lambda: len(sweep.calls()) >= gather or process.poll() is not None, seconds=600)
        sweep.set_faults({})
        sweep.finish(process, seconds=None)
        return sweep.study().trials


def spans(trials: list[FrozenTrial]) -> list[tuple[float, float]]:
    return [(t.datetime_start.timestamp(), t.datetime_complete.timestamp()) for t in trials]  # type: ignore[union-attr]


def compare(overrides: list[str], repeats: int) -> None:
    arguments = ["search=lstm_wnn", "trainer.max_epochs=3", "hydra.sweeper.n_trials=12", "hydra.sweeper.n_jobs=2"]
    arguments += [
        "hydra.sweeper.cpus_per_trial=1",
        "hydra/sweeper/sampler=random",
        "hydra/sweeper/pruner=none",
        "hydra.sweeper.scouts=0",
        *overrides,
    ]

    def seconds(ray_address: str | None) -> float:
        starts, ends = zip(*spans(search(TRAIN, arguments, ray_address)), strict=True)
        return max(ends) - min(starts)

    ratios = []
    for _ in range(repeats):
        local = seconds(None)  # with Ray stopped, since even an idle cluster takes some of the cores
        with two_nodes() as cluster:
            remote = seconds(cluster.address)
        ratios.append(remote / local)
        print(f"Local {local:.1f} s, Ray {remote:.1f} s", flush=True)
    print(f"Simulated data. Ray takes {statistics.median(ratios):.2f} times as long, as a median of {repeats}.")


def feed(overrides: list[str], counts: list[int]) -> None:
    print(f"Each trial sleeps for {EPOCHS} epochs of {SECONDS_PER_EPOCH} s.\nWorkers  Reports/s  Share of the ideal")
    for workers in counts:
        arguments = ["search=bowl", f"epochs={EPOCHS}", f"seconds_per_epoch={SECONDS_PER_EPOCH}"]
        arguments += [f"hydra.sweeper.n_jobs={workers}", f"hydra.sweeper.n_trials={TRIALS_PER_WORKER * workers}"]
        # The pruner does all its work but stops next to nothing, so that the ideal is known.
        arguments += ["hydra/sweeper/pruner=percentile", "hydra.sweeper.pruner.percentile=100", *overrides]
        with two_nodes(cpus=workers // 2) as cluster:
            trials = search(TOY / "train.py", arguments, cluster.address, gather=workers)
        # From the end of the first round, which includes start-up, until the last trial is handed out.
        opens, closes = max(end for _, end in spans(trials)[:workers]), spans(trials)[-1][0]
        reports = sum(
            len(trial.intermediate_values) * max(min(end, closes) - max(start, opens), 0) / (end - start)
            for trial, (start, end) in zip(trials, spans(trials), strict=True)
        )
        rate = reports / (closes - opens)
        print(f"{workers:7}  {rate:9.1f}  {rate * SECONDS_PER_EPOCH / workers:18.0%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["compare", "feed"])
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--workers", type=int, nargs="+", default=[4, 8, 16, 32, 64])
    options = parser.parse_intermixed_args()
    if options.part == "compare":
        compare(options.overrides, options.repeats)
    else:
        feed(options.overrides, options.workers)


if __name__ == "__main__":
    main()
