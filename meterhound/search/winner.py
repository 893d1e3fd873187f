"""From the study to best/. The top trial is partly lucky, so the top few train again with other seeds."""

import itertools
import json
import math
import statistics
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optuna import Study
from optuna.trial import FrozenTrial, TrialState
from tqdm import tqdm

from meterhound.runs.output_files import whole_or_nothing
from meterhound.search.plan import Plan
from sweeps.errors import SweepError
from sweeps.folder import set_aside, trial_folder
from sweeps.tags import is_default
from sweeps.workers.pool import Pool
from sweeps.workers.worker import Done, Failed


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


def read_json(path: Path, keys: Iterable[str], remedy: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict) and content.keys() >= set(keys):
            return content
    raise SweepError(f"{path} is damaged, or is not this search's. {remedy}")


class WinnerRecord:
    """winner.json: what has been confirmed and tested, so that a resumed search repeats neither."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "winner.json"
        self.held: dict[str, Any] = {"format": 1, "confirmed": {}, "trial": None, "earlier": []}
        if self.path.exists():
            self.held = read_json(
                self.path, self.held, "Move it away with best/ and report.html, and the winner is chosen again."
            )

    def update(self, **changes: Any) -> None:
        self.held |= changes
        with whole_or_nothing(self.path) as draft:
            draft.write_text(json.dumps(self.held, indent=2), encoding="utf-8")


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


def confirm(trials: list[FrozenTrial], plan: Plan, pool: Pool, record: WinnerRecord) -> list[Candidate]:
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
        if isinstance(outcome, Failed) and outcome.kind not in ("died", "unlucky"):
            raise SweepError(f"Confirming {name} failed: {outcome.message}")
        score = outcome.result[plan.metric] if isinstance(outcome, Done) else None
        confirmed[name] = score if score is not None and math.isfinite(score) else None
        record.update()
    return [
        Candidate(trial, {seed: confirmed[name] for (number, seed), name in names.items() if number == trial.number})
        for trial in trials
    ]


def train_and_test(trial: FrozenTrial, plan: Plan, pool: Pool, record: WinnerRecord) -> dict[str, float]:
    best, values = plan.folder / "best", trial.user_attrs["values"]
    results = best / "metrics.json"  # written last
    if record.held["trial"] != trial.number:
        if results.exists():
            record.update(earlier=sorted({*record.held["earlier"], record.held["trial"]} - {None}))
        set_aside(best)
        record.update(trial=trial.number, command=plan.repeat_command(values, pool.threads))
    if not results.exists():
        for _, outcome in pool.run_all({"best": plan.job(values, best, "best")}):
            if isinstance(outcome, Failed):
                raise SweepError(f"Training the winner, trial {trial.number}, failed: {outcome.message}")
    return read_json(results, [plan.metric], "Remove it, and the winner is trained again.")


def choose_winner(study: Study, plan: Plan, pool: Pool) -> Winner:
    """The candidate with the best mean over seeds, trained once more into best/ and tested."""
    record = WinnerRecord(plan.folder)
    candidates = confirm(shortlist(study, plan), plan, pool, record)
    trial = max(candidates, key=lambda each: -math.inf if each.mean is None else plan.sign * each.mean).trial
    metrics = train_and_test(trial, plan, pool, record)
    return Winner(trial, candidates, metrics, record.held["command"], record.held["earlier"])
