"""A search's opening: short scouts find the promising region, and leads close in on its best, from the cheapest up."""

import math
from functools import partial
from typing import Any

import numpy as np
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from sweeps.dimensions import Size
from sweeps.roles import is_default, is_lead, is_scout
from sweeps.screening import design_value, promising
from sweeps.settings import Settings
from sweeps.space import Space
from sweeps.study import Study
from sweeps.surface import Result

FEWEST_SCOUTS = 4  # fewer tell nothing
LONGER_ITEMS = 0.3  # the size of the items in the longer lists
HEARD_FROM = 0.75  # the share of the scouts that a lead needs; until then, a free worker scouts too


def lead_sizes(scouts: int) -> list[Size]:
    """Larger lists cost more, so the leads that have most to learn are small.

    The last few are longer, since a sampler that has seen only short lists would hardly ever draw a long one.
    """
    longer = scouts // 4
    growing = [Size(items=((lead + 0.5) / scouts) ** 2) for lead in range(scouts)]
    return growing + [Size((lead + 1) / (longer + 1), LONGER_ITEMS) for lead in range(longer)]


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
            return self.space.point(row, Size(), {}), {"scout": True}

        leads = [trial.params for trial in trials if is_lead(trial)]
        if len(leads) < len(sizes := lead_sizes(self.scouts)):
            rng = np.random.default_rng([self.seed, len(leads)])
            # A resumed study may hold thousands of the sampler's trials, and the surface grows with their square.
            own = [trial for trial in trials if is_default(trial) or is_scout(trial) or is_lead(trial)]
            for values in promising(own, [self._result(trial) for trial in own], rng):
                point = self.space.point(row, sizes[len(leads)], values)
                if point not in leads:
                    return point, {"lead": True}
        self.over = True
        return None

    def _result(self, trial: FrozenTrial) -> Result:
        full, sign = not is_scout(trial), 1 if self.study.direction == StudyDirection.MAXIMIZE else -1
        if not trial.state.is_finished():
            return Result(full, None)
        if full:
            value = trial.value if trial.state == TrialState.COMPLETE else None
        else:
            value = next(iter(trial.intermediate_values.values()), trial.value)
        # A trial that failed, as too high a learning rate makes it, is the worst.
        return Result(full, -math.inf if value is None or math.isnan(value) else sign * value)
