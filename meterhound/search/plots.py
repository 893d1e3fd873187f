"""The figures of a search's report. Each takes the trials that completed or were pruned."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from meterhound.reports.page import new_figure
from meterhound.search.plan import Plan
from sweeps.dimensions import position_of
from sweeps.tags import is_default

BLUE, GREY, ORANGE = "#2563a8", "#9aa4b2", "#d9730d"
MOST_AXES = 12


def complete(trials: list[FrozenTrial]) -> list[FrozenTrial]:
    return [trial for trial in trials if trial.state == TrialState.COMPLETE]


def literal(text: object, width: int = 36) -> str:
    """Wrapped, and safe from Matplotlib's mathematics."""
    return textwrap.fill(str(text), width).replace("$", r"\$")


def parameters(trials: list[FrozenTrial]) -> dict[str, BaseDistribution]:
    """Those that took more than one value."""
    found = {name: each for trial in trials for name, each in trial.distributions.items()}
    taken = {name: {trial.params[name] for trial in trials if name in trial.params} for name in found}
    return {name: found[name] for name in sorted(found) if len(taken[name]) > 1}


def place(distribution: Any, value: Any) -> float:
    """Where `value` lies in its range, from 0 to 1."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.to_internal_repr(value) / (len(distribution.choices) - 1)
    return position_of(distribution, value)


def ticks(distribution: Any) -> dict[float, str]:
    if isinstance(distribution, CategoricalDistribution):
        return {place(distribution, choice): literal(choice, 14) for choice in distribution.choices}
    low, high = distribution.low, distribution.high
    middle = type(low)(math.sqrt(low * high) if distribution.log else (low + high) / 2)
    return {
        place(distribution, value): f"{value:.3g}" if isinstance(value, float) else f"{value}"
        for value in (low, middle, high)
    }


def have_curves(trials: list[FrozenTrial]) -> bool:
    """Not where the model is fitted in one step."""
    return any(trial.last_step for trial in trials)


def history(trials: list[FrozenTrial], plan: Plan, winner: int) -> Figure:
    several = len(plan.objectives) > 1
    figure, axes = new_figure(2 if several or have_curves(trials) else 1)
    left, right = axes[0], axes[-1]
    done = complete(trials)
    numbers, scores = [trial.number for trial in done], np.array([trial.values[0] for trial in done])
    left.scatter(numbers, scores, color=BLUE, s=18, label="complete")
    left.step(
        numbers, plan.sign * np.maximum.accumulate(plan.sign * scores), where="post", color=BLUE, label="best so far"
    )
    left.scatter(winner, scores[numbers.index(winner)], color=ORANGE, marker="*", s=140, zorder=3, label="winner")
    for trial in filter(is_default, done):
        left.axhline(trial.values[0], color="black", linestyle=":", linewidth=1, label="default")
    if pruned := [trial.number for trial in trials if trial.state == TrialState.PRUNED]:
        left.plot(pruned, [0.02] * len(pruned), "|", color=GREY, transform=left.get_xaxis_transform(), label="pruned")
    left.set(xlabel="trial", ylabel=plan.metric)
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper left", ncols=5, frameon=False)
    if right is left:
        return figure
    if several:
        colours = [ORANGE if trial.number == winner else BLUE for trial in done]
        right.scatter(scores, [trial.values[1] for trial in done], color=colours, s=18)
        right.set(xlabel=plan.metric, ylabel=list(plan.objectives)[1])
        return figure
    sign = 1 if plan.watched[1] == plan.objectives[plan.metric] else -1
    for trial in trials:
        colour, layer = (ORANGE, 3) if trial.number == winner else (BLUE, 2) if trial in done else (GREY, 1)
        steps = sorted(trial.intermediate_values)
        curve = [sign * trial.intermediate_values[step] for step in steps]
        right.plot(
            steps, curve, color=colour, zorder=layer, linewidth=layer / 2, marker=".", markevery=[-1] if steps else None
        )
    right.set(xlabel="epoch", ylabel=plan.watched[0])
    right.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def importance_bars(shares: dict[str, float]) -> Figure:
    figure, (axis,) = new_figure(height=0.7 + 0.25 * len(shares))
    axis.barh([literal(name, 60) for name in shares], list(shares.values()), color=BLUE)
    axis.invert_yaxis()
    axis.set(xlabel="share of importance")
    return figure


def slices(trials: list[FrozenTrial], plan: Plan) -> Figure:
    found = parameters(trials)
    figure, axes = new_figure(4, math.ceil(len(found) / 4), height=2.1)
    for index, (axis, (name, distribution)) in enumerate(zip(axes, found.items(), strict=False)):
        having = [trial for trial in trials if name in trial.params]
        done = complete(having)
        pruned = [place(distribution, trial.params[name]) for trial in having if trial.state == TrialState.PRUNED]
        axis.scatter(
            [place(distribution, trial.params[name]) for trial in done], [t.values[0] for t in done], color=BLUE, s=14
        )
        axis.plot(pruned, [0.03] * len(pruned), "|", color=GREY, transform=axis.get_xaxis_transform())
        marks = ticks(distribution)
        axis.set_xticks(list(marks), list(marks.values()), rotation=45 * (len(marks) > 4))
        axis.set(xlim=(-0.08, 1.08), ylabel="" if index % 4 else plan.metric)
        broken_at_dots = literal(name.replace(".", ". "), 30).replace(". ", ".")
        axis.set_title(broken_at_dots, fontsize=8)
        axis.tick_params(labelsize=8)
        if index:
            axis.sharey(axes[0])
    axes[0].autoscale(axis="y")
    for axis in axes[len(found) :]:
        axis.remove()
    return figure


def parallel_coordinates(trials: list[FrozenTrial], plan: Plan, shares: dict[str, float]) -> Figure:
    found, done = parameters(trials), complete(trials)
    names = sorted(sorted(found, key=lambda name: -shares.get(name, 0))[:MOST_AXES])
    figure, (axis,) = new_figure(height=4.2)
    scores = [trial.values[0] for trial in done]
    colours = ScalarMappable(
        Normalize(min(scores), max(scores)), colormaps["viridis_r" if plan.sign > 0 else "viridis"]
    )
    for trial in sorted(done, key=lambda trial: plan.sign * trial.values[0]):
        line = [place(found[name], trial.params[name]) if name in trial.params else np.nan for name in names]
        axis.plot(line, color=colours.to_rgba(trial.values[0]), marker=".", alpha=0.8)
    for index, name in enumerate(names):
        axis.axvline(index, color=GREY, linewidth=0.8, zorder=0)
        for height, text in ticks(found[name]).items():
            axis.annotate(text, (index, height), xytext=(4, 2), textcoords="offset points", fontsize=7)
    axis.set_xticks(range(len(names)), [literal(name) for name in names], rotation=25, ha="right", fontsize=8)
    axis.set(yticks=[], xlim=(-0.2, len(names) - 0.5), ylim=(-0.05, 1.08))
    axis.spines[["left", "bottom"]].set_visible(False)
    figure.colorbar(colours, ax=axis, label=plan.metric)
    return figure
