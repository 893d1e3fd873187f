"""A customer's several meters or registers, added up."""

from collections.abc import Collection

import numpy as np

Energy = dict[str, np.ndarray]  # by channel: [meters or customers, times]


def _in_service(known: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(known, axis=-1) & np.maximum.accumulate(known[..., ::-1], axis=-1)[..., ::-1]


def take_turns(parts: np.ndarray) -> None:
    """In place, for [registers, times]: a day and a night register are never read together, and each is 0 meanwhile."""
    known = ~np.isnan(parts)
    groups: list[tuple[list[int], np.ndarray]] = []
    for row in np.flatnonzero(known.any(axis=1)).tolist():
        for members, read in groups:
            if (known[row] & read).sum() <= 0.01 * min(known[row].sum(), read.sum()):
                members.append(row)
                read |= known[row]
                break
        else:
            groups.append(([row], known[row].copy()))
    for members, read in groups:
        if len(members) > 1:
            parts[members] = np.where(read & ~known[members], 0, parts[members])


def take_turns_by_customer(parts: np.ndarray, starts: np.ndarray, exports: np.ndarray) -> None:
    """Likewise for [meters, times], in which each customer's rows begin at one of `starts`."""
    known = ~np.isnan(parts)
    gappy = np.logical_or.reduceat((_in_service(known) & ~known).any(axis=1), starts)
    stops = np.append(starts[1:], len(parts))
    for start, stop in zip(starts[gappy], stops[gappy], strict=True):
        for flow in (False, True) if stop - start > 1 else ():
            rows = start + np.flatnonzero(exports[start:stop] == flow)
            take_turns(own := parts[rows])
            parts[rows] = own


def add_up(parts: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Sums of consecutive rows of [rows, times]. A gap in a row that is in service is a gap in the sum."""
    known = ~np.isnan(parts)
    sums = np.add.reduceat(np.where(_in_service(known), parts, 0), starts)
    return np.where(np.logical_or.reduceat(known, starts), sums, np.nan)


def total_of(energy: Energy, channels: Collection[str]) -> np.ndarray | None:
    """A gap in any register that a customer has is a gap in the total."""
    parts = [energy[name] for name in channels if name in energy]
    if len(parts) <= 1:
        return parts[0] if parts else None
    unknown = np.isnan(parts)
    lacking = (unknown & ~unknown.all(axis=2, keepdims=True)).any(axis=0) | unknown.all(axis=0)
    return np.where(lacking, np.nan, np.nansum(parts, axis=0))
