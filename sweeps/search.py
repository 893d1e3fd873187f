"""The search loop: hand each free worker a trial, answer its reports, and record how it ends."""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from optuna.trial import Trial, TrialState

from sweeps.errors import SweepError, one_line
from sweeps.folder import set_aside, trial_folder
from sweeps.overrides import as_override
from sweeps.space import Space
from sweeps.status_line import StatusLine
from sweeps.study import COUNTED, Study
from sweeps.tags import SCOUT_SCORE, is_default, is_given, is_scout, tags
from sweeps.trial_queue import TrialQueue
from sweeps.warm_start.pruner import WarmStartPruner
from sweeps.warm_start.sampler import WarmStartSampler
from sweeps.workers.pool import Pool
from sweeps.workers.worker import Done, EpochReport, Failed, Job, Outcome

MOST_FAILURES_IN_A_ROW = 20
GRACE = 3  # seconds past the deadline, for a trial to reach its next report


def build(node: dict[str, Any] | None, trials_so_far: int = 0) -> Any:
    if node and node.get("seed") is not None:
        # With its first seed, a resumed search would draw its first trials again.
        node = node | {"seed": node["seed"] + 7919 * trials_so_far}
    try:
        return instantiate(node, _convert_="all")
    except InstantiationException as error:
        raise SweepError(one_line(error)) from None


def equip(study: Study, space: Space, workers: int) -> None:
    """Give the study the user's sampler and pruner, inside the warm start's."""
    settings = space.request.settings
    study.pruner = WarmStartPruner(build(settings.pruner) or study.pruner)
    if settings.sampler:
        trials = study.get_trials(deepcopy=False)
        study.sampler = build(settings.sampler, len(trials))
        began_cold = not all(map(tags, trials)) and not any(map(is_scout, trials))
        if settings.scouts != 0 and len(study.directions) == 1 and not began_cold:
            timed = workers > 1  # with one worker, a search repeats exactly
            study.sampler = WarmStartSampler(study.sampler, space, settings.sampler.get("seed") or 0, timed)


