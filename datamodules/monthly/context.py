"""A customer against their own past, their neighbours, and their area's energy balance.

An honest fall in use lowers what the area is supplied. A theft lowers only what it is billed, so its loss rises on
the same day and by as much. While the theft lasts, the loss also follows the thief's own ups and downs.
"""

from functools import partial

import numpy as np
import pandas as pd

from datamodules.features.change_points import best_time, lasting_drops
from datamodules.features.named import Columns
from datamodules.features.neighbours import own_and_shared
from datamodules.features.running import Index, Running, at_all_times
from datamodules.features.statistics import known_mean, ratio, robust_spread
from datamodules.monthly.district import District

HISTORY_DAYS = 365
BASELINE_DAYS = 60  # before a change, to set the level that it is measured from
SHORTEST_CHANGE = 5
CHANGES = ("lasting", "sudden", "balanced")


def less_trend(values: np.ndarray, reach: int = 7) -> np.ndarray:
    running = Running(values)
    return values - at_all_times(lambda days: running.mean(days - reach, days + reach + 1), *values.shape)


def slope(values: np.ndarray, on: np.ndarray) -> np.ndarray:
    return np.nan_to_num(ratio(known_mean(values * on), known_mean(on * on + 0 * values)))


class AreaBalance:
    """Each area's loss beyond the share that is usual for it, over a window of [days, areas]."""

    def __init__(self, supplied: np.ndarray, lost: np.ndarray) -> None:
        rate = (lost / supplied).astype(np.float32)
        supplied = np.where(np.isnan(rate), np.nan, supplied).astype(np.float32)
        wobble = less_trend(rate)
        noise = robust_spread(wobble) + 1e-4
        rate -= wobble - wobble.clip(-4 * noise, 4 * noise)  # a failed collection is one wild day
        days = np.arange(len(rate))[:, None]
        self.rate = Running(rate)
        self.best_rate = np.fmin.reduce(self.rate.mean(np.minimum(days, len(rate) - 21), days + 21))
        excess = (rate - self.best_rate) * supplied
        self.excess = Running(excess)
        self.noise = noise * known_mean(supplied)
        # Day to day, net of what the load alone explains.
        wobble, load = less_trend(excess), less_trend(supplied)
        self.wobble = wobble - slope(wobble, load) * load


class Window:
    """The history before day `stop`, as [days, customers]."""

    def __init__(self, district: District, stop: int) -> None:
        self.district, self.first = district, max(stop - HISTORY_DAYS, 0)
        self.end, area = stop - self.first, district.area
        self.days = np.arange(self.end)[:, None]
        kwh, peak = (district.values[:, self.first : stop, channel].T.clip(0).copy() for channel in (0, 1))
        self.level = known_mean(kwh)
        own, season = own_and_shared(kwh, area)
        own -= known_mean(own)
        self.own, self.kwh, self.peak = Running(own), Running(kwh), Running(peak)
        adjusted, season = kwh * np.exp(-season), np.exp(season)
        self.adjusted, self.season = Running(adjusted), Running(season)
        jitter = less_trend(own, 3)
        self.jitter, self.zeros = Running(np.abs(jitter)), Running(np.where(np.isnan(kwh), np.nan, kwh == 0))
        self.noise = robust_spread(jitter) + 0.05
        self.own_days = own

        self.balance = AreaBalance(*(values[self.first : stop] for values in district.balance))
        self.excess = self.balance.excess.of_columns(area)
        wobble, loss = less_trend(adjusted) * season, self.balance.wobble
        variance = np.square(robust_spread(loss) + 1e-3)
        weight, precision = ((each / variance).take(area, axis=1) for each in (loss, ~np.isnan(loss)))
        self.together, self.variation = Running(weight * wobble), Running(precision * wobble * wobble)

    def fall(self, at: Index, width: int) -> np.ndarray:
        """kWh a day by which use fell at `at`, the season aside."""
        return -self.adjusted.step(at, width) * self.season.mean(at, at + width)

    def jump_noise(self, width: int) -> np.ndarray:
        """How much the area's loss moves anyway, between stretches of this width."""
        return (robust_spread(self.balance.excess.step(self.days, width)) + self.balance.noise / width**0.5)[
            self.district.area
        ]

    def coupling(self, start: Index, stop: Index) -> tuple[np.ndarray, np.ndarray]:
        """The kWh lost for each extra kWh recorded, and its t statistic. Positive if a share is stolen."""
        together, variation = self.together.sum(start, stop), self.variation.sum(start, stop).clip(0)
        return together / (variation + 1), together / np.sqrt(variation + 1e-3)


