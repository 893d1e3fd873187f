"""Statistics of many series that pass over gaps. A series with nothing to go on gives NaN, quietly."""

import numpy as np


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return top / bottom


def known_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    known = values == values
    return ratio(np.where(known, values, 0).sum(axis), known.sum(axis, dtype=np.result_type(values, np.float32)))


def robust_spread(values: np.ndarray) -> np.ndarray:
    """Over the first axis: a standard deviation about zero that a few wild values hardly move."""
    size = np.abs(values)
    return 1.35 * known_mean(np.minimum(size, 3 * known_mean(size)))


# The rest run along the last axis.


def mean(values: np.ndarray) -> np.ndarray:
    return known_mean(values, -1)


def centred(values: np.ndarray) -> np.ndarray:
    return values - mean(values)[..., None]


def steps(values: np.ndarray) -> np.ndarray:
    return np.diff(values, axis=1, prepend=np.float32(np.nan))


def spread(values: np.ndarray) -> np.ndarray:
    return np.sqrt(mean(np.square(centred(values))))


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Over the times at which both are known."""
    first, second = centred(first + 0 * second), centred(second + 0 * first)
    return ratio(mean(first * second), np.sqrt(mean(first * first) * mean(second * second)))


def quantiles(values: np.ndarray, levels: tuple[float, ...], midpoint: bool = False) -> np.ndarray:
    """[..., times] → [..., levels]: the nearest order statistics, or the midpoints of the two nearest.

    Gaps sort last, so one sort serves every level, where NumPy's nanquantile would loop over the series.
    """
    ordered = np.sort(values, axis=-1)
    # Weekly features have no gaps, and counting them in every series would slow those by a quarter.
    has_gaps = np.isnan(ordered[..., -1]).any()
    counts = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True) if has_gaps else ordered.shape[-1]
    places = np.multiply(np.maximum(counts - 1, 0), levels)

    def at(place: np.ndarray) -> np.ndarray:
        return np.take_along_axis(ordered, place.astype(int), axis=-1) if has_gaps else ordered[..., place.astype(int)]

    return (at(np.floor(places)) + at(np.ceil(places))) / 2 if midpoint else at(np.rint(places))


def stretch_means(values: np.ndarray, stretches: int) -> np.ndarray:
    """[series, stretches]: the mean of each of at most that many equal stretches."""
    return np.column_stack([mean(each) for each in np.array_split(values, min(stretches, values.shape[1]), axis=1)])


def run_lengths(mask: np.ndarray) -> np.ndarray:
    """For each time, how long the mask has been true."""
    counts = mask.cumsum(-1, dtype=np.int32)
    return counts - np.maximum.accumulate(np.where(mask, 0, counts), axis=-1)
