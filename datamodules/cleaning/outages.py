"""Zeros that neighbours share: a power cut, load-shedding, or a collection that was down.

Thieves do not all stop their meters in the same half hour, day or month. Nothing here looks ahead in time.
"""

import numpy as np

from datamodules.features.neighbours import area_balance, area_codes, area_sums
from datamodules.features.statistics import ratio, run_lengths
from datamodules.tables.model import Tables

# An outage begins when this share of a group, and at least this many, fall to zero at once. The smaller share is for
# load-shedding by blocks.
AT_ONCE = ((0.5, 3), (0.2, 8))
STEADY = 3  # readings without a zero before that: a coarse meter reads zero now and then by itself
LOOK_BACK = 96  # readings, for whether a meter was at zero already before a gap
LONGEST_UNBILLED = 31  # days


def _begins(zero: np.ndarray, steady: int) -> np.ndarray:
    begins = zero.copy()
    for lag in range(1, steady + 1):
        begins[:, lag:] &= ~zero[:, :-lag]
    return begins


def _is_outage(count: np.ndarray, read: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce([count >= np.maximum(share * read, fewest) for share, fewest in AT_ONCE])


def _mark_group(kwh: np.ndarray, group: np.ndarray, witnesses: np.ndarray, begins: np.ndarray, out: np.ndarray) -> None:
    witness = witnesses[group]
    counts = begins[group[witness]].sum(0)
    times = np.flatnonzero(_is_outage(counts, counts))
    read = (~np.isnan(kwh[np.ix_(group[witness], times)])).sum(0)
    likely = _is_outage(counts[times], read)
    for time, among in zip(times[likely], read[likely], strict=True):
        before = group, slice(max(time - LOOK_BACK, 0), time)
        earlier = np.pad(np.where(out[before], np.nan, kwh[before]), ((0, 0), (1, 0)), constant_values=np.inf)
        last = earlier[np.arange(len(group)), -1 - (~np.isnan(earlier[:, ::-1])).argmax(1)]
        struck = ~(kwh[group, time] > 0) & ((last != 0) | (earlier[:, -STEADY:] > 0).any(1))
        counted = witness & begins[group, time] & (last != 0)
        # Where no earlier reading tells an outage from empty homes, it takes a majority.
        if not _is_outage((counted & np.isfinite(last)).sum(), among) and 2 * counted.sum() <= among:
            continue
        rows, counted = group[struck], counted[struck]
        # It is over when most of them are back. Whoever stays at zero after that has to answer for it.
        still = np.ones(len(rows), bool)
        for now in range(time, kwh.shape[1]):
            still &= ~(kwh[rows, now] > 0)
            if 4 * (still & counted).sum() <= counted.sum():
                break
            out[rows, now] |= still & (kwh[rows, now] == 0)


def shared_zeros(kwh: np.ndarray, area: np.ndarray, witnesses: np.ndarray) -> np.ndarray:
    """[customers, times]: the zeros of outages, in one area or across all. Only the `witnesses` can show one."""
    zero = kwh == 0
    out, begins = np.zeros_like(zero), _begins(zero, STEADY)
    areas = np.split(np.argsort(area, kind="stable"), np.bincount(area).cumsum()[:-1])
    for group in [*areas, np.arange(len(area))] if len(areas) > 1 else areas:
        _mark_group(kwh, group, witnesses, begins, out)
    return out


def unbilled_supply(tables: Tables, outage: np.ndarray) -> np.ndarray:
    """[customers, days]: the outage's zeros on days when the area drew that energy all the same."""
    times, area = tables.series.times, area_codes(tables)[0]
    supplied, lost = area_balance(tables, times[0], len(times))
    silent = area_sums(outage.T.astype(np.float32), area) / np.bincount(area)
    return outage & (ratio(lost, supplied) > 0.1 + 0.4 * silent).T[area]


def outlasts_a_fault(kwh: np.ndarray) -> np.ndarray:
    """A collection is mended within a month. After that, energy that is supplied and not billed is worth a visit."""
    return run_lengths(~(kwh > 0)) > LONGEST_UNBILLED
