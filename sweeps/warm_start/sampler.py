"""Draws the scouts, then the full trials, and then hands over to the user's sampler."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from sweeps.space import Space
from sweeps.study import Study
from sweeps.tags import FULL, SCOUT, SCOUT_SCORE, is_scout, tags
from sweeps.warm_start.design import design_value, promising
from sweeps.warm_start.surrogate import Result

FEWEST_SCOUTS = 4  # fewer tell nothing
MOST_SCOUTS = 16  # unless more are asked for
# Where in their range the first full trials' list items lie. Much of a trial's cost is fixed, so less saves little.
FIRST_SIZE = 0.35
FINISHED_SHARE = 0.75  # of the scouts, before a full trial starts; until then, a free worker scouts too


def scout_count(space: Space) -> int:
    settings = space.request.settings
    wanted = min(len(space.entries) + 2, MOST_SCOUTS) if settings.scouts is None else settings.scouts
    return min(wanted, settings.n_trials // 3) if settings.n_trials else wanted


def result_of(trial: FrozenTrial, direction: StudyDirection, timed: bool) -> Result:
    full, sign = not is_scout(trial), 1 if direction == StudyDirection.MAXIMIZE else -1
    if not trial.state.is_finished():
        return Result(full, None)
    if full:
        value = trial.value if trial.state == TrialState.COMPLETE else None
    elif SCOUT_SCORE in trial.user_attrs:
        value, sign = trial.user_attrs[SCOUT_SCORE], 1
    else:
        value = next(iter(trial.intermediate_values.values()), trial.value)
    # A trial that failed, as too high a learning rate makes it, is the worst.
    if value is None or math.isnan(value):
        return Result(full, -math.inf)
    return Result(full, sign * value, trial.duration.total_seconds() if timed and trial.duration else None)


class WarmStartSampler(BaseSampler):
    """It tags the trials that it draws, and reads its progress from those tags, so it resumes where it stopped.

    If `timed`, it prefers points that cost less.
    """

    def __init__(self, sampler: BaseSampler, space: Space, seed: int, timed: bool) -> None:
        self.sampler, self.space, self.seed, self.timed = sampler, space, seed, timed
        self.scouts = scout_count(space)
        self.over = self.scouts < FEWEST_SCOUTS
        self.points: dict[int, dict[str, Any]] = {}  # by trial number

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """Optuna asks this once a trial, before its first draw, and never of one whose parameters were enqueued."""
        if not self.over and (due := self._next(study)):
            tag, self.points[trial.number] = due
            cast(Study, study).annotate(trial, {tag: True})
            return {}
        self.over = True
        return self.sampler.infer_relative_search_space(study, trial)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {} if trial.number in self.points else self.sampler.sample_relative(study, trial, search_space)

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        if trial.number in self.points:
            return self.points[trial.number][param_name]
        return self.sampler.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: optuna.Study, trial: FrozenTrial) -> None:
        self.sampler.before_trial(study, trial)

    def after_trial(
        self, study: optuna.Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self.sampler.after_trial(study, trial, state, values)

    def _next(self, study: optuna.Study) -> tuple[str, dict[str, Any]] | None:
        """The tag and the parameters of the next scout or full trial, if one is due."""
        # A resumed study may hold thousands of untagged trials, and the surrogate grows with their square.
        trials = [each for each in study.get_trials(deepcopy=False) if tags(each) and not each.user_attrs.get("retry")]
        scouts = [trial for trial in trials if is_scout(trial)]
        finished = sum(trial.state.is_finished() for trial in scouts)
        row = partial(design_value, row=len(scouts), rows=self.scouts, seed=self.seed)
        if len(scouts) < self.scouts or finished < FINISHED_SHARE * self.scouts:
            return SCOUT, self.space.point(row, 0, {})

        full = [trial.params for trial in trials if FULL in tags(trial)]
        if len(full) < self.scouts:
            size = FIRST_SIZE + (1 - FIRST_SIZE) * (len(full) / self.scouts) ** 2
            rng = np.random.default_rng([self.seed, len(full)])
            results = [result_of(trial, study.direction, self.timed) for trial in trials]
            for values in promising(trials, results, rng):
                if (point := self.space.point(row, size, values)) not in full:
                    return FULL, point
        return None
