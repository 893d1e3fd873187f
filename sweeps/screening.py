"""Which way is up: a screening design, and steepest ascent on a plane fitted to its results (Box and Wilson)."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from sweeps.dimensions import position_of, value_at

RIDGE = 2  # there are about as many effects as results
DOUBT = 0.2  # of an effect's standard error, added so that no two leads are alike
REACH = (0.25, 0.45)  # how far from the middle of its range the strongest parameter goes


def design_value(name: str, distribution: BaseDistribution, row: int, rows: int, seed: int) -> Any:
    """A Latin hypercube: over `rows` rows, each parameter visits every part of its range once."""
    order = np.random.default_rng([seed, row // rows, zlib.crc32(name.encode())]).permutation(rows)
    return value_at(distribution, (order[row % rows] + 0.5) / rows)


def _columns(name: str, distribution: BaseDistribution, trials: Sequence[FrozenTrial]) -> np.ndarray:
    """[trials, 1], or one column for each choice. Centred, and 0 where a trial lacks the parameter."""
    values = [(row, trial.params[name]) for row, trial in enumerate(trials) if name in trial.params]
    choices = len(distribution.choices) if isinstance(distribution, CategoricalDistribution) else 0
    columns = np.zeros((len(trials), choices or 1))
    for row, value in values:
        if choices:
            columns[row] = (np.arange(choices) == distribution.to_internal_repr(value)) - 1 / choices
        else:
            columns[row] = (position_of(distribution, value) - 0.5) * math.sqrt(12)
    return columns


def ascent(trials: Sequence[FrozenTrial], scores: Sequence[float], rng: np.random.Generator) -> dict[str, Any]:
    """A value for each parameter that the trials vary. One that made no difference stays near the middle."""
    spans = {name: span for trial in trials for name, span in trial.distributions.items()}
    varied = {name: span for name, span in spans.items() if len({each.params.get(name) for each in trials}) > 1}
    if not varied:
        return {}
    blocks = [_columns(name, span, trials) for name, span in varied.items()]
    design = np.hstack(blocks)
    # By rank, since a trial that diverges would outweigh all the others.
    ranks = np.greater.outer(scores, scores).sum(1) - np.less.outer(scores, scores).sum(1)
    covariance = np.linalg.inv(design.T @ design + RIDGE * np.eye(design.shape[1]))
    fitted = rng.multivariate_normal(covariance @ design.T @ ranks / (ranks.std() or 1), DOUBT**2 * covariance)
    effects = dict(zip(varied, np.split(fitted, np.cumsum([block.shape[1] for block in blocks])[:-1]), strict=True))

    options = {name: span.choices for name, span in varied.items() if isinstance(span, CategoricalDistribution)}
    slopes = {name: effect[0] for name, effect in effects.items() if name not in options}
    step = rng.uniform(*REACH) / max(map(abs, slopes.values()), default=1)
    chosen = {name: choices[effects[name].argmax()] for name, choices in options.items()}
    return chosen | {name: value_at(varied[name], 0.5 + step * slope) for name, slope in slopes.items()}
