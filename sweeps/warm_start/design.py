"""Where to look: a design that covers the space, and then the points that its results make most promising."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from sweeps.dimensions import ascending, is_numeric, position_of, value_at
from sweeps.dimensions import points as points_of
from sweeps.warm_start.surrogate import Result, Surrogate

CANDIDATES, ROUNDS = 300, 2
EXPLORATION = 2  # a point is as promising as its expected rank, plus this many standard deviations
THRIFT = 1  # less this, times the logarithm of its cost
STRIDE = 0.15  # the spread of a number's move in one round, as a share of its range
SWITCH = 0.3  # the chance that a choice is drawn again in one round


def design_value(name: str, distribution: BaseDistribution, row: int, rows: int, seed: int) -> Any:
    """A Latin hypercube: over `rows` rows, each parameter visits every part of its range once."""
    order = np.random.default_rng([seed, row // rows, zlib.crc32(name.encode())]).permutation(rows)
    return value_at(distribution, (order[row % rows] + 0.5) / rows)


def promising(
    trials: Sequence[FrozenTrial], results: Sequence[Result], rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """Values for the parameters that the scouts vary, the most promising first. `results` goes with `trials`."""
    scouts = [trial for trial, result in zip(trials, results, strict=True) if not result.full]
    spans = {name: ascending(span) for trial in scouts for name, span in trial.distributions.items()}
    spans = {
        name: span
        for name, span in spans.items()
        if len({each.params[name] for each in scouts if name in each.params}) > 1
    }
    choices = np.array([0 if is_numeric(span) else len(points_of("", span)) for span in spans.values()])
    tried = np.array(
        [
            [position_of(span, trial.params[name]) if name in trial.params else np.nan for name, span in spans.items()]
            for trial in trials
        ]
    )
    surrogate = Surrogate(tried, results, choices)

    # A dozen results say little about points far from them, so the candidates start at the best one and stay near.
    points = np.nan_to_num(tried[np.argsort(-surrogate.expected(tried))], nan=0.5)
    for _ in range(ROUNDS):
        shape = CANDIDATES, len(spans)
        moved = points[0] + rng.normal(0, STRIDE, shape)
        switched = np.where(rng.random(shape) < SWITCH, rng.random(shape), points[0])
        points = np.where(choices > 0, switched, moved).clip(0, 1 - 1e-9)
        promise = surrogate.expected(points) + EXPLORATION * surrogate.standard_deviation(points)
        points = points[np.argsort(THRIFT * surrogate.log_cost(points) - promise)]
    for point in points:
        yield {name: value_at(span, position) for (name, span), position in zip(spans.items(), point, strict=True)}
