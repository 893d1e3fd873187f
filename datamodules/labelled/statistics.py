"""Row-wise statistics of [customers, times] that pass over gaps. A row with nothing to go on gives NaN."""

import numpy as np


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan).astype(np.float32)


def mean(values: np.ndarray) -> np.ndarray:
    known = values == values
    return ratio(np.where(known, values, 0).sum(-1), known.sum(-1))


def centred(values: np.ndarray) -> np.ndarray:
    return values - mean(values)[..., None]


def spread(values: np.ndarray) -> np.ndarray:
    return np.sqrt(mean(np.square(centred(values))))


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Over the times at which both are known."""
    first, second = centred(first + 0 * second), centred(second + 0 * first)
    return ratio(mean(first * second), np.sqrt(mean(first * first) * mean(second * second)))


def stretch_means(values: np.ndarray, stretches: int) -> np.ndarray:
    """[customers, stretches]: the mean of each of at most that many equal stretches."""
    return np.column_stack([mean(each) for each in np.array_split(values, min(stretches, values.shape[1]), axis=1)])


def longest_run(mask: np.ndarray) -> np.ndarray:
    counts = mask.cumsum(1, dtype=np.int32)
    return (counts - np.maximum.accumulate(np.where(mask, 0, counts), axis=1)).max(1)
