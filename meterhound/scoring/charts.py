"""The lines of each suspect's chart: their use, their own past level, and their area's."""

import json

import numpy as np
import pandas as pd

from datamodules.features.history import Fall
from datamodules.features.neighbours import area_sums
from datamodules.features.statistics import ratio

MOST_CHARTS = 500  # more would make a page too heavy to open
WIDTH, HEIGHT = 600, 120


def svg_path(values: np.ndarray, top: float) -> str:
    """A line through the values, broken at gaps."""
    xs = np.linspace(0, WIDTH, len(values))
    after_gap = np.isnan(np.r_[np.nan, values[:-1]])
    points = zip(xs, HEIGHT * (1 - values / top), after_gap, strict=True)
    return "".join(f"{'M' if lift else 'L'}{x:.0f},{y:.0f}" for x, y, lift in points if y == y)


def chart_column(fall: Fall, customers: np.ndarray) -> pd.Series:
    """JSON for each of these customers."""
    history, area, known = fall.history, fall.area, ~np.isnan(fall.kwh)
    area_mean = ratio(area_sums(np.where(known, fall.kwh, 0), area), area_sums(known.astype(np.float32), area))
    charts = {}
    for row in customers:
        since_fall = fall.clear[row] & (np.arange(len(fall.kwh)) >= fall.at[row])
        lines = {
            "area": area_mean[:, area[row]],
            "expected": np.where(since_fall, fall.expected[:, row], np.nan),
            "own": fall.kwh[:, row],
        }
        top = float(np.nanmax([0.1, *np.concatenate(list(lines.values()))]))
        charts[row] = json.dumps(
            {
                "paths": {name: svg_path(values, top) for name, values in lines.items()},
                "top": f"{top:{',.0f' if top >= 100 else '.3g'}} kWh a {'day' if history.unit == 'D' else 'month'}",
                "first": str(history.times[0]),
                "last": str(history.times[-1]),
            }
        )
    return pd.Series(charts, dtype="str")
