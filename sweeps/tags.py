"""The user attributes that say why a trial was run, where the user's sampler did not draw it."""

from optuna.trial import FrozenTrial, Trial

DEFAULT, SCOUT, FULL = "default", "scout", "full"


def is_default(trial: Trial | FrozenTrial) -> bool:
    return DEFAULT in tags(trial)


def is_scout(trial: Trial | FrozenTrial) -> bool:
    return SCOUT in tags(trial)


def tags(trial: Trial | FrozenTrial) -> set[str]:
    return {tag for tag in (DEFAULT, SCOUT, FULL) if trial.user_attrs.get(tag)}
