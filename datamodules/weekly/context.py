"""A week against the customer's own earlier weeks, less what changed for everyone.

Theft starts and then lasts. So for each week we look for the earlier week where the customer changed most, and
describe that change: a scaled meter lowers every quantile at once, while an empty home keeps its standby load.
"""

from functools import reduce

import numpy as np
import pandas as pd

from datamodules.features.change_points import best_time
from datamodules.features.named import Columns, Features, prefixed
from datamodules.features.running import Running
from datamodules.features.statistics import known_mean
from datamodules.weekly.hand_features import GROUPS, hand_features

HISTORY_WEEKS = 52
BASELINE_WEEKS = 6
FEWEST_READINGS = 0.25  # a week with a smaller share of its readings says nothing as history
PRIOR_NEIGHBOURS = 15  # what the training data's season counts for, beside the neighbours at hand
LEVEL, STEPS, TEXTURE, SHAPE = (GROUPS[name] for name in ("level", "steps", "texture", "shape"))
NOT_SHAPE, QUANTILE_LEVELS, ROUGHNESS = slice(SHAPE.start), slice(2, LEVEL.stop), slice(STEPS.start, TEXTURE.stop)


def weekly_summaries(filled: np.ndarray, known: np.ndarray) -> Features:
    """[customers, weeks, 7, 48] and which weeks are known → values of [weeks, customers, features]."""
    found, names = hand_features(filled[known])
    summaries = np.full((*known.shape, found.shape[1]), np.nan, np.float32)
    summaries[known] = found
    return Features(np.ascontiguousarray(summaries.swapaxes(0, 1)), names)


def common_steps(summaries: np.ndarray, level: slice) -> tuple[np.ndarray, np.ndarray]:
    """Each week's change in level that customers share, [weeks, features], and how many showed it.

    Week on week, since thieves build up over a year but few start in any one week.
    """
    steps = np.diff(summaries[:, :, level], axis=0, prepend=np.float32(np.nan))
    small = np.where(np.abs(steps) < 0.7, steps, np.nan)
    return np.nan_to_num(known_mean(small, axis=1)), (~np.isnan(steps[:, :, :1])).sum(1)


def usual_season(summaries: np.ndarray, periods: pd.PeriodIndex, level: slice = LEVEL) -> list[list[float]]:
    """`common_steps` by week of the year, for files with too few customers to show their own."""
    steps = pd.DataFrame(common_steps(summaries, level)[0]).groupby(periods.week.to_numpy()).mean()
    return steps.reindex(range(1, 54), fill_value=0).astype(float).round(4).to_numpy().tolist()


def less_season(
    summaries: np.ndarray, periods: pd.PeriodIndex, usual: list[list[float]], level: slice = LEVEL
) -> np.ndarray:
    steps, neighbours = common_steps(summaries, level)
    prior = np.array(usual)[periods.week.to_numpy() - 1]
    season = ((neighbours * steps + PRIOR_NEIGHBOURS * prior) / (neighbours + PRIOR_NEIGHBOURS)).cumsum(0)
    adjusted = summaries.copy()
    adjusted[:, :, level] -= season[:, None].astype(np.float32)
    return adjusted


def shape_match(now: np.ndarray, then: np.ndarray) -> Columns:
    """How like its old self the daily shape is, and how like its old self backwards."""
    now, then = now[..., SHAPE], then[..., SHAPE]
    sizes = np.linalg.norm(now, axis=-1) + 1e-2, np.linalg.norm(then, axis=-1) + 1e-2
    forwards, backwards = ((now * old).sum(-1) / (sizes[0] * sizes[1]) for old in (then, then[..., ::-1]))
    return {"likeness": forwards, "reversal": backwards - forwards, "shape_size": np.log(sizes[0] / sizes[1])}


def level_summary(change: np.ndarray) -> Columns:
    """How far the quantiles moved together: the least fall, the mean, and their disagreement."""
    levels = change[..., QUANTILE_LEVELS]
    return {"least": levels.max(-1), "mean": levels.mean(-1), "disagreement": levels.std(-1)}


def joint_fall(change: np.ndarray) -> np.ndarray:
    """The quantiles' least fall, plus their mean fall."""
    levels = change[..., QUANTILE_LEVELS]
    # NumPy is slow to reduce along a short last axis.
    return -(reduce(np.maximum, np.moveaxis(levels, -1, 0)) + levels.mean(-1))


