"""From the study to best/: the best single config, or an ensemble of the trained runs where that is better."""

import math
from dataclasses import dataclass

from optuna import Study
from optuna.trial import FrozenTrial

from meterhound.runs.trial_files import MEMBER_FILE, Member
from meterhound.search.plan import Plan
from meterhound.search.race import Candidate, race, ranked_trials, shortlist
from meterhound.search.record import WinnerRecord, read_json
from meterhound.search.selection import Selection
from sweeps.errors import SweepError
from sweeps.folder import set_aside
from sweeps.tags import is_default
from sweeps.workers.pool import Pool
from sweeps.workers.worker import Failed


@dataclass
class Winner:
    trial: FrozenTrial  # the best single one
    candidates: list[Candidate]
    shares: dict[Candidate, float]  # in the ensemble; empty if best/ is that trial alone
    metrics: dict[str, float]
    command: str
    earlier: list[int]  # the winners of this study before it was extended, which were tested too


def best_single(finishers: list[Candidate], candidates: list[Candidate], plan: Plan) -> Candidate:
    """The best mean. To replace the default, it must match its objective, and lead beyond noise on fresh folds."""
    best = max(finishers, key=lambda each: -math.inf if each.mean is None else plan.sign * each.mean)
    default = next((each for each in candidates if is_default(each.trial) and each.mean is not None), best)
    if default is best or not plan.steers:
        return best
    common = min(len(best.runs), len(default.runs))
    # The measure that steers can disagree with the objective.
    lead = sum(ours - theirs for ours, theirs in zip(best.finite_scores, default.finite_scores, strict=False))
    if plan.sign * lead < 0:
        return default
    fresh = slice(int(common > 1), common)
    return best if Selection(plan.metric).beats(best.runs[fresh], default.runs[fresh]) else default


def best_mixture(among: list[Candidate], plan: Plan) -> dict[Candidate, float]:
    """Empty unless it beats each of them alone."""
    selection = Selection(plan.metric)
    usable = [
        each for each in among if each.mean is not None and all((at / MEMBER_FILE).exists() for at in each.folders)
    ]
    if len(usable) < 2:
        return {}
    models = [each.runs for each in usable]
    weights = selection.weights(models)
    if selection.value(selection.mixture(models, weights)) <= max(selection.value(each.runs) for each in among):
        return {}
    return {each: float(weight) for each, weight in zip(usable, weights, strict=True) if weight}


def members_of(shares: dict[Candidate, float], plan: Plan) -> list[Member]:
    return [
        Member(
            folder, plan.run_config(each.values(plan, run)), plan.val_fold(run), share / len(each.folders), each.seconds
        )
        for each, share in sorted(shares.items(), key=lambda item: -item[1])
        for run, folder in enumerate(each.folders)
    ]


def make_best(
    trial: FrozenTrial, members: list[Member], plan: Plan, pool: Pool, record: WinnerRecord
) -> dict[str, float]:
    best, values = plan.folder / "best", trial.user_attrs["values"]
    results = best / "metrics.json"  # written last
    weights = {member.folder.name: member.weight for member in members}
    if (record.held["trial"], record.held.get("members", {})) != (trial.number, weights):
        if results.exists():
            record.update(earlier=sorted({*record.held["earlier"], record.held["trial"]} - {None}))
        set_aside(best)
        record.update(trial=trial.number, members=weights, command=plan.repeat_command(values, pool.threads))
    if not results.exists():
        job = plan.ensemble_job(members, best) if members else plan.job(values, best, "best")
        for _, outcome in pool.run_all({"best": job}):
            if isinstance(outcome, Failed):
                work = "Combining the trials" if members else f"Training the winner, trial {trial.number},"
                raise SweepError(f"{work} failed: {outcome.message}")
    return read_json(results, [plan.metric], "Remove it, and the winner is made again.")


def choose_winner(study: Study, plan: Plan, pool: Pool) -> Winner:
    """Makes best/, which alone is tested."""
    record, ranked = WinnerRecord(plan.folder), ranked_trials(study, plan)
    candidates = shortlist(ranked, plan)
    finishers = race(candidates, plan, pool, record)
    trial = best_single(finishers, candidates, plan).trial
    # Without a race, every trial has been validated alike.
    shares = best_mixture(finishers if len(finishers[0].folders) > 1 else ranked, plan) if plan.combines else {}
    metrics = make_best(trial, members_of(shares, plan), plan, pool, record)
    return Winner(trial, candidates, shares, metrics, record.held["command"], record.held["earlier"])
