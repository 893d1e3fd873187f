"""From the study to best/: the best single config, or an ensemble of the trained runs where that is better."""

import math
from dataclasses import dataclass

from optuna import Study
from optuna.trial import FrozenTrial

from meterhound.runs.folder import METRICS_FILE
from meterhound.runs.trial_files import MEMBER_FILE, Member
from meterhound.search.plan import Plan
from meterhound.search.race import Candidate, is_ahead, race, ranked_trials, shortlist
from meterhound.search.record import WinnerRecord, read_json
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
    """The best mean, among those that match the default's objective and lead it beyond noise. Or else the default."""
    ranked = sorted(finishers, key=lambda each: math.inf if each.mean is None else -plan.sign * each.mean)
    default = next((each for each in candidates if is_default(each.trial) and each.mean is not None), None)
    if default is None or not plan.steers:
        return ranked[0]

    def replaces(each: Candidate) -> bool:
        if each is default or each.mean is None:
            return False
        # The measure that steers can disagree with the objective.
        lead = sum(ours - theirs for ours, theirs in zip(each.scores, default.scores, strict=False))
        return plan.sign * lead >= 0 and is_ahead(each, default, plan)

    return next(filter(replaces, ranked), default)


def best_mixture(among: list[Candidate], single: Candidate, plan: Plan) -> dict[Candidate, float]:
    """Empty unless it beats the best single config, which keeps half of it unless another mixture is clearly better.

    Weights that are free to follow a small validation split follow its luck, and its mislabelled thieves, too.
    """
    selection = plan.selection
    usable = [
        each
        for each in dict.fromkeys([single, *among])
        if each.mean is not None and all((run.folder / MEMBER_FILE).exists() for run in each.runs)
    ]
    if len(usable) < 2 or usable[0] is not single:
        return {}
    folds = min(len(each.runs) for each in usable)  # a slow default may have left the race for lack of time
    models = [each.validated[:folds] for each in usable]
    weights, free = selection.weights(models, anchor=0), selection.weights(models)
    if selection.beats(selection.mixture(models, free), selection.mixture(models, weights)):
        weights = free
    if selection.value(selection.mixture(models, weights)) <= selection.value(models[0]):
        return {}
    return {each: float(weight) for each, weight in zip(usable, weights, strict=True) if weight}


def members_of(shares: dict[Candidate, float], plan: Plan) -> list[Member]:
    return [
        Member(
            run.folder, plan.run_config(each.values(plan, at)), plan.val_fold(at), share / len(each.runs), each.seconds
        )
        for each, share in sorted(shares.items(), key=lambda item: -item[1])
        for at, run in enumerate(each.runs)
    ]


def make_best(
    trial: FrozenTrial, members: list[Member], plan: Plan, pool: Pool, record: WinnerRecord
) -> dict[str, float]:
    best, values = plan.folder / "best", trial.user_attrs["values"]
    results = best / METRICS_FILE  # written last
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
    single = best_single(finishers, candidates, plan)
    among = finishers if len(finishers[0].runs) > 1 else ranked  # without a race, all have been validated alike
    shares = best_mixture(among, single, plan) if plan.combines else {}
    metrics = make_best(single.trial, members_of(shares, plan), plan, pool, record)
    return Winner(single.trial, candidates, shares, metrics, record.held["command"], record.held["earlier"])
