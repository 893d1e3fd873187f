"""What a customer's own readings say of a theft that began in each week, suddenly or gradually."""

from typing import NamedTuple

import numpy as np

from datamodules.monthly.balance.readings import Readings

RAMPS = {1: 1, 2: 1, 7: 2, 15: 4}  # weeks that an onset touches, and weeks between those tried
FLOOR = 0.08  # of a customer's usual use, added before taking logs
TAILS = 3  # honest use steps too, so a step's error has this many degrees of freedom
PRIOR_CUSTOMERS = 150  # what the assumed covariance is worth beside the measured one
SLIGHT = 0.15  # a thief's drop in log use is seldom smaller


class Drops(NamedTuple):
    """[rows, onsets], in log use."""

    size: np.ndarray
    error: np.ndarray

    @property
    def evidence(self) -> np.ndarray:
        """The log likelihood ratio of a theft against none."""
        size, error = self
        too_slight = (1.7 * (SLIGHT - size) / np.sqrt(error * error + 0.004)).clip(-30, 12)
        thief = (1 + SLIGHT) / np.square(1 + size.clip(SLIGHT)) / (1 + np.exp(too_slight))
        evidence = np.log(thief * error / 0.37) + (TAILS + 1) / 2 * np.log1p(np.square(size / error) / TAILS)
        return np.where(error > 1, 0, np.where(size < 0, np.minimum(evidence, -1), evidence))


def _precision(log_use: np.ndarray, season: np.ndarray) -> np.ndarray:
    """[weeks, weeks], from [customers, weeks]. It knows the seasons and the holidays, as these customers had them."""
    weeks = len(season)
    apart = np.abs(np.arange(weeks) - np.arange(weeks)[:, None])
    assumed = 0.01 * np.eye(weeks) + 0.015 * 0.6**apart + 0.02 * 0.97**apart + np.outer(season, season)
    covariance, any_level = assumed, 10
    for _ in range(3):  # each customer counts by their own scale, so that thieves and empty homes do not dominate
        distance = ((log_use @ np.linalg.inv(covariance + any_level).astype(np.float32)) * log_use).sum(1)
        scaled = log_use * np.sqrt((weeks + 2) / (distance + 2))[:, None]
        covariance = (scaled.T @ scaled + PRIOR_CUSTOMERS * assumed) / (len(scaled) + PRIOR_CUSTOMERS)
    return np.linalg.inv(covariance + any_level).astype(np.float32)


class Onsets:
    """The shapes that a theft's start may have. The first is a theft older than the readings, which cannot show it."""

    def __init__(self, readings: Readings) -> None:
        self.readings, weeks = readings, np.arange(readings.weeks)
        later = [(week, ramp) for ramp, step in RAMPS.items() for week in weeks[:0:-step]]
        self.week, self.ramp = np.array([(0, 1), *later]).T  # when each is half way, and how long it takes
        self.first_week = (self.week - (self.ramp - 1) // 2).clip(0)
        ramp = self.ramp[:, None]
        self.shapes = ((weeks - self.week[:, None] + (ramp + 1) // 2) / ramp).clip(0, 1).astype(np.float32)

    def drops(
        self, use: np.ndarray, customer: np.ndarray | slice = slice(None), end: np.ndarray | None = None
    ) -> Drops:
        """By generalised least squares on `use`, [weeks, customers]. A row is a `customer`, until week `end`."""
        present, weeks = self.readings.present, np.arange(len(use))
        log_use = np.log(use / (use.mean(0) + 1e-6) + FLOOR).T
        log_use -= log_use.mean(1, keepdims=True)
        season = log_use[present].sum(0) / (present.sum(dtype=np.float32) + 5)
        log_use -= season
        precision = _precision(log_use[present], season)

        whitened = (log_use @ precision)[customer]
        end = np.full(len(whitened), len(weeks)) if end is None else end
        ends, place = np.unique(end, return_inverse=True)
        cut = self.shapes * (weeks < ends[:, None, None])
        information = ((cut @ precision) * cut).sum(-1)[place] + 1e-3
        pull = (whitened * (weeks < end[:, None])) @ self.shapes.T
        misfit = (whitened * log_use[customer]).sum(1, keepdims=True) - pull * pull / information
        error = np.sqrt((misfit.clip(0) + 3) / (len(weeks) + 3) / information)
        blind = information < 0.5
        return Drops(np.where(blind, 0, -pull / information), np.where(blind, 9, error))
