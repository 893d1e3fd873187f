"""The search loop: hand each free worker a trial, answer its reports, and record how it ends."""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from optuna.trial import Trial, TrialState

from sweeps.errors import SweepError
from sweeps.ledger import COUNTED, Ledger
from sweeps.pool import Pool
from sweeps.progress import Tally
from sweeps.request import as_override
from sweeps.roles import is_default, is_lead, is_scout
from sweeps.space import Space
from sweeps.study import Study, trial_folder
from sweeps.worker import Done, Failed, Job, Outcome, Progress

MOST_FAILURES_IN_A_ROW = 20


@dataclass
class Task:
    job: Callable[[dict[str, Any], Path], Job]  # from a trial's values and folder; the job returns metrics
    objectives: dict[str, str]  # each metric's direction
    watched: tuple[str, str]  # the metric that the pruner sees, and its direction


class Search:
    def __init__(self, study: Study, space: Space, pool: Pool, task: Task) -> None:
        self.study, self.pool, self.task = study, pool, task
        self.folder, self.settings = space.request.folder, space.request.settings
        self.ledger = Ledger(study, space, self.settings)
        trials = study.get_trials(deepcopy=False)
        metric, self.direction = next(iter(task.objectives.items()))
        self.tally = Tally(trials, self.settings.n_trials, metric, self.direction == "maximize")
        self.space_works = any(trial.state in COUNTED and not is_default(trial) for trial in trials)
        self.failures_in_a_row = 0

    def run(self) -> None:
        """Go on until the study has `n_trials` complete or pruned trials, or the time or the space is used up."""
        deadline = time.monotonic() + (self.settings.timeout or math.inf)
        wanted, used_up = self.settings.n_trials or math.inf, False

        def needs_more() -> bool:
            in_time = time.monotonic() < deadline
            return (
                in_time
                and self.tally.finished + len(self.pool.busy) < wanted
                and (not used_up or bool(self.ledger.queue))
            )

        with self.tally.bar:
            try:
                while needs_more() or self.pool.busy:
                    if needs_more() and self.pool.idle:
                        used_up = not self._start() or used_up
                    else:
                        for trial, outcome in self.pool.poll():
                            self._record(trial, outcome)
            finally:
                # Best effort: whatever is missed here, as after kill -9, the next start does.
                with suppress(Exception):
                    self.ledger.abandon_running()

    def _start(self) -> bool:
        if not (drawn := self.ledger.next()):
            return False
        trial, values = drawn
        if is_scout(trial):
            values = values | self.settings.scout_with
        folder = trial_folder(self.folder, trial.number)
        folder.mkdir(exist_ok=True)
        (folder / "values.json").write_text(json.dumps(values, indent=2), encoding="utf-8")
        self.pool.submit(trial, self.task.job(values, folder), partial(self._should_stop, trial))
        return True

    def _should_stop(self, trial: Trial, progress: Progress) -> bool:
        metric, direction = self.task.watched
        # Optuna cannot prune on several objectives.
        if len(self.task.objectives) > 1 or metric not in progress.metrics:
            return False
        trial.report(progress.metrics[metric] * (1 if direction == self.direction else -1), progress.step)
        # The pruner is asked about every trial, since successive halving learns its rungs by being asked.
        # Leads are so alike that it would stop them by chance.
        return (trial.should_prune() and not (is_default(trial) or is_lead(trial))) or is_scout(trial)

    def _record(self, trial: Trial, outcome: Outcome) -> None:
        values = None
        if isinstance(outcome, Done):
            values = [outcome.result.get(metric, math.nan) for metric in self.task.objectives]
            if not all(value is not None and math.isfinite(value) for value in values):
                outcome = Failed(f"{' or '.join(self.task.objectives)} is not a number", "unlucky")
        if isinstance(outcome, Failed):
            self._record_failure(trial, outcome)
            return
        state = TrialState.COMPLETE if values else TrialState.PRUNED
        self.ledger.close(trial, state, values)
        self.tally.add(trial.number, state, values[0] if values else None)
        self.space_works |= not is_default(trial)
        self.failures_in_a_row = 0

    def _record_failure(self, trial: Trial, failed: Failed) -> None:
        details = ""
        if failed.details:
            path = trial_folder(self.folder, trial.number) / "error.txt"
            path.write_text(failed.details, encoding="utf-8")
            details = f" See {path}"
        # An error in the default, or in the first point of the space, is taken to be in every trial.
        fatal = failed.kind == "refused" or (failed.kind == "error" and (is_default(trial) or not self.space_works))
        self.ledger.fail(trial, failed.message, died=failed.kind == "died", retry=fatal and is_default(trial))
        message = failed.message.rstrip(".")
        if fatal:
            values = " ".join(as_override(*item) for item in trial.user_attrs["values"].items())
            raise SweepError(
                f"{message}. The search stopped at trial {trial.number} ({values or 'the default'}).{details}"
            )
        self.tally.add(trial.number, TrialState.FAIL, cause=message)
        self.failures_in_a_row += 1
        if self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW + self.pool.size:
            raise SweepError(f"{self.failures_in_a_row} trials in a row failed, the last because {message}.{details}")
