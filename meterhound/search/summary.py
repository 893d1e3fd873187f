"""The W&B run that sums up a search."""

import pandas as pd
from optuna import Study
from optuna.trial import TrialState

from meterhound.search import tables
from meterhound.search.plan import Plan
from meterhound.search.winner import Winner
from meterhound.tracking.config import without_paths
from meterhound.tracking.wandb_runs import log_tables, surviving, wandb_run


def log_summary(study: Study, plan: Plan, winner: Winner) -> None:
    trials = study.get_trials(deepcopy=False)
    curves = [(trial.number, *point) for trial in trials for point in sorted(trial.intermediate_values.items())]
    frames = {
        "trials": tables.trials_table(trials, plan),
        "confirmation": tables.confirmation_table(winner),
        "importances": pd.DataFrame(tables.importances(study).items(), columns=["parameter", "importance"]),
        "learning_curves": pd.DataFrame(curves, columns=["trial", "epoch", "value"]),
    }
    # Both hold metrics over all customers, and nothing about any one.
    for name in ("curves", "tiers"):
        if (path := plan.folder / "best" / f"{name}.csv").exists():
            frames[name] = pd.read_csv(path)
    config = {
        "objectives": plan.objectives,
        "simulated": plan.exam["simulated"],
        "winner": winner.trial.user_attrs["values"],
    }
    with wandb_run(plan.logger("summary", "summary"), plan.folder, config) as run, surviving("Its summary is partial."):
        if run is None:
            return
        run.define_metric("search/*", step_metric="search/trial")
        best = -float("inf")
        for trial in trials:
            if trial.state == TrialState.COMPLETE:
                best = max(best, plan.sign * trial.values[0])
                run.log(
                    {
                        "search/trial": trial.number,
                        "search/score": trial.values[0],
                        "search/best_so_far": plan.sign * best,
                    }
                )
        log_tables(run, {name: frame.map(without_paths) for name, frame in frames.items() if len(frame)})
        run.summary.update(
            {"winner/trial": winner.trial.number} | {f"winner/{k}": v for k, v in winner.metrics.items()}
        )
