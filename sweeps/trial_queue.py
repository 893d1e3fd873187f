"""Which trial comes next, and what became of each. It is all in the study, so a search can always resume."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import FrozenTrial, Trial, TrialState

from sweeps.dimensions import suggest
from sweeps.space import Space
from sweeps.study import Study
from sweeps.tags import DEFAULT, PRESET, is_default, is_given, tags


class TrialQueue:
    """Retries, the default and the presets go first. Then comes the grid, or whatever the study's sampler draws."""

    def __init__(self, study: Study, space: Space) -> None:
        self.study, self.space = study, space
        settings = space.request.settings
        self.abandon_running()
        for trial in (trials := self._kept_trials()):
            if trial.user_attrs.get("retry") and all(each.user_attrs.get("repeats") != trial.number for each in trials):
                self._repeat(trial)
        if settings.default_first and not any(map(is_default, trials)):
            self._enqueue({}, {DEFAULT: True})
        for values in space.presets:
            if all(trial.user_attrs.get(PRESET) != values for trial in trials):
                self._enqueue(values, {PRESET: values})
        self.waiting = len(study.get_trials(deepcopy=False, states=[TrialState.WAITING]))
        self.grid = None if settings.sampler else self._untried_points()

    def _enqueue(self, values: dict[str, Any], tag: dict[str, Any]) -> None:
        self.study.enqueue_trial({name: value for name, (_, value) in self.space.located(values).items()}, tag)

    def _kept_trials(self) -> list[FrozenTrial]:
        """All but those that were stopped half drawn, which are as if they had never begun."""
        trials = self.study.get_trials(deepcopy=False)
        return [trial for trial in trials if "values" in trial.user_attrs or trial.state == TrialState.WAITING]

    def _untried_points(self) -> Iterator[dict[str, Any]]:
        taken = [trial.params for trial in self._kept_trials()]  # read at the first point, when no trial is waiting
        yield from (point for point in self.space.grid({}) if point not in taken)

    def _repeat(self, trial: Trial | FrozenTrial) -> None:
        history = {"repeats": trial.number, "deaths": trial.user_attrs.get("deaths", 0)}
        self.study.enqueue_trial(trial.params, history | {tag: trial.user_attrs[tag] for tag in tags(trial)})

    def abandon_running(self) -> None:
        """Fail the trials that no worker is running any more, tagged to be run again."""
        for trial in self.study.get_trials(states=[TrialState.RUNNING]):
            self.study.annotate(trial, {"error": "interrupted", "retry": True})
            self.study.storage.set_trial_state_values(self.study.id_of(trial), TrialState.FAIL)

    def next(self) -> Trial | None:
        """A new trial, with the config values that it sets as its attribute "values". None: the space is used up."""
        if self.waiting:
            self.waiting -= 1
        elif self.grid:
            if (point := next(self.grid, None)) is None:
                return None
            self.study.enqueue_trial(point)
        elif self.study.exhausted:
            return None
        trial = self.study.ask()
        values = trial.user_attrs.get(PRESET, {})
        if is_given(trial):
            # It runs untouched, even where it lies outside the space. The sampler learns of the part inside.
            for name, (distribution, _) in self.space.located(values).items():
                suggest(trial, name, distribution)
        trial.set_user_attr("values", values if is_given(trial) else self.space.draw(partial(suggest, trial)))
        return trial

    def close(self, trial: Trial, state: TrialState, values: list[float] | None = None) -> None:
        # A database that restarts between its commit and its answer hears the same thing twice.
        with suppress(UpdateFinishedTrialError):
            self.study.tell(trial, values, state, skip_if_finished=True)

    def fail(self, trial: Trial, message: str, *, died: bool = False, retry: bool = False) -> None:
        """With `retry`, a resumed search runs it again. After its worker's first death, this search does."""
        if died:
            retry = not trial.user_attrs.get("deaths")  # a second death points at the trial itself
            trial.set_user_attr("deaths", trial.user_attrs.get("deaths", 0) + 1)
        trial.set_user_attr("error", message)
        trial.set_user_attr("retry", retry)
        self.close(trial, TrialState.FAIL)
        if died and retry:
            self._repeat(trial)
            self.waiting += 1
