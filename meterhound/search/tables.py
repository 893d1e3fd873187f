"""A study as tables, for the report and for the tracker."""

import warnings

import pandas as pd
from optuna import Study, create_study
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
from optuna.trial import FrozenTrial, TrialState

from meterhound.search.plan import Plan
from meterhound.search.winner import Winner
from sweeps.overrides import ABSENT
from sweeps.tags import DEFAULT, PRESET, SCOUT, is_given, is_scout, tags

FEWEST_FOR_IMPORTANCES = 4


def label(trial: FrozenTrial) -> str:
    """It names the trial's model too, if the search chooses among models."""
    values = trial.user_attrs.get("values", {})
    words = [values["model"]] if "model" in values else []
    words += [tag for tag in (DEFAULT, PRESET, SCOUT) if tag in tags(trial)]
    return f"{trial.number} ({', '.join(words)})" if words else str(trial.number)


def settings_table(trials: list[FrozenTrial], plan: Plan) -> pd.DataFrame:
    """A column per searched setting, of numbers or else of text."""
    drawn = [trial.user_attrs.get("values", {}) for trial in trials]
    columns = {}
    for key in sorted({key for values in drawn for key in values}):
        cells = [
            plan.request.default(key, values) if is_given(trial) and key not in values else values.get(key, ABSENT)
            for trial, values in zip(trials, drawn, strict=True)
        ]
        kind = float if all(cell is ABSENT or isinstance(cell, float) for cell in cells) else str
        columns[key] = [None if cell is ABSENT else kind(cell) for cell in cells]
    return pd.DataFrame(columns)


def trials_table(trials: list[FrozenTrial], plan: Plan) -> pd.DataFrame:
    """A row per trial. A pruned trial has no score: its last one came from a model half trained."""
    rows = []
    for trial in trials:
        scores = trial.values if trial.state == TrialState.COMPLETE else [float("nan")] * len(plan.objectives)
        rows.append(
            {
                "trial": label(trial),
                "state": "failed" if trial.state == TrialState.FAIL else trial.state.name.lower(),
                **dict(zip(plan.objectives, scores, strict=True)),
                "epochs": max(trial.intermediate_values, default=-1) + 1,
                "seconds": trial.duration.total_seconds() if trial.duration else float("nan"),
            }
        )
    table = pd.DataFrame(rows).join(settings_table(trials, plan))
    return table if table["epochs"].max() > 1 else table.drop(columns="epochs")


def confirmation_table(winner: Winner) -> pd.DataFrame:
    seeds = sorted({run.seed for each in winner.candidates for run in each.runs})
    return pd.DataFrame(
        {
            "trial": label(each.trial),
            **{f"seed {seed}": None for seed in seeds},
            **{f"seed {run.seed}": run.score for run in each.runs},
            "mean": each.mean,
            "best single": "yes" if each.trial is winner.trial else "",
            **({"share": winner.shares.get(each)} if winner.shares else {}),
        }
        for each in winner.candidates
    )


def importances(study: Study) -> dict[str, float]:
    """Each parameter's share in what sets the best trials apart, by PED-ANOVA. Empty with too few trials."""
    # A scout is always small, and is there to cover the space, so it says little about the best trials.
    complete = [trial for trial in study.get_trials(states=[TrialState.COMPLETE]) if not is_scout(trial)]
    if len(complete) < FEWEST_FOR_IMPORTANCES or len({trial.values[0] for trial in complete}) < 2:
        return {}
    study = create_study(directions=study.directions)
    study.add_trials(complete)
    # The evaluator warns of parameters that few trials have; the report says that importances are rough.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        shares = get_param_importances(study, evaluator=PedAnovaImportanceEvaluator(target_quantile=0.25))
    return {name: share for name, share in shares.items() if share}
