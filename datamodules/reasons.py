"""Why a customer is on the list, in plain words. Every number in them comes from that customer's data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.features.history import Fall
from datamodules.features.statistics import known_mean

MOST_REASONS = 3
PER = {"D": "a day", "M": "a month"}


@dataclass(frozen=True)
class Sign:
    applies: np.ndarray  # [customers]
    wording: Callable[..., str]
    arguments: tuple[np.ndarray, ...] = ()  # of the wording, each [customers]. A sign with an unknown one is not given


def _fall_sign(fall: Fall) -> Sign:
    per = PER[fall.history.unit]
    return Sign(
        fall.clear,
        f"Use fell from {{:.1f}} to {{:.1f}} kWh {per} around {{}}, "
        "while their neighbours' changed by {:+.0%}.".format,
        (fall.before, fall.after, fall.history.times[fall.at].astype(str), fall.neighbours),
    )


def _level_signs(fall: Fall) -> Iterator[Sign]:
    """Two of these always apply, so that nobody has fewer than two reasons."""
    history = fall.history
    now, per = fall.kwh[history.period_start :], PER[history.unit]
    if history.unit == "D":
        zeros = (now == 0).sum(0)
        yield Sign(zeros > 1, "The meter recorded nothing on {} days of this period.".format, (zeros,))
    level, past = known_mean(now), known_mean(fall.kwh[: history.period_start])
    typical = pd.Series(level).groupby(fall.area).transform("median").to_numpy()
    yield Sign(level >= 0, f"They use {{:.1f}} kWh {per}; a typical neighbour uses {{:.1f}}.".format, (level, typical))
    yield Sign(np.isnan(level), "They have no reading in this period.".format)
    yield Sign(past >= 0, f"Before this period they averaged {{:.1f}} kWh {per}.".format, (past,))
    yield Sign(np.isnan(past), "They have no earlier readings.".format)


def reasons(fall: Fall, task_signs: Iterable[Sign], wanted: np.ndarray) -> np.ndarray:
    """[customers]: for those `wanted`, the strongest few signs as sentences."""
    text, given = np.full(len(wanted), "", object), np.zeros(len(wanted), int)
    for sign in (_fall_sign(fall), *task_signs, *_level_signs(fall)):
        known = np.logical_and.reduce([np.isfinite(each) for each in sign.arguments if each.dtype.kind == "f"])
        chosen = np.flatnonzero(wanted & sign.applies & known & (given < MOST_REASONS))
        arguments = zip(chosen, *(each[chosen].tolist() for each in sign.arguments), strict=True)
        text[chosen] += np.array([f"{sign.wording(*values)} " for _, *values in arguments], object)
        given[chosen] += 1
    return text
