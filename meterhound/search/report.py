"""A search's report.html, and the lines that sum it up."""

from collections import Counter

import pandas as pd
from optuna import Study
from optuna.trial import TrialState

from datamodules.errors import InputError
from meterhound.reports.page import Page
from meterhound.runs.output_files import refuse_foreign
from meterhound.runs.provenance import Provenance
from meterhound.search import plots, tables
from meterhound.search.checks import few_positives_warning
from meterhound.search.plan import Plan
from meterhound.search.winner import Winner
from sweeps.folder import set_aside
from sweeps.overrides import as_override
from sweeps.study import COUNTED
from sweeps.tags import PRESET, is_default


def verdict(study: Study, plan: Plan, winner: Winner) -> list[str]:
    states = Counter(trial.state for trial in study.get_trials(deepcopy=False))
    simulated = " on simulated data" if plan.exam["simulated"] else ""
    lines = [
        f"{states[TrialState.COMPLETE]} trials complete, {states[TrialState.PRUNED]} pruned and "
        f"{states[TrialState.FAIL]} failed{simulated}. The best single config is trial {tables.label(winner.trial)}."
    ]
    if untried := study.get_trials(deepcopy=False, states=[TrialState.WAITING]):
        presets = [trial.user_attrs[PRESET] for trial in untried if PRESET in trial.user_attrs]
        named = "; ".join(" ".join(as_override(*item) for item in values.items()) for values in presets)
        lines += [f"Not yet tried: {named}. Resume with more time or trials."] * bool(named)
    for each in winner.candidates:
        if each.trial is winner.trial or is_default(each.trial):
            who = "Best single" if each.trial is winner.trial else "Default"
            mean = f", mean over {len(each.runs)} runs {each.mean:.4f}" if each.mean and len(each.runs) > 1 else ""
            lines.append(f"{who}: {plan.metric} {each.trial.values[0]:.4f}{mean}.")
    if winner.shares:
        shares = ", ".join(f"{tables.label(each.trial)}: {share:.0%}" for each, share in winner.shares.items())
        runs = sum(len(each.runs) for each in winner.shares)
        lines.append(f"The winner is an ensemble of {runs} runs, which did better out of fold. By trial, {shares}.")
    if (tested := winner.metrics.get(test_metric := plan.metric.replace("val/", "test/", 1))) is not None:
        lines.append(f"The winner, tested once: {test_metric} {tested:.4f}.")
    if winner.earlier:
        lines.append(
            f"Before this search was extended, trial {' and '.join(map(str, winner.earlier))} won and was tested too. "
            "Do not choose between the winners by their test scores."
        )
    return lines


def write_report(study: Study, plan: Plan, winner: Winner) -> None:
    trials = study.get_trials(deepcopy=False)
    counted = [trial for trial in trials if trial.state in COUNTED]
    several = len(plan.objectives) > 1
    page = Page(
        f"Search for the best {' and '.join(plan.objectives)}",
        plan.exam["simulated"],
        [Provenance.of_training(plan.folder / "best")],
    )
    page.bullets(verdict(study, plan, winner))
    if warning := few_positives_warning(plan.exam):
        page.text(warning)
    page.text(
        "The winner, and its own report with intervals, are in best/. This command repeats the best single config:"
    )
    page.code(winner.command)

    if any(len(each.runs) > 1 for each in winner.candidates):
        page.heading("Confirmation")
        page.text(
            f"The top trials, trained again with other seeds and validated on other customers. The best mean "
            f"{plan.metric} wins, but replaces the default only if it is ahead beyond noise. "
            "A trial with fewer runs left the race."
        )
        page.table(tables.confirmation_table(winner))
    if several:
        page.heading("Pareto front")
        page.text("No other trial beats one of these on every objective.")
        page.table(tables.trials_table(study.best_trials, plan))

    page.heading("History")
    caption = "Each trial's score."
    if several:
        caption += " Right: the first two objectives."
    elif plots.have_curves(counted):
        caption += " Right: learning curves, grey where pruned. A complete trial's ends at its score."
    page.figure(plots.history(counted, plan, winner.trial.number), caption)
    if plots.parameters(counted):
        page.heading("Parameters")
        if shares := tables.importances(study):
            caption = "Importances by PED-ANOVA, from the complete trials, less scouts. With few trials they are rough."
            page.figure(plots.importance_bars(shares), caption)
        else:
            page.text("Too few trials completed to estimate importances.")
        page.figure(plots.slices(counted, plan), "Slices: the score against each parameter. Grey ticks were pruned.")
        page.figure(plots.parallel_coordinates(counted, plan, shares), "Parallel coordinates. Darker is better.")

    page.heading("Trials").table(tables.trials_table(trials, plan))
    if failed := [trial for trial in trials if trial.state == TrialState.FAIL]:
        causes = [{"trial": tables.label(trial), "cause": trial.user_attrs.get("error")} for trial in failed]
        page.heading("Failures").table(pd.DataFrame(causes))
    path = plan.folder / "report.html"
    try:
        refuse_foreign(path)
    except InputError:  # an earlier report that was edited, or that another machine or release wrote
        set_aside(path)
    page.write(path)
