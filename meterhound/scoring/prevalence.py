"""How many customers steal, and with that, how likely each one is to.

A customer's `evidence` is the model's log likelihood ratio. Their probability is a logistic curve of it, from a floor
(thieves whom the model cannot see) to a ceiling (honest customers who look just like thieves). The scores' own mixture
places the curve, the areas' loss bounds it, and the outcomes of earlier lists correct it.
The posterior is worked out on a grid.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

EVIDENCE = np.arange(-12, 16.1, 0.2)  # the bins in which a fleet is counted
FEWEST_CUSTOMERS = 100  # whose scores can show a mixture
MOST_CUSTOMERS = 1000  # beyond that, the model's own errors limit what the mixture tells, and not the count
HALF_LIFE_DAYS = 180  # of a visit's weight

INTERCEPTS = np.arange(-11, 3, 0.2)
SLOPES = np.exp(np.linspace(-0.9, 0.9, 9))
FLOORS = np.geomspace(2e-4, 0.3, 25)
CEILINGS = np.array([0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1])

# What is believed before any visit. Spreads are standard deviations of log odds, or of logs.
SETTING_SPREAD, TRAINING_SPREAD = 1.5, 0.4  # around the run's own `prevalence`, or that of its training data
INTERCEPT_SPREAD, SLOPE_SPREAD = 0.6, 0.3  # how far a calibration may be off in the field
UNSEEN_RATIO, UNSEEN_SPREAD = 0.1, 1.2  # thieves whom the model cannot see, for each that it can
LEAST_OF_LOSS = 0.1  # of the areas' unexplained loss is the customers' doing: the rest may be hooks and street lights
OVER_SPREAD, UNDER_SPREAD = 0.4, 1.5  # beyond all of that loss, and short of the least
DRIFT_SPREAD = 0.2  # from one month or model to the next, which no number of earlier visits removes
CEILING_PRIOR = np.array([0.005, 0.01, 0.025, 0.06, 0.15, 0.3, 0.45])


class Curve(NamedTuple):
    intercept: float
    slope: float = 1
    floor: float = 0
    ceiling: float = 1

    def probability(self, evidence: np.ndarray) -> np.ndarray:
        return self.floor + (self.ceiling - self.floor) * expit(self.slope * evidence + self.intercept)


# The same, in SQL.
PROBABILITY = """curve.floor
    + (curve.ceiling - curve.floor) / (1 + exp(least(-curve.slope * evidence - curve.intercept, 700)))"""


@dataclass(frozen=True)
class Prevalence:
    """Among one period's customers who can be listed, with its 95% interval."""

    share: float
    low: float
    high: float
    source: str
    curve: Curve

    @classmethod
    def fixed(cls, share: float, source: str) -> Self:
        return cls(share, np.nan, np.nan, source, Curve(float(logit(share))))

    def __str__(self) -> str:
        if np.isnan(self.low):
            return f"Probabilities assume that {self.share * 100:g}% of customers steal ({self.source})."
        return (
            f"An estimated {self.share:.1%} of customers steal (95% interval {self.low:.1%} to {self.high:.1%}), "
            f"from {self.source}."
        )


