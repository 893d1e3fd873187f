"""An area's loss, explained by all of its customers at once.

Each customer may have begun to steal at any onset, in one of three ways. Their own readings say how likely that is and
how many kWh it would take. The area's loss says whether those kWh went missing, once the other suspects have had
their share. The posterior is found by damped mean-field updates.
"""

import numpy as np
from scipy.special import expit

from datamodules.monthly.balance.area_meters import AreaMeters
from datamodules.monthly.balance.hypotheses import WAYS, Hypotheses
from datamodules.monthly.balance.onsets import Drops
from datamodules.monthly.balance.readings import Readings, by_week
from datamodules.monthly.balance.wiring import PRIOR_SHARE, Wiring

DRIFT = 0.3  # of the loss from week to week for no known cause, against its daily noise
ROUNDS, STEP = 6, 0.7  # of updates, and the most of each that is taken
RIGID_ROUNDS = 2  # in which a theft is the size that its readings suggest, or the first suspect would claim every kWh


class WeeklyLoss:
    """Each area's loss by the week, [areas, weeks], and its precision under everything but theft."""

    def __init__(self, meters: AreaMeters) -> None:
        weight = by_week(meters.weight)
        self.weight = weight.sum(1).T
        self.loss, self.load = (
            (weight * by_week(each)).sum(1).T / (self.weight + 1e-12) for each in (meters.loss, meters.load)
        )
        weeks, usual = np.arange(self.loss.shape[1]), meters.usual_load[:, None]
        drift = np.square(DRIFT * meters.noise)[:, None, None] * (np.minimum.outer(weeks, weeks) + np.eye(len(weeks)))
        # A fixed draw, a loss or a meter's error in proportion to load, and heating of the lines.
        known = np.stack(
            [0.1 * usual * np.ones_like(self.load), 0.1 * self.load, 0.03 * np.square(self.load) / usual], axis=-1
        )
        root = np.sqrt(self.weight).astype(float)
        scaling = root[:, :, None] * root[:, None, :]
        covariance = scaling * (drift + known.astype(float) @ known.swapaxes(1, 2)) + np.eye(len(weeks))
        self.precision = (scaling * np.linalg.inv(covariance)).astype(np.float32)


def _within_weeks(readings: Readings, meters: AreaMeters, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[customers, weeks]: the weighted products of their daily ups and downs with the loss's, and with themselves."""
    weight, loss = by_week(meters.weight), by_week(meters.wobble)
    total = weight.sum(1) + 1e-12
    loss = weight * (loss - ((weight * loss).sum(1) / total)[:, None])
    own = by_week(readings.wobble)
    weighted = weight.take(area, axis=2) * own
    itself = (weighted * own).sum(1) - np.square(weighted.sum(1)) / total.take(area, axis=1)
    return (loss.take(area, axis=2) * own).sum(1).T, itself.clip(0).T


def log_sum(odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[rows, n] → the log of each row's sum, and each value's share of it."""
    top = odds.max(1, keepdims=True, initial=-99)
    shares = np.exp(np.maximum(odds - top, -30))
    total = shares.sum(1, keepdims=True) + 1e-30
    return (top + np.log(total))[:, 0], shares / total


class Attribution:
    """For each customer, a theft that still goes on. `caught` and `caught_on` are the catches so far."""

    def __init__(
        self, readings: Readings, meters: AreaMeters, wiring: Wiring, caught: np.ndarray, caught_on: np.ndarray
    ) -> None:
        self.weekly, self.coupling = WeeklyLoss(meters), _within_weeks(readings, meters, wiring.area)
        thefts, weekly, count = Hypotheses(readings, caught, caught_on), self.weekly, len(wiring.area)
        area = wiring.area[thefts.customer]
        absent = 1 - wiring.certainty[thefts.customer, None]  # each is judged as if surely on this area's line
        groups = np.split(np.argsort(area, kind="stable"), np.bincount(area).cumsum()[:-1])
        members = (area == np.arange(len(weekly.loss))[:, None]).astype(np.float32)

        def times(values: np.ndarray, matrices: np.ndarray = weekly.precision) -> np.ndarray:
            """Each row times its area's matrix."""
            product = np.empty_like(values)
            for rows, matrix in zip(groups, matrices, strict=False):
                product[rows] = values[rows] @ matrix
            return product

        lower = weekly.precision * (np.tri(readings.weeks) - np.eye(readings.weeks) / 2).astype(np.float32)
        weekly_information = thefts.information(lambda values: times(values, lower))
        together, itself = (each[thefts.customer] * thefts.lasting for each in self.coupling)
        daily_pull = thefts.slope * thefts.since(together - absent * itself)
        daily_information = np.square(thefts.slope) * thefts.since(itself)

        # The rival of every theft: that none of their use passes this area's meter.
        away_odds = np.log(PRIOR_SHARE) - together.sum(1) + (absent[:, 0] - 0.5) * itself.sum(1)
        whole_information = (thefts.kwh * times(thefts.kwh)).sum(1)

        own_odds, claimed, rounds = log_sum(thefts.odds)[0], np.zeros_like(thefts.kwh), []
        for done in range(ROUNDS):
            rest = weekly.loss - members @ claimed
            whitened = (weekly.precision @ rest[:, :, None])[:, :, 0]
            # [areas]: over 1 where the rest of the loss is wilder than expected, and so says less.
            self.misfit = ((whitened * rest).sum(1).clip(0) + 15) / ((weekly.weight > 0).sum(1, np.float32) + 15)
            trust = 1 / self.misfit.clip(0.7)[area, None]
            residual = trust * (whitened[area] + times(claimed - absent * thefts.kwh))
            away = away_odds - (thefts.kwh * residual).sum(1) - trust[:, 0] * whole_information / 2
            on_line = -np.logaddexp(0, away)
            pull = thefts.pull(residual) + daily_pull
            information = trust * weekly_information + daily_information
            evidence, size = (pull - information / 2, 1) if done < RIGID_ROUNDS else thefts.weigh(pull, information)
            odds, chance = log_sum(thefts.odds + evidence)
            stolen, likely = thefts.stolen(chance * size), expit(odds + on_line)
            likely[count:] = 1
            change = likely[:, None] * (1 - absent) * stolen - claimed
            # Where several suspects would make the same change, each makes only their part of it.
            weighted = times(change)
            apart, jointly = members @ (change * weighted).sum(1), ((members @ change) * (members @ weighted)).sum(1)
            step = STEP if done < RIGID_ROUNDS else np.minimum((apart + 1) / (jointly.clip(0) + 1), STEP)[area, None]
            claimed += step * change
            rounds.append(np.logaddexp(odds + on_line, own_odds + away + on_line)[:count])

        # Log odds: from their own readings; with the loss, were they its only suspect; and beside the other suspects.
        self.own_odds, self.lone_odds, self.odds = own_odds[:count], rounds[0], rounds[-1]
        self.onsets = thefts.onsets
        self.drops, self.lowest = (
            Drops(each.size[:count], each.error[:count]) for each in (thefts.drops, thefts.lowest)
        )
        # If it is a theft.
        self.onset_chance = chance[:count] @ np.eye(len(self.onsets.week), dtype=np.float32)[thefts.onset]
        self.way_chance = chance[:count] @ np.eye(len(WAYS), dtype=np.float32)[thefts.way]
        self.size = (chance * size)[:count].sum(1)
        self.stolen = stolen[:count].clip(0)  # [customers, weeks], kWh a day
        self.rest = weekly.loss - members @ claimed  # [areas, weeks]: what no theft, past or present, accounts for
