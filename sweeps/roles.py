"""Why a trial was run, where the sampler did not draw it."""

from optuna.trial import FrozenTrial, Trial


def is_default(trial: Trial | FrozenTrial) -> bool:
    return bool(trial.user_attrs.get("default"))


def is_scout(trial: Trial | FrozenTrial) -> bool:
    return bool(trial.user_attrs.get("scout"))


def is_lead(trial: Trial | FrozenTrial) -> bool:
    return bool(trial.user_attrs.get("lead"))
