"""A search's opening: short scouts find the promising region, and leads try it in full, from the cheapest up."""

import math
from functools import partial
from typing import Any

import numpy as np
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, Trial

from sweeps.screening import ascent, design_value
from sweeps.settings import Settings
from sweeps.space import Space
from sweeps.study import Study

FEWEST_SCOUTS = 4  # fewer tell nothing
HEARD_FROM = 0.75  # the share of the scouts that a lead needs; until then, a free worker scouts too


def is_scout(trial: Trial | FrozenTrial) -> bool:
    return bool(trial.user_attrs.get("scout"))


class Scouting:
    def __init__(self, study: Study, space: Space, settings: Settings) -> None:
        self.study, self.space = study, space
        self.scouts = settings.scouts if settings.n_trials is None else min(settings.scouts, settings.n_trials // 3)
        self.over = self.scouts < FEWEST_SCOUTS or len(study.directions) > 1
        self.seed = (settings.sampler or {}).get("seed") or 0

    def next(self) -> tuple[dict[str, Any], dict[str, Any]] | None:
        """The fixed parameters and the attributes of the next scout or lead, if one is due."""
        if self.over:
            return None
        trials = [each for each in self.study.get_trials(deepcopy=False) if not each.user_attrs.get("retry")]
        scouts = [trial for trial in trials if is_scout(trial)]
        back = [trial for trial in scouts if trial.state.is_finished()]
        row = partial(design_value, row=len(scouts), rows=self.scouts, seed=self.seed)
        if len(scouts) < self.scouts or len(back) < HEARD_FROM * self.scouts:
            return self.space.point(row, size=0), {"scout": True}

        lead, leads = sum(bool(trial.user_attrs.get("lead")) for trial in trials), self.scouts // 2
        if lead >= leads:
            self.over = True
            return None
        best = ascent(back, [self._score(trial) for trial in back], np.random.default_rng([self.seed, lead]))
        pick = lambda name, distribution: best.get(name, row(name, distribution))  # noqa: E731
        return self.space.point(pick, size=(lead + 0.5) / leads), {"lead": True}

    def _score(self, scout: FrozenTrial) -> float:
        """Higher is better. A scout that failed, as too high a learning rate makes it, is the worst."""
        value = next(iter(scout.intermediate_values.values()), scout.value)
        sign = 1 if self.study.direction == StudyDirection.MAXIMIZE else -1
        return -math.inf if value is None or math.isnan(value) else sign * value