def histogram(evidence: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    bins = np.searchsorted((EVIDENCE[1:] + EVIDENCE[:-1]) / 2, evidence)
    return np.bincount(bins, weights, len(EVIDENCE))


@dataclass(frozen=True)
class Census:
    """One period's customers who can be listed, by their evidence. Those of a fleet's parts add up."""

    customers: np.ndarray
    kwh: np.ndarray  # that those in areas with a sound meter would take, if they all stole
    unexplained_kwh: float  # in those areas

    @classmethod
    def of(cls, evidence: np.ndarray, kwh: np.ndarray | None = None, unexplained_kwh: float = 0) -> Self:
        return cls(
            histogram(evidence), histogram(evidence, np.zeros(len(evidence)) if kwh is None else kwh), unexplained_kwh
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.customers + other.customers, self.kwh + other.kwh, self.unexplained_kwh + other.unexplained_kwh
        )


def _normal(values: np.ndarray, mean: float | np.ndarray, spread: float) -> np.ndarray:
    """Log density, but for a constant."""
    return -0.5 * ((values - mean) / spread) ** 2


def mixture(counts: np.ndarray, usual: float, spread: float) -> tuple[float, float]:
    """The log odds of the thieves' share that best explains these scores: its mean and standard deviation."""
    odds = np.arange(-11, 1, 0.05)
    share = expit(odds)[:, None]
    likelihood = np.log(1 - share + share * np.exp(EVIDENCE)) @ counts * min(1, MOST_CUSTOMERS / counts.sum())
    weights = softmax(likelihood + _normal(odds, logit(usual), spread))
    mean = weights @ odds
    return mean, np.sqrt(weights @ (odds - mean) ** 2)


@cache
def _grid() -> tuple[list[np.ndarray], np.ndarray]:
    """The curve's four numbers, each on its own axis, and its logistic part at each bin on a fifth."""
    axes = list(np.meshgrid(INTERCEPTS, SLOPES, FLOORS, CEILINGS, indexing="ij", sparse=True))
    return axes, expit(axes[1][..., None] * EVIDENCE + axes[0][..., None])


def _loss_likelihood(census: Census) -> np.ndarray:
    (_, _, floor, ceiling), rising = _grid()
    stolen = floor * census.kwh.sum() + (ceiling - floor) * (rising @ census.kwh)
    part = np.log(stolen / census.unexplained_kwh)
    return _normal(part.clip(0), 0, OVER_SPREAD) + _normal((part - np.log(LEAST_OF_LOSS)).clip(max=0), 0, UNDER_SPREAD)


def _visits_likelihood(visits: pd.DataFrame) -> np.ndarray:
    """Visits that were chosen by their evidence, or by lot, tell the chance of theft at that evidence without bias."""
    (_, _, floor, ceiling), rising = _grid()
    weight = 0.5 ** (visits["age_days"].to_numpy() / HALF_LIFE_DAYS)
    theft, evidence = (visits["outcome"] == "theft").to_numpy(), visits["evidence"].to_numpy()
    hits, misses = histogram(evidence, weight * theft), histogram(evidence, weight * ~theft)
    total = np.zeros(())
    for at in np.flatnonzero(hits + misses):
        chance = (floor + (ceiling - floor) * rising[..., at]).clip(max=1 - 1e-9)
        total = total + hits[at] * np.log(chance) + misses[at] * np.log1p(-chance)
    return total


def estimate(census: Census, setting: float, trained: float | None, visits: pd.DataFrame) -> Prevalence:
    """`setting` is the run's prevalence, and `trained` that of its training data, if known.

    `visits` are those of earlier lists, with their `evidence`, `outcome`, `random` and `age_days`.
    """
    counts = census.customers
    if counts.sum() < FEWEST_CUSTOMERS:
        return Prevalence.fixed(setting, "the run's setting, as there are too few customers for an estimate")
    (axes, rising), shares = _grid(), counts / counts.sum()
    intercept, slope, floor, ceiling = axes
    centre, spread = mixture(counts, trained, TRAINING_SPREAD) if trained else mixture(counts, setting, SETTING_SPREAD)
    belief = (
        _normal(intercept, centre, np.hypot(spread, INTERCEPT_SPREAD))
        + _normal(np.log(slope), 0, SLOPE_SPREAD)
        + _normal(np.log(floor), np.log(UNSEEN_RATIO * expit(centre)), UNSEEN_SPREAD)
        + np.log(CEILING_PRIOR)
    )
    sources = ["the scores' mixture"]
    if census.unexplained_kwh > 0 and census.kwh.any():
        belief = belief + _loss_likelihood(census)
        sources.append("the areas' loss")
    if len(visits):
        belief = belief + _visits_likelihood(visits)
        drawn = int(visits["random"].sum())
        sources.append(f"{len(visits):,} visits" + f" ({drawn:,} random)" * bool(drawn))

    weights = softmax(belief)
    curve = Curve(*(float((weights * axis).sum()) for axis in axes))
    possible = (floor + (ceiling - floor) * (rising @ shares)).ravel()
    bounds = np.quantile(possible, [0.025, 0.975], weights=weights.ravel(), method="inverted_cdf")
    share = float(curve.probability(EVIDENCE) @ shares)
    low, high = expit(logit(share) + np.hypot(logit(bounds) - logit(share), 1.96 * DRIFT_SPREAD) * [-1, 1])
    return Prevalence(share, float(low), float(high), ", ".join(sources), curve)
