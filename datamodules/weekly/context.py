"""A week against the customer's own earlier weeks, less what changed for everyone.

Theft starts and then lasts. So for each week we look for the earlier week where the customer changed most, and
describe that change: a scaled meter lowers every quantile at once, while an empty home keeps its standby load.
"""

import numpy as np
import pandas as pd

from datamodules.running import Running, best_time, known_mean
from datamodules.weekly.hand_features import GROUPS, hand_features

HISTORY_WEEKS = 52
BASELINE_WEEKS = 6
FEWEST_READINGS = 0.25  # a week with a smaller share of its readings says nothing as history
PRIOR_NEIGHBOURS = 15  # what the training data's season counts for, beside the neighbours at hand
LEVEL, STEPS, TEXTURE, SHAPE = (GROUPS[name] for name in ("level", "steps", "texture", "shape"))
NOT_SHAPE = slice(SHAPE.start)


def weekly_summaries(filled: np.ndarray, known: np.ndarray) -> np.ndarray:
    """[customers, weeks, 7, 48] and which weeks are known → [weeks, customers, features]."""
    found = hand_features(filled[known])
    summaries = np.full((*known.shape, found.shape[1]), np.nan, np.float32)
    summaries[known] = found
    return np.ascontiguousarray(summaries.swapaxes(0, 1))


def common_steps(summaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each week's change in level that customers share, [weeks, features], and how many showed it.

    Week on week, since thieves build up over a year but few start in any one week.
    """
    steps = np.diff(summaries[:, :, LEVEL], axis=0, prepend=np.float32(np.nan))
    small = np.where(np.abs(steps) < 0.7, steps, np.nan)
    return np.nan_to_num(known_mean(small, axis=1)), (~np.isnan(steps[:, :, :1])).sum(1)


def usual_season(summaries: np.ndarray, periods: pd.PeriodIndex) -> list[list[float]]:
    """`common_steps` by week of the year, for files with too few customers to show their own."""
    steps = pd.DataFrame(common_steps(summaries)[0]).groupby(periods.week.to_numpy()).mean()
    return steps.reindex(range(1, 54), fill_value=0).astype(float).round(4).to_numpy().tolist()


def less_season(summaries: np.ndarray, periods: pd.PeriodIndex, usual: list[list[float]]) -> np.ndarray:
    steps, neighbours = common_steps(summaries)
    prior = np.array(usual)[periods.week.to_numpy() - 1]
    season = ((neighbours * steps + PRIOR_NEIGHBOURS * prior) / (neighbours + PRIOR_NEIGHBOURS)).cumsum(0)
    adjusted = summaries.copy()
    adjusted[:, :, LEVEL] -= season[:, None].astype(np.float32)
    return adjusted


def shape_match(now: np.ndarray, then: np.ndarray) -> list[np.ndarray]:
    """How like its old self the daily shape is, and how like its old self backwards."""
    now, then = now[..., SHAPE], then[..., SHAPE]
    sizes = np.linalg.norm(now, axis=-1) + 1e-2, np.linalg.norm(then, axis=-1) + 1e-2
    forwards, backwards = ((now * old).sum(-1) / (sizes[0] * sizes[1]) for old in (then, then[..., ::-1]))
    return [forwards, backwards - forwards, np.log(sizes[0] / sizes[1])]


def level_summary(change: np.ndarray) -> list[np.ndarray]:
    """How far the quantiles moved together: the least fall, the mean, and their disagreement."""
    levels = change[..., 2 : LEVEL.stop]
    return [levels.max(-1), levels.mean(-1), levels.std(-1)]


class Histories:
    def __init__(self, summaries: np.ndarray, adjusted: np.ndarray) -> None:
        self.summaries, self.adjusted, self.running = summaries, adjusted, Running(adjusted)
        self.moves = Running(np.abs(np.diff(adjusted, axis=0, prepend=np.float32(np.nan))).clip(max=1))
        weeks = np.arange(len(adjusted))[:, None]
        self.baselines = self.running.mean(weeks - BASELINE_WEEKS, weeks)
        self.onsets = adjusted - self.running.mean(weeks - 2, weeks)
        # How suddenly the whole load fell, and how suddenly its texture changed, in each week.
        least, mean, _ = level_summary(self.onsets)
        self.sudden_fall = -(least + mean)
        self.sudden_texture = np.abs(self.onsets[..., STEPS.start : TEXTURE.start + 5]).mean(-1)

    def features(self, week: int, customers: np.ndarray) -> np.ndarray:
        running, end = self.running.of_columns(customers), week + 1
        first = max(end - HISTORY_WEEKS, 0)
        starts = np.arange(first, end)[:, None]
        now, earlier = self.adjusted[week, customers], running.mean(first, week)
        noise = self.moves.mean(first, end)[customers] + 0.02

        since, before = running.mean(starts, end), self.baselines[first:end, customers]
        change, lasting = since - before, np.minimum(end - starts, 6) ** 0.25
        least, mean, _ = level_summary(change)
        forwards, reversal, _ = shape_match(since, before)
        texture = np.abs(change / noise)[..., STEPS.start : TEXTURE.stop].mean(-1)
        candidates = (
            np.minimum(self.sudden_fall[first:end, customers], -1.5 * (least + mean)) - 0.2 * (least + mean),
            lasting * (texture + reversal - forwards) + 4 * self.sudden_texture[first:end, customers],
        )

        columns = [
            self.summaries[week, customers],
            running.count(first, week)[:, 0],
            (now - earlier)[:, NOT_SHAPE],
            *shape_match(now, earlier),
            *shape_match(now, running.mean(first, min(first + BASELINE_WEEKS, week))),
            noise[:, LEVEL][:, ::3],
            running.mean(end - 4, end)[:, STEPS.start : TEXTURE.stop],
        ]
        rows = np.arange(len(customers))
        for strength in candidates:
            at = best_time(strength)
            then, onset, moved = before[at, rows], self.onsets[first + at, customers], change[at, rows]
            columns += [
                strength[at, rows],
                end - first - at,
                running.count(first, first + at)[:, 0],
                moved[:, NOT_SHAPE],
                onset[:, : TEXTURE.start + 2],
                (now - then)[:, LEVEL],
                since[at, rows][:, TEXTURE],
                *level_summary(moved),
                *level_summary(onset),
                *level_summary(onset / noise),
                *level_summary(now - then),
                *level_summary(since[at, rows] - running.mean(first, first + at)),
                *shape_match(since[at, rows], then),
                *shape_match(now, then),
                *shape_match(now, since[at, rows]),
                np.abs(onset / noise)[:, STEPS.start : TEXTURE.stop].mean(1),
            ]
        return np.column_stack(columns).astype(np.float32)


def context_features(
    summaries: np.ndarray, adjusted: np.ndarray, customers: np.ndarray, weeks: np.ndarray
) -> np.ndarray:
    """[rows, features], each from its own week and earlier ones alone."""
    histories, order = Histories(summaries, adjusted), np.argsort(weeks, kind="stable")
    blocks = [histories.features(week, customers[weeks == week]) for week in np.unique(weeks)]
    return np.concatenate(blocks)[np.argsort(order)]
