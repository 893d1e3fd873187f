"""A Gaussian process that expects a full trial's rank, from the ranks of scouts and of full trials.

Its constants are fixed, since a few dozen results cannot fit them. That leaves a linear solve, which is not worth
importing scikit-learn or PyTorch for while the workers wait.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

REACH = 0.35  # how far along a lone number's range a result still tells something
CHOICE_DISTANCE = 0.3  # of a choice's indicator, where a number's whole range is 1
AGREEMENT = 0.75  # the correlation between a point's rank as a scout and its rank in full
FULL_SPREAD = 0.6  # full trials are a chosen few, so they differ less than scouts do
LEVEL = 10  # the variance of each kind's mean: a scout's rank is never set against a full trial's
NOISE = 0.06
COST_RIDGE = 0.3
MIDDLE = 3  # the pull toward the middle of the ranges


class Result(NamedTuple):
    full: bool  # or a scout's
    score: float | None  # higher is better; None while it runs
    seconds: float | None = None  # where they may count


def centred_ranks(scores: np.ndarray) -> np.ndarray:
    """With a spread of about 1. Raw scores would let one trial that diverged outweigh all the others."""
    wins = np.greater.outer(scores, scores).sum(1) - np.less.outer(scores, scores).sum(1)
    return wins * 3**0.5 / max(len(scores), 1)


class Surrogate:
    """Points are [points, parameters] positions from 0 to 1, and NaN where a parameter does not apply.

    `choices` has the number of each parameter's choices, or 0 for a number.
    """

    def __init__(self, tried: np.ndarray, results: Sequence[Result], choices: np.ndarray) -> None:
        self.tried, self.choices = tried, choices
        # The more numbers share the ranks' spread, the less each one does.
        self.dilution = np.sqrt(np.count_nonzero(choices == 0) or 1)
        self.full = np.array([result.full for result in results])
        scores = np.array([result.score for result in results], float)
        self.known = known = ~np.isnan(scores)
        ranks = np.zeros(len(scores))
        for kind, spread in ((~self.full, 1), (self.full, FULL_SPREAD)):
            ranks[kind & known] = spread * centred_ranks(scores[kind & known])
        alike = self.full[:, None] == self.full
        self.covariance = self._nearness(tried) * np.where(alike, 1, AGREEMENT) + LEVEL * alike
        self.covariance += NOISE * np.eye(len(tried))
        self.weights = np.linalg.solve(self.covariance[known][:, known], (ranks - self._prior(tried))[known])
        self.cost_slopes = self._cost_slopes(np.array([result.seconds for result in results], float))

    def _cost_slopes(self, seconds: np.ndarray) -> np.ndarray:
        """Of log seconds on each number, by ridge regression, with a level for scouts and one for full trials."""
        timed = seconds > 0
        terms = np.column_stack([LEVEL * self.full, LEVEL * ~self.full, self._offsets(self.tried)])[timed]
        squares = terms.T @ terms + COST_RIDGE * np.eye(terms.shape[1])
        return np.linalg.solve(squares, terms.T @ np.log(seconds[timed]))[2:]

    def expected(self, points: np.ndarray) -> np.ndarray:
        return self._prior(points) + self._link(points)[:, self.known] @ self.weights

    def log_cost(self, points: np.ndarray) -> np.ndarray:
        """Against the middle of the space."""
        return self._offsets(points) @ self.cost_slopes

    def standard_deviation(self, points: np.ndarray) -> np.ndarray:
        """Running trials lessen it already, which keeps workers from trying one spot twice."""
        link = self._link(points)
        return np.sqrt(1 - (link * np.linalg.solve(self.covariance, link.T).T).sum(1))

    def _link(self, points: np.ndarray) -> np.ndarray:
        """[points, tried]: the covariance with a full trial at each point."""
        return self._nearness(points) * np.where(self.full, 1, AGREEMENT)

    def _nearness(self, points: np.ndarray) -> np.ndarray:
        """[points, tried]: Matérn 5/2."""
        gaps = self._features(points)[:, None] - self._features(self.tried)
        distance = 5**0.5 * np.linalg.norm(gaps, axis=-1) / (REACH * self.dilution)
        return (1 + distance + distance**2 / 3) * np.exp(-distance)

    def _features(self, points: np.ndarray) -> np.ndarray:
        indicators = [
            CHOICE_DISTANCE * (np.floor(column * count)[:, None] == np.arange(count))
            for column, count in zip(points.T, self.choices, strict=True)
        ]
        return np.hstack([self._offsets(points), *indicators])

    def _offsets(self, points: np.ndarray) -> np.ndarray:
        return np.nan_to_num(points[:, self.choices == 0] - 0.5)

    def _prior(self, points: np.ndarray) -> np.ndarray:
        """Whoever writes a range expects the best inside it. So full trials go to an edge only on evidence."""
        return -MIDDLE * (self._offsets(points) ** 2).sum(1) / self.dilution
