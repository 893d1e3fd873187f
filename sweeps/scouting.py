"""A search's opening. A pruner lets its first trials run to the end, so they are chosen by a short look."""

import math
from typing import Any

from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, Trial, TrialState

from sweeps.settings import Settings
from sweeps.space import Space
from sweeps.study import Study

PROMOTED_SHARE = 0.25


def is_scout(trial: Trial | FrozenTrial) -> bool:
    return bool(trial.user_attrs.get("scout"))


class Scouting:
    def __init__(self, study: Study, space: Space, settings: Settings) -> None:
        self.study, self.space = study, space
        room = settings.scouts if settings.n_trials is None else settings.n_trials // 3
        self.scouts = min(settings.scouts, room) if len(study.directions) == 1 else 0

    def next(self) -> tuple[dict[str, Any], dict[str, Any]] | None:
        """The fixed parameters and the attributes of the next scout or promoted scout, if one is due."""
        if not self.scouts:
            return None
        trials = self.study.get_trials(deepcopy=False)
        scouts = [trial for trial in trials if is_scout(trial)]
        if len(scouts) < self.scouts:
            return ({} if len(scouts) % 2 else self.space.shortest_lists()), {"scout": True}

        promoted = {trial.user_attrs["promotes"] for trial in trials if "promotes" in trial.user_attrs}
        if len(promoted) >= math.ceil(PROMOTED_SHARE * self.scouts):
            self.scouts = 0
            return None
        waiting = [trial for trial in scouts if trial.state == TrialState.PRUNED and trial.number not in promoted]
        if not waiting:
            return None
        pick = max if self.study.direction == StudyDirection.MAXIMIZE else min
        best = pick(waiting, key=lambda trial: next(iter(trial.intermediate_values.values())))
        return best.params, {"promotes": best.number}
