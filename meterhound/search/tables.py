"""A study as tables, for the report and for the tracker."""

import warnings

import pandas as pd
from optuna import Study
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
from optuna.trial import FrozenTrial, TrialState

from meterhound.search.plan import Plan
from meterhound.search.winner import Winner
from sweeps.ledger import is_default
from sweeps.request import as_override

FEWEST_FOR_IMPORTANCES = 4


def label(trial: FrozenTrial) -> str:
    return f"{trial.number} (default)" if is_default(trial) else str(trial.number)


def settings_text(trial: FrozenTrial) -> str:
    values = trial.user_attrs.get("values", {})
    short = {key: float(f"{value:.3g}") if isinstance(value, float) else value for key, value in values.items()}
    return " ".join(as_override(*item) for item in short.items())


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
                "epochs": len(trial.intermediate_values),
                "seconds": trial.duration.total_seconds() if trial.duration else float("nan"),
                "settings": settings_text(trial),
            }
        )
    table = pd.DataFrame(rows)
    return table if table["epochs"].any() else table.drop(columns="epochs")


def confirmation_table(winner: Winner) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "trial": label(each.trial),
            **{f"seed {seed}": score for seed, score in each.scores.items()},
            "mean": each.mean,
            "winner": "yes" if each.trial is winner.trial else "",
        }
        for each in winner.candidates
    )


def importances(study: Study) -> dict[str, float]:
    """Each parameter's share in what sets the best trials apart, by PED-ANOVA. Empty with too few trials."""
    complete = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    if len(complete) < FEWEST_FOR_IMPORTANCES or len({trial.values[0] for trial in complete}) < 2:
        return {}
    # The evaluator warns of parameters that few trials have; the report says that these figures are rough.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return get_param_importances(study, evaluator=PedAnovaImportanceEvaluator(target_quantile=0.25))
