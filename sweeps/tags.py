"""The user attributes that say why a trial was run, where the user's sampler did not draw it."""

from optuna.trial import FrozenTrial, Trial

DEFAULT, SCOUT, FULL = "default", "scout", "full"
SCOUT_SCORE = "scout_score"  # by which scouts are ranked, higher first, where that is not their curve's metric
PRESET = "preset"  # holds the values that the trial sets


def is_default(trial: Trial | FrozenTrial) -> bool:
    return DEFAULT in tags(trial)


def is_scout(trial: Trial | FrozenTrial) -> bool:
    return SCOUT in tags(trial)


def is_given(trial: Trial | FrozenTrial) -> bool:
    """Whether it runs a config as it stands, which may lie outside the space."""
    return not tags(trial).isdisjoint((DEFAULT, PRESET))


def tags(trial: Trial | FrozenTrial) -> set[str]:
    return {tag for tag in (DEFAULT, PRESET, SCOUT, FULL) if trial.user_attrs.get(tag)}