class Search:
    def __init__(
        self,
        study: Study,
        space: Space,
        pool: Pool,
        job: Callable[[dict[str, Any], Path, str], Job],  # of values, a folder and a kind; it gives metrics and epochs
        objectives: dict[str, str],  # each metric's direction
        watched: tuple[str, str],  # the metric that the pruner sees, and its direction
        scouted: str | None = None,  # a metric to maximise that ranks the scouts, if not that one
    ) -> None:
        self.scouted = scouted
        self.study, self.pool, self.job, self.objectives, self.watched = study, pool, job, objectives, watched
        self.folder, self.settings = space.request.folder, space.request.settings
        equip(study, space, pool.size)
        self.queue = TrialQueue(study, space)
        trials = study.get_trials(deepcopy=False)
        metric, self.direction = next(iter(objectives.items()))
        self.status = StatusLine(trials, self.settings.n_trials, metric, self.direction == "maximize")
        self.space_works = any(trial.state in COUNTED and not is_default(trial) for trial in trials)
        self.failures_in_a_row = 0

    def run(self, last_start: float, deadline: float) -> None:
        """Go on until the study has `n_trials` complete or pruned trials, or the time or the space is used up.

        The times are on `time.monotonic`'s clock. At the deadline, running trials stop.
        """
        self.deadline = deadline
        wanted, used_up = self.settings.n_trials or math.inf, False

        def needs_more() -> bool:
            in_time = time.monotonic() < last_start or not (self.status.finished or self.pool.busy)
            return (
                in_time
                and self.status.finished + len(self.pool.busy) < wanted
                and (not used_up or self.queue.waiting > 0)
            )

        with self.status.bar:
            try:
                while needs_more() or self.pool.busy:
                    if needs_more() and self.pool.idle:
                        used_up = not self._start() or used_up
                    else:
                        for trial, outcome in self.pool.poll():
                            self._record(trial, outcome)
                        self._kill_late()
            finally:
                # Best effort: whatever is missed here, as after kill -9, the next start does.
                with suppress(Exception):
                    self.queue.abandon_running()

    def _shortcuts(self, trial: Trial) -> dict[str, Any]:
        return self.settings.scout_with if is_scout(trial) else {}

    def _start(self) -> bool:
        if not (trial := self.queue.next()):
            return False
        values = trial.user_attrs["values"] | self._shortcuts(trial)
        folder = trial_folder(self.folder, trial.number)
        set_aside(folder)  # a power cut can take a trial from the study, and leave its folder
        folder.mkdir()
        (folder / "values.json").write_text(json.dumps(values, indent=2), encoding="utf-8")
        job = self.job(values, folder, "scout" if is_scout(trial) else "trial")
        self.pool.submit(trial, job, partial(self._should_stop, trial))
        return True

    def _report(self, trial: Trial, epoch: int, metrics: dict[str, float]) -> bool:
        """Add a point to the trial's curve, if it can have one: Optuna cannot prune on several objectives."""
        metric, direction = self.watched
        if len(self.objectives) > 1 or metrics.get(metric) is None:
            return False
        trial.report(metrics[metric] * (1 if direction == self.direction else -1), epoch)
        return True

    def _should_stop(self, trial: Trial, report: EpochReport) -> bool:
        if is_scout(trial) and self.scouted in report.metrics:
            trial.set_user_attr(SCOUT_SCORE, report.metrics[self.scouted])
        hopeless = self._report(trial, report.step, report.metrics) and trial.should_prune()
        return hopeless or self._is_late(trial)

    def _is_late(self, trial: Trial, grace: float = 0) -> bool:
        """The default is what every other trial is set against, and there must be some winner."""
        return time.monotonic() > self.deadline + grace and self.status.best is not None and not is_default(trial)

    def _kill_late(self) -> None:
        """A model that is fitted in one step never asks whether to go on."""
        for slot, (trial, _) in self.pool.busy.items():
            if self._is_late(trial, GRACE):
                self.pool.kill(slot)

    def _record(self, trial: Trial, outcome: Outcome) -> None:
        values = None
        if isinstance(outcome, Done):
            values = [outcome.result.get(metric, math.nan) for metric in self.objectives]
            if not all(value is not None and math.isfinite(value) for value in values):
                outcome = Failed(f"{' or '.join(self.objectives)} is not a number", "unlucky")
            elif epochs := outcome.result.get("epochs"):
                # The last epoch sends no report, since nothing is left to prune. The curve ends at the trial's result.
                self._report(trial, int(epochs) - 1, outcome.result)
        if isinstance(outcome, Failed) and not (outcome.kind == "died" and self._is_late(trial, GRACE)):
            self._record_failure(trial, outcome)
            return
        if self._shortcuts(trial):
            values = None  # not what its parameters score in full
        state = TrialState.COMPLETE if values else TrialState.PRUNED
        self.queue.close(trial, state, values)
        self.status.add(trial.number, state, values[0] if values else None)
        self.space_works |= not is_default(trial)
        self.failures_in_a_row = 0

    def _record_failure(self, trial: Trial, failed: Failed) -> None:
        if failed.kind == "no space":
            raise SweepError(f"{failed.message.rstrip('.')}. Make room, and resume: no finished trial is lost.")
        details = ""
        if failed.details:
            path = trial_folder(self.folder, trial.number) / "error.txt"
            path.write_text(failed.details, encoding="utf-8")
            details = f" See {path}"
        # An error in the default, or in the first point of the space, is taken to be in every trial.
        telling = is_default(trial) or not (self.space_works or is_given(trial))
        fatal = failed.kind == "refused" or (failed.kind == "error" and telling)
        self.queue.fail(trial, failed.message, died=failed.kind == "died", retry=fatal and is_default(trial))
        message = failed.message.rstrip(".")
        if fatal:
            values = " ".join(as_override(*item) for item in trial.user_attrs["values"].items())
            raise SweepError(
                f"{message}. The search stopped at trial {trial.number} ({values or 'the default'}).{details}"
            )
        self.status.add(trial.number, TrialState.FAIL, cause=message)
        self.failures_in_a_row += 1
        if self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW + self.pool.size:
            raise SweepError(f"{self.failures_in_a_row} trials in a row failed, the last because {message}.{details}")