class Histories:
    def __init__(self, summaries: Features, adjusted: np.ndarray) -> None:
        (self.summaries, self.names), self.adjusted, self.running = summaries, adjusted, Running(adjusted)
        self.moves = Running(np.abs(np.diff(adjusted, axis=0, prepend=np.float32(np.nan))).clip(max=1))
        weeks = np.arange(len(adjusted))[:, None]
        self.baselines = self.running.mean(weeks - BASELINE_WEEKS, weeks)
        self.onsets = adjusted - self.running.mean(weeks - 2, weeks)
        # How suddenly the whole load fell, and how suddenly its texture changed, in each week.
        self.sudden_fall = joint_fall(self.onsets)
        self.sudden_texture = np.abs(self.onsets[..., STEPS.start : TEXTURE.start + 5]).mean(-1)

    def _named(self, prefix: str, summaries: np.ndarray, group: slice = slice(None)) -> Columns:
        return prefixed(prefix, dict(zip(self.names[group], summaries.T[group], strict=True)))

    def features(self, week: int, customers: np.ndarray) -> Features:
        running, end = self.running.of_columns(customers), week + 1
        first = max(end - HISTORY_WEEKS, 0)
        starts = np.arange(first, end)[:, None]
        now, earlier = self.adjusted[week, customers], running.mean(first, week)
        noise = self.moves.mean(first, end)[customers] + 0.02

        since, before = running.mean(starts, end), self.baselines[first:end, customers]
        change, lasting = since - before, np.minimum(end - starts, 6) ** 0.25
        fall = joint_fall(change)
        forwards, reversal, _ = shape_match(since, before).values()
        texture = np.abs(change[..., ROUGHNESS] / noise[:, ROUGHNESS]).mean(-1)
        sudden_fall, sudden_texture = (each[first:end, customers] for each in (self.sudden_fall, self.sudden_texture))
        candidates = {
            "level": np.minimum(sudden_fall, 1.5 * fall) + 0.2 * fall,
            "texture": lasting * (texture + reversal - forwards) + 4 * sudden_texture,
        }

        columns = {
            **self._named("week", self.summaries[week, customers]),
            "history": running.count(first, week)[:, 0],
            **self._named("against_history", now - earlier, NOT_SHAPE),
            **prefixed("against_history", shape_match(now, earlier)),
            **prefixed("against_start", shape_match(now, running.mean(first, min(first + BASELINE_WEEKS, week)))),
            **self._named("noise", noise, slice(0, LEVEL.stop, 3)),
            **self._named("last_month", running.mean(end - 4, end), ROUGHNESS),
        }
        rows = np.arange(len(customers))
        for name, strength in candidates.items():
            at = best_time(strength)
            then, after, onset = before[at, rows], since[at, rows], self.onsets[first + at, customers]
            described = {
                "strength": strength[at, rows],
                "age": end - first - at,
                "weeks_before": running.count(first, first + at)[:, 0],
                **self._named("since", change[at, rows], NOT_SHAPE),
                **self._named("onset", onset, slice(TEXTURE.start + 2)),
                **self._named("now", now - then, LEVEL),
                **self._named("after", after, TEXTURE),
                **prefixed("since", level_summary(change[at, rows])),
                **prefixed("onset", level_summary(onset)),
                **prefixed("onset_in_noise", level_summary(onset / noise)),
                **prefixed("now", level_summary(now - then)),
                **prefixed("against_all_before", level_summary(after - running.mean(first, first + at))),
                **prefixed("since", shape_match(after, then)),
                **prefixed("now", shape_match(now, then)),
                **prefixed("now_against_since", shape_match(now, after)),
                "onset_texture": np.abs(onset / noise)[:, ROUGHNESS].mean(1),
            }
            columns |= prefixed(f"{name}_change", described)
        return Features.of(columns)


def context_features(summaries: Features, adjusted: np.ndarray, customers: np.ndarray, weeks: np.ndarray) -> Features:
    """Each row's, from its own week and earlier ones alone."""
    histories = Histories(summaries, adjusted)
    return Features.of_blocks([histories.features(week, customers[weeks == week]) for week in np.unique(weeks)], weeks)
