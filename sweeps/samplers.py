"""Two of Optuna's samplers, told of the trials that did not complete.

Optuna's GP learns nothing from a trial that is pruned or fails, nor its TPE from one that fails, so they go back to
such a point again and again. These draw in a copy of the study, in which that trial is the worst so far.
"""

import copy
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.search_space import intersection_search_space
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from sweeps.tags import is_given, is_scout

Spans = dict[str, BaseDistribution]


def has_failed(trial: FrozenTrial) -> bool:
    """For good. One that will be retried says nothing of its parameters."""
    return trial.state == TrialState.FAIL and not trial.user_attrs.get("retry")


def recast(trial: FrozenTrial, state: TrialState, values: list[float] | None = None) -> FrozenTrial:
    trial = copy.copy(trial)
    trial.state, trial.values, trial.intermediate_values = state, values, {}
    return trial


def study_of(trials: list[FrozenTrial], directions: list[StudyDirection]) -> tuple[optuna.Study, FrozenTrial]:
    """A study in memory, and a new trial in it."""
    study = optuna.create_study(directions=directions)
    study.add_trials(trial for trial in trials if trial.state != TrialState.WAITING)
    study.ask()
    return study, study.get_trials(deepcopy=False)[-1]


class TPESampler(optuna.samplers.TPESampler):
    copied: tuple[optuna.Study, FrozenTrial] | None = None

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> Spans:
        """Called once a trial, before its first draw. TPE ranks last a pruned trial that never reported."""
        others = [each for each in study.get_trials(deepcopy=False) if each.number != trial.number]
        shown = [recast(each, TrialState.PRUNED) if has_failed(each) else each for each in others]
        self.copied = study_of(shown, study.directions) if any(map(has_failed, others)) else None
        return super().infer_relative_search_space(study, trial)

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial, search_space: Spans) -> dict[str, Any]:
        return super().sample_relative(*(self.copied or (study, trial)), search_space)

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        return super().sample_independent(*(self.copied or (study, trial)), param_name, param_distribution)


class GPSampler(optuna.samplers.GPSampler):
    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> Spans:
        # The default lacks the parameters that it lies outside of, which would leave those to chance for good.
        shared = intersection_search_space([each for each in study.get_trials(deepcopy=False) if not is_given(each)])
        return {name: span for name, span in shared.items() if not span.single()}

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial, search_space: Spans) -> dict[str, Any]:
        if not search_space:
            return {}
        trials = [each for each in study.get_trials(deepcopy=False) if search_space.keys() <= each.params.keys()]
        scores = zip(*(each.values for each in trials if each.state == TrialState.COMPLETE), strict=True)
        worst = [
            min(column) if direction == StudyDirection.MAXIMIZE else max(column)
            for column, direction in zip(scores, study.directions, strict=True)
        ]
        for index, each in enumerate(trials):
            # A scout is stopped whatever its merit.
            if has_failed(each) or (each.state == TrialState.PRUNED and not is_scout(each)):
                trials[index] = recast(each, TrialState.COMPLETE, worst)
        return super().sample_relative(*study_of(trials, study.directions), search_space)
