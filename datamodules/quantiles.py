"""Quantiles of many short series with gaps, where NumPy's nanquantile would loop over them."""

import numpy as np


def quantiles(values: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """[..., times] → [..., levels]: the nearest order statistics. Gaps sort last, so one sort serves every level."""
    ordered = np.sort(values, axis=-1)
    # Weekly features have no gaps, and counting them in every series would slow those by a quarter.
    has_gaps = np.isnan(ordered[..., -1]).any()
    counts = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True) if has_gaps else ordered.shape[-1]
    places = np.rint(np.multiply(np.maximum(counts - 1, 0), levels)).astype(int)
    return np.take_along_axis(ordered, places, axis=-1) if has_gaps else ordered[..., places]
