"""The thefts that each customer may have begun, how likely their own readings make each, and the kWh it would take."""

from collections.abc import Callable

import numpy as np

from datamodules.monthly.balance.onsets import FLOOR, SLIGHT, Onsets
from datamodules.monthly.balance.readings import WEEK, Readings, by_week

# What is stolen moves with what is recorded, or not at all, or against it, as when a bypass comes and goes.
WAYS = {"share": 0.55, "steady": 0.25, "erratic": 0.2}
ERRATIC_SLOPE = -0.75
WEEKLY_RATE = 0.0012  # of customers start to steal
STILL_UNCAUGHT = 0.985  # of thieves, a week later
OLDER_WEEKS = 15  # a theft older than the readings is as likely as one in any of this many weeks
EXTRA_USE = 1.05  # a thief uses a little more


class Hypotheses:
    """[rows, hypotheses]: a row for each customer, and then one for each theft that a catch has ended.

    Under each, the stolen kWh are size × (`base` × season + `slope` × recorded kWh) from its week on, where the size is
    about 1, with `variance`. `odds` are its log odds from the customer's own readings.
    """

    def __init__(self, readings: Readings, caught: np.ndarray, caught_on: np.ndarray) -> None:
        count, weeks = len(readings.level), np.arange(readings.weeks)
        catch_week = np.rint((caught_on - readings.first) / WEEK).astype(int)
        caught, catch_week = caught[catch_week > 0], catch_week[catch_week > 0]
        self.customer, end = np.r_[np.arange(count), caught], np.r_[np.full(count, len(weeks)), catch_week]
        earliest = np.zeros(len(end), int)
        np.maximum.at(earliest, caught, catch_week)
        self.lasting = (weeks < end[:, None]).astype(np.float32)
        self.kwh = by_week(readings.kwh).mean(1).T[self.customer] * self.lasting
        self.season = by_week(readings.season).mean(1).T * self.lasting

        # Every onset of a stolen share, and the sudden ones of the other ways.
        self.onsets = onsets = Onsets(readings)
        sudden = np.flatnonzero((onsets.ramp == 1) & (onsets.week > 0))
        self.onset = onset = np.r_[np.arange(len(onsets.week)), sudden, sudden]
        self.way = np.repeat([0, 1, 2], [len(onsets.week), len(sudden), len(sudden)])
        self.week, ramp = onsets.week[onset], onsets.ramp[onset]
        self.started = (weeks >= self.week[:, None]).astype(np.float32)  # [hypotheses, weeks]

        daily, level = by_week(readings.filled), readings.level[self.customer, None]
        self.drops, self.lowest = (onsets.drops(use, self.customer, end) for use in (daily.mean(1), daily.min(1)))
        rate = WEEKLY_RATE * np.array([*WAYS.values()])[self.way] * STILL_UNCAUGHT ** (len(weeks) - self.week)
        rate *= np.where(ramp > 1, np.maximum(ramp / 14, 0.5), np.where(self.week == 0, OLDER_WEEKS, 1))
        bill = level * readings.present.sum(dtype=np.float32) / (readings.level.sum() + 1e-6) + 0.01
        self.odds = (self.drops.evidence + self.lowest.evidence)[:, onset] / 2 + np.log(bill) / 2
        self.odds += np.log(rate).astype(np.float32)
        self.odds[(self.week < earliest[:, None]) | (self.week >= end[:, None])] = -40

        blind = self.drops.error > 1
        fall, error = np.where(blind, 0.5, self.drops.size) - SLIGHT, np.where(blind, 0.3, self.drops.error)
        growth = EXTRA_USE * np.exp((SLIGHT + (fall + np.sqrt(fall * fall + 4 * error * error)) / 2).clip(max=3))
        self.variance = ((error * error + 0.04) * np.square(growth / (growth - 1))).clip(max=0.6)[:, onset]
        per_recorded = growth[:, onset] - 1
        recorded = self.since(self.kwh) / (self.since(self.season) + 1e-3)
        self.slope = np.where(self.way == 0, per_recorded, np.float32(ERRATIC_SLOPE) * (self.way == 2))
        self.base = (per_recorded - self.slope) * recorded + per_recorded * (FLOOR * level * (self.week > 0))

    def since(self, values: np.ndarray) -> np.ndarray:
        """[rows, weeks] → the sum from each hypothesis's week on."""
        return values @ self.started.T

    def pull(self, whitened: np.ndarray) -> np.ndarray:
        """The product of each one's stolen kWh with a series of [rows, weeks]."""
        return self.base * self.since(self.season * whitened) + self.slope * self.since(self.kwh * whitened)

    def information(self, with_later_weeks: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Each one's stolen kWh times themselves, under a precision whose lower triangle the function applies."""
        season, kwh = with_later_weeks(self.season), with_later_weeks(self.kwh)
        mixed = self.base * self.since(self.season * season) + self.slope * self.since(
            self.season * kwh + self.kwh * season
        )
        return 2 * (self.base * mixed + self.slope * self.slope * self.since(self.kwh * kwh)).clip(0)

    def weigh(self, pull: np.ndarray, information: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood ratio of the loss, and the size that it suggests. Sizes under a quarter are ruled out."""
        shrink = 1 / (1 + self.variance * information)
        size = (1 + self.variance * pull) * shrink
        too_small = np.exp(((0.25 - size) * 1.7 / np.sqrt(self.variance * shrink)).clip(-20, 40))
        evidence = 0.5 * (size * size / shrink - 1) / self.variance + np.log(np.sqrt(shrink) / (1 + too_small))
        return evidence, size.clip(0.25)

    def stolen(self, sizes: np.ndarray) -> np.ndarray:
        """[rows, weeks]: kWh a day, summed over hypotheses of these sizes."""
        return self.season * ((sizes * self.base) @ self.started) + self.kwh * ((sizes * self.slope) @ self.started)
