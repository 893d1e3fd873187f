"""Why a customer is on the list, in plain words. Every figure in them comes from that customer's data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.monthly.district import District
from datamodules.running import Running, known_mean, ratio
from datamodules.tables.model import ALARMS, REGISTERS, SLOTS_PER_DAY, Tables
from meterhound.scoring.history import Fall

MOST_REASONS = 3


@dataclass(frozen=True)
class Sign:
    applies: np.ndarray  # [customers]
    wording: Callable[..., str]
    figures: tuple[np.ndarray, ...]  # each [customers]; the wording's arguments


def _per(fall: Fall) -> str:
    return "a day" if fall.unit == "D" else "a month"


def fall_signs(fall: Fall) -> Iterator[Sign]:
    per = _per(fall)
    yield Sign(
        fall.clear,
        lambda before, after, date, others: (
            f"Use fell from {before:.1f} to {after:.1f} kWh {per} around {date}, "
            f"while their neighbours' changed by {others:+.0%}."
        ),
        (fall.before, fall.after, fall.times[fall.at].astype(str), fall.neighbours),
    )


def loss_signs(fall: Fall, district: District) -> Iterator[Sign]:
    supplied, lost = (values[fall.first : fall.first + fall.end] for values in district.balance)
    jump = Running(lost).of_columns(district.area).step(fall.at, 21)
    yield Sign(
        fall.clear & (jump > 0.4 * (fall.before - fall.after)),
        "The area's line loss rose by {:.1f} kWh a day at the same time.".format,
        (jump,),
    )
    alarms = district.alarm_counts(fall.first + fall.end - 90, fall.first + fall.end)
    names = np.array([name.replace("_", " ") for name in ALARMS])
    yield Sign(
        alarms.sum(1) > 0,
        lambda count, name: f"{count} meter alarm{'s, chiefly' if count > 1 else ','} '{name}' in the last 90 days.",
        (alarms.sum(1), names[alarms.argmax(1)]),
    )
    rate = ratio(*(np.nansum(values[fall.period_start :], axis=0) for values in (lost, supplied)))[district.area]
    yield Sign(rate > 0.09, "The area lost {:.0%} of its supply in this period.".format, (rate,))


def shape_signs(tables: Tables, fall: Fall) -> Iterator[Sign]:
    """What half-hourly readings show within the days of the period."""
    days = tables.series.values.reshape(len(fall.at), -1, SLOTS_PER_DAY)
    start, stop = fall.first + fall.period_start, fall.first + fall.end
    now, past = days[:, start:stop], days[:, fall.first : start : 5]
    hours = (now == 0).sum((1, 2)) / 2
    yield Sign(hours >= 4, "The meter read zero for {:g} hours of this period.".format, (hours,))
    flat = ((np.fmax.reduce(now, 2) == np.fmin.reduce(now, 2)) & (np.fmax.reduce(now, 2) > 0)).sum(1)
    yield Sign(flat > 1, "Every reading of the day was the same on {} days.".format, (flat,))

    def roughness(load: np.ndarray) -> np.ndarray:
        return known_mean(np.abs(np.diff(np.log(load.clip(0) + 0.01))).reshape(len(load), -1), 1)

    def busiest_hour(load: np.ndarray) -> np.ndarray:
        hourly = np.nansum(load, axis=1).reshape(len(load), 24, 2).sum(2)
        return (hourly + np.roll(hourly, 1, 1) + np.roll(hourly, -1, 1)).argmax(1)

    if past.size:
        rougher = ratio(roughness(now), roughness(past))
        yield Sign(rougher > 1.3, "Readings jump about {:.1f} times as much as they used to.".format, (rougher,))
        was, hour = busiest_hour(past), busiest_hour(now)
        moved = np.isfinite(rougher) & (flat < 2) & (np.abs((hour - was + 12) % 24 - 12) >= 6)
        yield Sign(moved, "The busiest hour moved from {:02d}:00 to {:02d}:00.".format, (was, hour))


def register_signs(tables: Tables, fall: Fall) -> Iterator[Sign]:
    month = fall.first + fall.period_start
    before, now = tables.series.values[:, max(month - 1, 0)], tables.series.values[:, month]
    moved = np.nan_to_num(np.abs(now - before))
    register, rows = moved.argmax(1), np.arange(len(now))
    names = np.array([name.replace("_", " ") for name in REGISTERS])
    yield Sign(
        moved.max(1) > 0.1 * np.nansum(before, axis=1),
        "The {} register moved most, from {:.0f} to {:.0f} kWh.".format,
        (names[register], before[rows, register], now[rows, register]),
    )


def level_signs(fall: Fall, area: np.ndarray) -> Iterator[Sign]:
    """The last two always apply, so that nobody has fewer than two reasons."""
    now, per = fall.kwh[fall.period_start :], _per(fall)
    if fall.unit == "D":
        zeros = (now == 0).sum(0)
        yield Sign(zeros > 1, "The meter recorded nothing on {} days of this period.".format, (zeros,))
    level, past = known_mean(now), known_mean(fall.kwh[: fall.period_start])
    typical = pd.Series(level).groupby(area).transform("median").to_numpy()
    always = np.ones(len(level), bool)
    yield Sign(always, f"They use {{:.1f}} kWh {per}; a typical neighbour uses {{:.1f}}.".format, (level, typical))
    yield Sign(
        always,
        lambda mean: (
            f"Before this period they averaged {mean:.1f} kWh {per}." if mean >= 0 else "They have no earlier readings."
        ),
        (past,),
    )


def reasons(tables: Tables, fall: Fall, area: np.ndarray, wanted: np.ndarray, district: District | None) -> np.ndarray:
    """[customers]: for those `wanted`, the strongest few signs as sentences."""
    signs = [*fall_signs(fall)]
    if district is not None:
        signs += loss_signs(fall, district)
    if tables.series.times.dtype == "datetime64[m]":
        signs += shape_signs(tables, fall)
    if tables.series.values.shape[2] == len(REGISTERS):
        signs += register_signs(tables, fall)
    signs += level_signs(fall, area)

    text, given = np.full(len(area), "", object), np.zeros(len(area), int)
    for sign in signs:
        chosen = np.flatnonzero(wanted & sign.applies & (given < MOST_REASONS))
        sentences = map(sign.wording, *(figure[chosen].tolist() for figure in sign.figures))
        text[chosen] += np.array([f"{sentence} " for sentence in sentences], object)
        given[chosen] += 1
    return text
