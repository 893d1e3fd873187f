"""From the study to best/. The top trial is partly lucky, so the top few train again with other seeds."""

import itertools
import json
import math
import statistics
from dataclasses import dataclass
from typing import Any

from optuna import Study
from optuna.trial import FrozenTrial, TrialState
from tqdm import tqdm

from meterhound.search.plan import Plan
from sweeps.errors import SweepError
from sweeps.pool import Pool
from sweeps.roles import is_default
from sweeps.study import trial_folder
from sweeps.worker import Done, Failed


@dataclass
class Candidate:
    trial: FrozenTrial
    scores: dict[int, float | None]  # by seed; None where training failed

    @property
    def mean(self) -> float | None:
        scores = [score for score in self.scores.values() if score is not None]
        return statistics.fmean(scores) if len(scores) == len(self.scores) else None


@dataclass
class Winner:
    trial: FrozenTrial
    candidates: list[Candidate]
    metrics: dict[str, float]
    command: str
    earlier: list[int]  # the winners of this study before it was extended, which were tested too


class Record:
    """winner.json: what has been confirmed and tested, so that a resumed search repeats neither."""

    def __init__(self, plan: Plan) -> None:
        self.path = plan.folder / "winner.json"
        self.held: dict[str, Any] = {"format": 1, "confirmed": {}, "trial": None, "earlier": []}
        if self.path.exists():
            self.held = json.loads(self.path.read_text(encoding="utf-8"))

    def update(self, **changes: Any) -> None:
        self.held |= changes
        draft = self.path.with_suffix(".tmp")
        draft.write_text(json.dumps(self.held, indent=2), encoding="utf-8")
        draft.replace(self.path)


def shortlist(study: Study, plan: Plan) -> list[FrozenTrial]:
    """The top trials and the default, best first. None of them scored below the default."""
    complete = study.get_trials(states=[TrialState.COMPLETE])
    if not complete:
        raise SweepError("No trial completed, so there is no winner. Resume with more trials or more time.")
    default = next(filter(is_default, complete), None)
    pool = study.best_trials if len(plan.objectives) > 1 else complete
    ranked: dict[str, FrozenTrial] = {}
    for trial in sorted(pool, key=lambda trial: (-plan.sign * trial.values[0], not is_default(trial))):
        # Samplers repeat themselves in a small space.
        ranked.setdefault(json.dumps(plan.request.configure(trial.user_attrs["values"]), sort_keys=True), trial)
        if len(ranked) == plan.request.settings.confirm_top:
            break
    top = list(ranked.values())
    if default is None:
        return top
    better = [trial for trial in top if plan.sign * (trial.values[0] - default.values[0]) >= 0]
    return better if default in better or default not in pool else [*better, default]


def confirm(trials: list[FrozenTrial], plan: Plan, pool: Pool, record: Record) -> list[Candidate]:
    confirmed = record.held["confirmed"]
    seeds = plan.request.settings.confirm_seeds if len(trials) > 1 else 1
    names, jobs = {}, {}
    for trial, offset in itertools.product(trials, range(seeds)):
        values = trial.user_attrs["values"]
        seed = values.get("seed", plan.config["seed"]) + offset
        name = f"{trial_folder(plan.folder, trial.number).name}-seed-{seed}"
        names[trial.number, seed] = name
        if offset == 0:
            confirmed[name] = trial.values[0]
        elif name not in confirmed:
            jobs[name] = plan.job(values | {"seed": seed}, plan.folder / "confirm" / name, "confirm")
    outcomes = pool.run_all(jobs)
    for name, outcome in tqdm(outcomes, total=len(jobs), desc="Confirm", unit="run", disable=None if jobs else True):
        if isinstance(outcome, Failed) and outcome.kind in ("error", "refused"):
            raise SweepError(f"Confirming {name} failed: {outcome.message}")
        score = outcome.result[plan.metric] if isinstance(outcome, Done) else None
        confirmed[name] = score if score is not None and math.isfinite(score) else None
        record.update()
    return [
        Candidate(trial, {seed: confirmed[name] for (number, seed), name in names.items() if number == trial.number})
        for trial in trials
    ]


def train_and_test(trial: FrozenTrial, plan: Plan, pool: Pool, record: Record) -> dict[str, float]:
    best, values = plan.folder / "best", trial.user_attrs["values"]
    results = best / "metrics.json"  # written last
    if record.held["trial"] != trial.number:
        if results.exists():
            record.update(earlier=sorted({*record.held["earlier"], record.held["trial"]} - {None}))
        if best.exists():
            names = (best.with_name(f"earlier-best-{count}") for count in itertools.count(1))
            best.rename(next(name for name in names if not name.exists()))
        record.update(trial=trial.number, command=plan.repeat_command(values, pool.threads))
    if not results.exists():
        for _, outcome in pool.run_all({"best": plan.job(values, best, "best")}):
            if isinstance(outcome, Failed):
                raise SweepError(f"Training the winner, trial {trial.number}, failed: {outcome.message}")
    return json.loads(results.read_bytes())


def choose_winner(study: Study, plan: Plan, pool: Pool) -> Winner:
    """The candidate with the best mean over seeds, trained once more into best/ and tested."""
    record = Record(plan)
    candidates = confirm(shortlist(study, plan), plan, pool, record)
    trial = max(candidates, key=lambda each: -math.inf if each.mean is None else plan.sign * each.mean).trial
    metrics = train_and_test(trial, plan, pool, record)
    return Winner(trial, candidates, metrics, record.held["command"], record.held["earlier"])
