"""Quantiles of many short series with gaps, where NumPy's nanquantile would loop over them."""

import numpy as np


def quantiles(values: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """[..., times] → [..., levels]: the nearest order statistics. Gaps sort last, so one sort serves every level."""
    last = (np.count_nonzero(values == values, axis=-1, keepdims=True) - 1).clip(0)
    return np.take_along_axis(np.sort(values, axis=-1), np.rint(last * levels).astype(int), axis=-1)