def balance_evidence(fall: np.ndarray, jump: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of the loss having risen by the fall, against its not having moved."""
    fall = fall.clip(0)
    wider = noise * noise + np.square(0.25 * fall)
    return 0.5 * (np.square(jump / noise) - np.square(jump - fall) / wider - np.log(wider / (noise * noise)))


def change_features(window: Window, at: np.ndarray, noises: dict[int, np.ndarray]) -> Columns:
    """What happened on day `at`, which each customer has one of, and since."""
    own, end, before = window.own, window.end, (at - BASELINE_DAYS, at)
    baseline, used = own.mean(*before), window.adjusted.mean(*before)
    missing = (used - window.adjusted.mean(end - 30, end)) * window.season.mean(end - 30, end)
    since = np.where(window.days >= at, window.own_days, np.nan)
    after, jitter = own.mean(at, end), window.jitter.mean(at, end)
    features = {
        "age": end - at,
        "days_before": own.count(0, at),
        "drop": after - baseline,
        "drop_from_all": after - own.mean(0, at),
        "drop_lately": own.mean(end - 10, end) - baseline,
        "drop_in_noise": (after - baseline) / window.noise,
        "highest_since": np.fmax.reduce(since) - baseline,
        "back_to_normal": ratio((since > baseline - 0.1).sum(0, np.int16), own.count(at, end)),
        "sharpness": own.step(at, 3),
        "jitter_since": jitter,
        "jitter_change": np.log((jitter + 0.01) / (window.jitter.mean(*before) + 0.01)),
        "zeros_since": window.zeros.mean(at, end),
        "peak_share_change": ratio(window.peak.sum(at, end), window.kwh.sum(at, end))
        - ratio(window.peak.sum(*before), window.kwh.sum(*before)),
        "missing_kwh": missing,
        "excess_less_missing": (window.excess.mean(end - 30, end) - missing) / noises[28],
    }
    for width, noise in noises.items():
        fall, jump = window.fall(at, width), window.excess.step(at, width)
        features |= {
            f"step_{width}": own.step(at, width),
            f"fall_{width}": fall / noise,
            f"jump_{width}": jump / noise,
            f"jump_per_fall_{width}": jump / (np.abs(fall) + 0.1),
            f"evidence_{width}": balance_evidence(fall, jump, noise),
        }
    features["coupling"], features["coupling_t"] = window.coupling(at, end)
    # What the coupling would be if the whole drop were a stolen share.
    implied = np.expm1(-features["drop"]).clip(0, 9)
    features["share_evidence"] = implied * (window.together.sum(at, end) - implied * window.variation.sum(at, end) / 2)
    day, stop = window.first + at, window.first + end
    features["alarms_then"] = window.district.alarm_counts(day - 5, np.minimum(day + 6, stop)).sum(1)
    features["alarms_since"] = window.district.alarm_counts(day, stop).sum(1)
    return features


def present_features(window: Window) -> Columns:
    own, end, area = window.own, window.end, window.district.area
    rate, stop = window.balance.rate, window.first + end
    features = {
        "history": own.count(0, end),
        "level": window.level,
        "level_now": window.kwh.mean(end - 30, end),
        "level_in_loss_noise": window.level / window.balance.noise[area],
        "noise": window.noise,
        "jitter_now": window.jitter.mean(end - 30, end),
        "zeros_now": window.zeros.mean(end - 30, end),
        "zeros": window.zeros.mean(0, end),
        "peak_share": ratio(window.peak.sum(end - 30, end), window.kwh.sum(end - 30, end)),
        "loss_rate": rate.mean(end - 30, end)[area],
        "excess_rate": (rate.mean(end - 30, end) - window.balance.best_rate)[area],
        "neighbour_level": np.log(window.kwh.mean(end - 30, end) + 0.1)
        - pd.Series(np.log(window.kwh.mean(end - 30, end) + 0.1)).groupby(area).transform("median").to_numpy(),
    }
    for days in (7, 30, 90):
        features[f"last_{days}"] = own.mean(end - days, end)
        features[f"step_back_{days}"] = own.step(end - days, days)
    for days in (14, 30, 90, HISTORY_DAYS):
        features[f"coupling_{days}"], features[f"coupling_t_{days}"] = window.coupling(end - days, end)
    features["neighbours_caught"] = window.district.neighbours_caught(stop - 31 - 180, stop - 31)
    alarms = window.district.alarm_counts(stop - 90, stop)
    return features | {"stopped_alarms": alarms[:, 0], "tamper_alarms": alarms[:, 1:].sum(1)}


def change_strengths(window: Window, loss_noise: np.ndarray, days: np.ndarray) -> np.ndarray:
    """[days, CHANGES, customers]: how strongly a change of each kind shows on each of a column of days."""
    own = window.own
    drop, variance = lasting_drops(own, days, BASELINE_DAYS, (3, SHORTEST_CHANGE))
    # Days are not independent, so a longer stretch soon stops adding certainty.
    lasting = drop / window.noise / np.sqrt(variance + 0.05)
    sudden = -own.step(days, 7) / window.noise * 2
    evidence = balance_evidence(window.fall(days, 12), window.excess.step(days, 12), loss_noise)
    balanced = np.minimum(lasting, 6) + 0.3 * sudden.clip(max=10) + 2 * np.arcsinh(np.nan_to_num(evidence) / 2)
    return np.stack([lasting, np.minimum(sudden, 1.5 * lasting), balanced], axis=1)


def context_features(district: District, stop: int) -> pd.DataFrame:
    """Every customer's features, from the days before `stop` alone."""
    window = Window(district, stop)
    noises = {width: window.jump_noise(width) for width in (5, 12, 28)}
    strengths = at_all_times(partial(change_strengths, window, noises[12]), window.end, len(district.area))

    features, customers = present_features(window), np.arange(len(district.area))
    for name, strength in zip(CHANGES, strengths.swapaxes(0, 1), strict=True):
        at = best_time(strength)
        found = strength[at, customers]
        change = {"strength": found, **change_features(window, at, noises)}
        features |= {f"{name}_{key}": np.where(np.isnan(found), np.nan, value) for key, value in change.items()}
    table = pd.DataFrame(features, dtype=np.float32)
    # One rise in loss has one thief: a stronger claim by a neighbour explains it away.
    rivals = table[["balanced_strength", "coupling_t_90"]].groupby(district.area)
    ranks = rivals.rank(ascending=False).astype(np.float32).add_suffix("_rank")
    # And theft spreads: how many of the neighbours look like thieves too.
    likely = (table["balanced_strength"] > 9).to_numpy(np.float32)
    others = (np.bincount(district.area, likely)[district.area] - likely).astype(np.float32)
    return table.join(ranks).assign(likely_neighbours=others)
