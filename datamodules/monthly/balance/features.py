"""`data.features=balance`: the joint model's findings, the shape of each fall, and the context on corrected records."""

import numpy as np
import pandas as pd
from scipy.special import expit

from datamodules.features.named import Columns, prefixed
from datamodules.features.statistics import ratio
from datamodules.monthly.balance.attribution import log_sum
from datamodules.monthly.balance.model import Balance
from datamodules.monthly.balance.onsets import RAMPS
from datamodules.monthly.balance.readings import WEEK, Readings, by_week
from datamodules.monthly.context import context_features

LATELY = slice(-4, None)  # weeks


def _mean(values: np.ndarray, weights: np.ndarray, axis: int = 0) -> np.ndarray:
    return (values * weights).sum(axis) / (weights.sum(axis, np.float32) + 1e-9)


def _alarm_at_onset(balance: Balance) -> np.ndarray:
    readings, found = balance.readings, balance.attribution
    customer, day, kind = balance.district.alarms
    tampering = (readings.first <= day) & (day < readings.stop) & (kind > 0)
    alarms = np.zeros((len(readings.level), readings.weeks), np.float32)
    alarms[customer[tampering], (day[tampering] - readings.first) // WEEK] = 1
    near = np.abs(np.arange(readings.weeks)[:, None] - found.onsets.first_week) <= 1
    return (alarms @ near.astype(np.float32) * found.onset_chance).sum(1)


def joint_features(balance: Balance) -> Columns:
    """What the area's loss says."""
    readings, meters, area, found = balance.readings, balance.meters, balance.wiring.area, balance.attribution
    onsets, chance, weekly, likely = found.onsets, found.onset_chance, found.weekly, expit(found.odds)
    stolen, later = found.stolen[:, LATELY].mean(1), np.arange(readings.weeks) >= onsets.week[chance.argmax(1), None]
    rest, load = (_mean(each[:, LATELY], weekly.weight[:, LATELY], 1) for each in (found.rest, weekly.load))
    usual_rate = _mean(found.rest, weekly.weight, 1) / meters.usual_load
    together, itself = found.coupling
    if_metered = {
        "lone_evidence": found.lone_odds - found.own_odds,
        "evidence": found.odds - found.own_odds,
        "stolen_in_noise": stolen / meters.noise[area],
        "misfit": found.misfit[area],
        "rest_rate": ratio(rest, load)[area],
        "rest_rise": ((rest - usual_rate * load) / meters.noise)[area],
        "coupling_information": itself.sum(1),
        **{
            f"coupling_{name}": (together * weeks).sum(1) / np.sqrt((itself * weeks).sum(1) + 0.01)
            for name, weeks in {"since": later, "before": ~later, "always": True}.items()
        },
    }
    return {name: np.where(meters.metered[area], values, np.nan) for name, values in if_metered.items()} | {
        "own_odds": found.own_odds,
        "odds": found.odds,
        "age": chance @ (readings.weeks - onsets.week),
        "older": chance[:, 0],
        "gradual": chance @ (onsets.ramp > 2),
        "onset_certainty": chance.max(1),
        "own_evidence": (chance * found.drops.evidence).sum(1),
        "alarm_at_onset": _alarm_at_onset(balance),
        "way_share": found.way_chance[:, 0],
        "way_erratic": found.way_chance[:, 2],
        "size": found.size,
        "stolen_kwh": stolen,
        "stolen_share": stolen / (stolen + by_week(readings.kwh)[LATELY].mean((0, 1)) + 0.01),
        "at_home": balance.wiring.at_home,
        "on_line": balance.wiring.certainty,
        "likely_neighbours": (np.bincount(area, likely)[area] - likely) / np.bincount(area)[area],
        **{f"best_evidence_{ramp}": found.drops.evidence[:, onsets.ramp == ramp].max(1, initial=-12) for ramp in RAMPS},
    }


class WeeklyUse:
    """Measures of each week, [weeks, customers]. An empty home loses its peaks; a theft cuts the base load too."""

    def __init__(self, readings: Readings) -> None:
        days, nights = by_week(readings.filled), by_week(readings.filled * readings.valley_share)
        self.log_days = np.log(days + 0.05 * readings.level + 0.01)
        self.measures = {
            "mean": days.mean(1),
            "low": days.min(1),
            "high": days.max(1),
            "valley": nights.mean(1),
            "valley_low": nights.min(1),
            "peak": days.mean(1) - nights.mean(1),
            "jitter": np.abs(np.diff(self.log_days, axis=1)).mean(1) + 0.02,
        }


def drop_features(balance: Balance, use: WeeklyUse) -> Columns:
    """How far each measure dropped: at the joint model's onset, and at the one that the readings alone suggest."""
    found, weeks = balance.attribution, balance.readings.weeks
    onsets, known = found.onsets, {"mean": found.drops, "low": found.lowest}
    drops = {name: known.get(name) or onsets.drops(values) for name, values in use.measures.items()}
    evidence = np.mean([drops[name].evidence for name in ("low", "high", "valley_low", "peak")], axis=0)
    evidence[:, 0] = -12
    chance, sudden = log_sum(1.5 * evidence)[1], onsets.ramp == 1
    age = chance @ (weeks - onsets.week).astype(np.float32)
    features = {
        "evidence": log_sum(evidence)[0],
        "age": age,
        "gradual": chance @ (onsets.ramp > 2),
        "same_onset": (chance * found.onset_chance).sum(1),
    }
    for name, (size, error) in drops.items():
        for onset, weights in {"joint": found.onset_chance, "own": chance}.items():
            features[f"{name}_{onset}"] = (weights * size).sum(1)
            features[f"{name}_{onset}_z"] = (weights * size / error).sum(1)
        if name != "mean":
            features[f"{name}_less_mean"] = features[f"{name}_own"] - features["mean_own"]
        if name in ("mean", "low", "valley_low"):  # has it come back?
            steps, week = (size / error)[:, sudden], onsets.week[sudden]
            features[f"{name}_latest_rise"] = np.where(week >= weeks - 3, steps, 9).min(1)
            features[f"{name}_rise_since"] = np.where(week > weeks - age[:, None] + 1, steps, 0).min(1)
    return features


def level_features(readings: Readings, use: WeeklyUse, age: np.ndarray) -> Columns:
    """The latest weeks against those before an onset of this age. A home that is empty has been as low before."""
    weeks, onset = np.arange(readings.weeks)[:, None], np.rint(readings.weeks - age).clip(1)
    before, since = weeks < onset, weeks >= onset
    just_before, lately = before & (weeks >= onset - 10), since & (weeks >= readings.weeks - 4)
    logs = {
        name: np.log(use.measures[name] + 0.03 * readings.level + 0.01)
        for name in ("mean", "low", "high", "valley_low")
    }
    features: Columns = {}
    for name, values in logs.items():
        now = _mean(values, lately)
        features |= {
            f"{name}_against_least": now - np.where(before, values, 99).min(0),
            f"{name}_against_just_before": now - _mean(values, just_before),
            f"{name}_against_before": now - _mean(values, before),
            f"{name}_against_first": now - values[:8].mean(0),
            f"{name}_rank": _mean(values < now, before),
            f"{name}_spread_since": np.sqrt(_mean(np.square(values - _mean(values, since)), since)),
        }
    spread, shares = logs["high"] - logs["low"], by_week(readings.valley_share)
    share, share_jitter = shares.mean(1), shares.std(1)
    steps = np.diff(use.log_days[-8:].reshape(-1, len(age)), axis=0)
    return features | {
        "range_now": _mean(spread, lately),
        "range_change": _mean(spread, lately) - _mean(spread, before),
        "range": spread[-8:].mean(0),
        "skew": (logs["high"] + logs["low"] - 2 * logs["mean"])[-8:].mean(0),
        "valley_share_change": _mean(share, lately) - _mean(share, before),
        "valley_share_jitter": share_jitter[LATELY].mean(0),
        "valley_share_jitter_change": np.log(
            (_mean(share_jitter, since) + 0.003) / (_mean(share_jitter, before) + 0.003)
        ),
        "low_kwh": use.measures["low"][LATELY].mean(0),
        "valley_low_kwh": use.measures["valley_low"][LATELY].mean(0),
        "step_autocorrelation": (steps[1:] * steps[:-1]).sum(0) / (np.square(steps).sum(0) + 1e-3),
        "weekday_pattern": use.log_days[-8:].mean(0).std(0),
        "repeated_days": (np.abs(steps[-28:]) < 0.003).mean(0),
    }


def balance_features(balance: Balance) -> pd.DataFrame:
    use = WeeklyUse(balance.readings)
    drops = drop_features(balance, use)
    columns = prefixed("joint", joint_features(balance)) | prefixed("drop", drops)
    columns |= prefixed("level", level_features(balance.readings, use, drops["age"]))
    context = context_features(balance.corrected(), balance.readings.stop)
    return pd.DataFrame(columns, dtype=np.float32).join(context)
