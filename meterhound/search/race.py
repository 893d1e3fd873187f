"""The top trial is partly lucky, so the top few train again, with other seeds and on other validation customers."""

import json
import math
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from optuna import Study
from optuna.trial import FrozenTrial, TrialState
from tqdm import tqdm

from meterhound.runs.trial_files import OUTPUTS_FILE, Validated
from meterhound.search.plan import Plan
from meterhound.search.record import WinnerRecord
from sweeps.errors import SweepError
from sweeps.folder import trial_folder
from sweeps.tags import is_default
from sweeps.workers.pool import Pool
from sweeps.workers.worker import Done, Failed

MOST_CANDIDATES = 40  # of the complete trials, by their objective
FEWEST_MEMBERS = 3  # that stay in the race for an ensemble's sake, however far behind


class Run(NamedTuple):
    seed: int
    folder: Path
    score: float | None  # None where training failed
    validated: Validated | None  # where the search steers by that


@dataclass(eq=False)
class Candidate:
    trial: FrozenTrial
    runs: list[Run] = field(default_factory=list)

    @property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs if run.score is not None]

    @property
    def validated(self) -> list[Validated]:
        return [run.validated for run in self.runs if run.validated is not None]

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if len(self.scores) == len(self.runs) else None

    @property
    def seconds(self) -> float:
        return self.trial.duration.total_seconds() if self.trial.duration else 0

    def values(self, plan: Plan, run: int) -> dict[str, Any]:
        values = self.trial.user_attrs["values"]
        return values | {"seed": values.get("seed", plan.config["seed"]) + run}

    def add(self, plan: Plan, folder: Path, score: float | None) -> None:
        try:
            validated = Validated.load(folder) if plan.steers and score is not None else None
        except (OSError, ValueError, EOFError, BadZipFile) as error:
            raise SweepError(
                f"{folder / OUTPUTS_FILE} is missing or damaged. Restore it, or choose another hydra.sweep.dir."
            ) from error
        self.runs.append(Run(self.values(plan, len(self.runs))["seed"], folder, score, validated))


def ranked_trials(study: Study, plan: Plan) -> list[Candidate]:
    """The complete trials, best first, and each config once."""
    complete = study.get_trials(states=[TrialState.COMPLETE])
    if not complete:
        raise SweepError("No trial completed, so there is no winner. Resume with more trials or more time.")
    trials = study.best_trials if len(plan.objectives) > 1 else complete
    distinct: dict[str, Candidate] = {}
    for trial in sorted(trials, key=lambda trial: (-plan.sign * trial.values[0], not is_default(trial))):
        # Samplers repeat themselves in a small space.
        distinct.setdefault(
            json.dumps(plan.request.configure(trial.user_attrs["values"]), sort_keys=True), Candidate(trial)
        )
        if len(distinct) == MOST_CANDIDATES:
            break
    ranked = list(distinct.values())
    if not any(is_default(each.trial) for each in ranked):
        ranked += map(Candidate, filter(is_default, trials))
    for each in ranked:
        each.add(plan, trial_folder(plan.folder, each.trial.number), each.trial.values[0])
    return sorted(ranked, key=lambda each: -plan.selection.value(each.validated)) if plan.steers else ranked


def shortlist(ranked: list[Candidate], plan: Plan) -> list[Candidate]:
    """The top trials and the default. One that scored below the default is of use only to an ensemble."""
    if plan.combines:  # other models add more to an ensemble than the same one's neighbours do
        models = [plan.request.groups(each.trial.user_attrs["values"]) for each in ranked]
        firsts = [each for index, each in enumerate(ranked) if models[index] not in models[:index]]
        ranked = firsts + [each for each in ranked if each not in firsts]
    top, default = ranked[: plan.request.settings.confirm_top], [each for each in ranked if is_default(each.trial)]
    if default and not plan.combines:
        top = top[: ranked.index(default[0]) + 1]
    return top + [each for each in default if each not in top]


def is_ahead(one: Candidate, other: Candidate, plan: Plan) -> bool:
    """Beyond noise, on the folds that both ran. The first chose the default's rivals, so it cannot count against it."""
    common = min(len(one.runs), len(other.runs))
    folds = slice(int(common > 1 and is_default(other.trial)), common)
    return plan.selection.beats(one.validated[folds], other.validated[folds])


def _still_racing(racing: list[Candidate], plan: Plan) -> list[Candidate]:
    """Without those that failed, or that are behind beyond noise. The first run chose the racers, so it drops none."""
    racing = [each for each in racing if each.mean is not None]
    if not plan.steers or not racing or len(racing[0].runs) < 2:
        return racing
    racing.sort(key=lambda each: -plan.selection.value(each.validated))
    kept = FEWEST_MEMBERS if plan.combines else 1
    return racing[:kept] + [each for each in racing[kept:] if not is_ahead(racing[0], each, plan)]


def _in_time(racing: list[Candidate], workers: int, seconds: float) -> list[Candidate]:
    """As many as can train once more in that time, the best first."""
    loads, fitting = [0.0] * workers, []
    for each in racing:
        if min(loads) + each.seconds <= seconds:
            loads[loads.index(min(loads))] += each.seconds
            fitting.append(each)
    return fitting


def race(candidates: list[Candidate], plan: Plan, pool: Pool, record: WinnerRecord) -> list[Candidate]:
    """Returns those that ran to its end."""
    confirmed, racing = record.held["confirmed"], candidates
    for run in range(1, plan.request.settings.confirm_seeds):
        names = {each: f"{each.runs[0].folder.name}-seed-{each.values(plan, run)['seed']}" for each in racing}
        able = _still_racing(racing, plan)
        if ran := [each for each in able if names[each] in confirmed]:  # a resumed search keeps what it has
            able = ran + [each for each in able if each not in ran]
        timely = ran + _in_time(able[len(ran) :], pool.size, plan.deadline - time.monotonic())
        if len(timely) < 2 or not set(timely) & set(able[:1]):
            break
        racing = timely
        jobs = {
            names[each]: plan.job(each.values(plan, run), plan.folder / "confirm" / names[each], "confirm", run)
            for each in racing
            if names[each] not in confirmed
        }
        outcomes = pool.run_all(jobs)
        for name, outcome in tqdm(
            outcomes, total=len(jobs), desc="Confirm", unit="run", disable=None if jobs else True
        ):
            if isinstance(outcome, Failed) and outcome.kind not in ("died", "unlucky"):
                raise SweepError(f"Confirming {name} failed: {outcome.message}")
            score = outcome.result[plan.metric] if isinstance(outcome, Done) else None
            confirmed[name] = score if score is not None and math.isfinite(score) else None
            record.update()
        for each in racing:
            each.add(plan, plan.folder / "confirm" / names[each], confirmed[names[each]])
    return [each for each in racing if each.mean is not None] or racing[:1]
