"""Choose a pruner without training: replay the stock stack's full learning curves, in shuffled order, on two workers.

    python benchmarks/search/replay.py OUT    # the folder that race.py filled

Prints the median seconds, over the orders, until a finished trial is among the best tenth of all the curves.
"""

import heapq
import json
import random
import statistics
import sys
from collections import defaultdict
from pathlib import Path

import optuna
from optuna import pruners

ORDERS = 100
PRUNERS = {
    "none": pruners.NopPruner,
    "median": lambda: pruners.MedianPruner(n_startup_trials=1),
    "median, after 3 trials and 2 epochs": lambda: pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=2),
    "worst quarter, after 3 trials": lambda: pruners.PercentilePruner(75, n_startup_trials=3),
    "median, after 3 trials": lambda: pruners.MedianPruner(n_startup_trials=3),
    "halving by 3": lambda: pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3),
    "hyperband": lambda: pruners.HyperbandPruner(min_resource=1, max_resource=24),
}


def read_curves(out, model):
    """Each trial's (seconds since it began, epoch, value)."""
    curves = defaultdict(list)
    for log in out.glob(f"{model}-stock-*/epochs.jsonl"):
        for line in map(json.loads, log.read_text().splitlines()):
            curves[line["trial"]].append((line["time"] - line["trial"], line["epoch"], line["value"]))
    return list(curves.values())


def best(curve):
    return max(value for *_, value in curve)


def time_to_goal(curves, goal, pruner, rng):
    study = optuna.create_study(study_name="search", direction="maximize", pruner=pruner)
    running = []

    def begin(now):
        curve = rng.choice(curves)
        trial = study.ask()
        heapq.heappush(running, (now + curve[0][0], trial.number, 0, now, trial, curve))

    begin(0), begin(0)
    while running[0][0] < 600:
        now, number, place, began, trial, curve = heapq.heappop(running)
        trial.report(curve[place][2], curve[place][1])
        if trial.should_prune():
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        elif place + 1 < len(curve):
            heapq.heappush(running, (began + curve[place + 1][0], number, place + 1, began, trial, curve))
            continue
        elif best(curve) >= goal:
            return now
        else:
            study.tell(trial, best(curve))
        begin(now)
    return 600


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for model in ("lstm_wnn", "lenet_dnn"):
        if curves := read_curves(Path(sys.argv[1]), model):
            goal = statistics.quantiles(map(best, curves), n=10)[-1]
            for name, pruner in PRUNERS.items():
                times = [time_to_goal(curves, goal, pruner(), random.Random(order)) for order in range(ORDERS)]
                print(
                    f"{model:<10} {name:<38} median {statistics.median(times):4.0f}  mean {statistics.mean(times):4.0f}"
                )
