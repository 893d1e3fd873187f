"""Which trial comes next, and what became of each. It is all in the study, so a search can always resume."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import FrozenTrial, Trial, TrialState

from sweeps.roles import is_default
from sweeps.scouting import Scouting
from sweeps.settings import Settings
from sweeps.space import Space
from sweeps.study import Study

COUNTED = (TrialState.COMPLETE, TrialState.PRUNED)
INTERRUPTED = "interrupted"


class Ledger:
    def __init__(self, study: Study, space: Space, settings: Settings) -> None:
        self.study, self.space, self.settings = study, space, settings
        self.abandon_running()
        trials = study.get_trials(deepcopy=False)
        repeated = {trial.user_attrs.get("repeats") for trial in trials}
        # What to try before asking the sampler: parameters, and the attributes of the trial that gets them.
        self.queue: list[tuple[dict[str, Any], dict[str, Any]]] = []
        for trial in trials:
            if trial.state == TrialState.FAIL and trial.user_attrs.get("retry") and trial.number not in repeated:
                self._queue_again(trial)
        if settings.default_first and not any(map(is_default, trials)):
            self.queue.append(({name: value for name, (_, value) in space.default().items()}, {"default": True}))
        self.grid: Iterator[dict[str, Any]] | None = None
        if not settings.sampler:
            taken = [trial.system_attrs.get("fixed_params") for trial in trials] + [each for each, _ in self.queue]
            self.grid = (point for point in space.grid({}) if point not in taken)
        self.scouting = Scouting(study, space, settings)
        self.waiting = sum(trial.state == TrialState.WAITING for trial in trials)

    def _queue_again(self, trial: FrozenTrial) -> None:
        marks = {"default": is_default(trial), "repeats": trial.number, "deaths": trial.user_attrs.get("deaths", 0)}
        marks |= {role: True for role in ("scout", "lead") if trial.user_attrs.get(role)}
        self.queue.append((trial.system_attrs.get("fixed_params", {}) | trial.params, marks))

    def abandon_running(self) -> None:
        """Fail the trials that no worker is running any more, marked to be run again."""
        for frozen in self.study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            storage = self.study._storage
            storage.set_trial_user_attr(frozen._trial_id, "error", INTERRUPTED)
            storage.set_trial_user_attr(frozen._trial_id, "retry", True)
            storage.set_trial_state_values(frozen._trial_id, TrialState.FAIL)

    def next(self) -> tuple[Trial, dict[str, Any]] | None:
        """A new trial and the config values that it sets, or None when the space is used up."""
        if self.waiting:
            self.waiting -= 1
        elif self.queue:
            self.study.enqueue_trial(*self.queue.pop(0))
        elif self.grid:
            if (point := next(self.grid, None)) is None:
                return None
            self.study.enqueue_trial(point)
        elif self.study.exhausted:
            return None
        elif opening := self.scouting.next():
            self.study.enqueue_trial(*opening)
        trial = self.study.ask()
        if is_default(trial):
            # It runs untouched, even where it lies outside the space. The sampler learns of the part inside.
            for name, (distribution, _) in self.space.default().items():
                trial._suggest(name, distribution)
            values = {}
        else:
            values = self.space.draw(trial._suggest)
        trial.set_user_attr("values", values)
        return trial, values

    def close(self, trial: Trial, state: TrialState, values: list[float] | None = None) -> None:
        # A database that restarts between its commit and its answer hears the same thing twice.
        with suppress(UpdateFinishedTrialError):
            self.study.tell(trial, values, state, skip_if_finished=True)

    def fail(self, trial: Trial, message: str, *, died: bool = False, retry: bool = False) -> None:
        """A trial whose worker died gets one more try. A second death points at the trial itself."""
        if died:
            retry = not trial.user_attrs.get("deaths")
            trial.set_user_attr("deaths", trial.user_attrs.get("deaths", 0) + 1)
        trial.set_user_attr("error", message)
        trial.set_user_attr("retry", retry)
        self.close(trial, TrialState.FAIL)
        if retry:
            self._queue_again(self.study._storage.get_trial(trial._trial_id))
