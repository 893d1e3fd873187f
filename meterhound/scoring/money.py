"""What visits can be expected to earn."""

import duckdb
import numpy as np
import pandas as pd

from meterhound.scoring.options import ListOptions
from meterhound.scoring.sql import literal

CURVE_POINTS = 60


def with_gain(ranked: duckdb.DuckDBPyRelation, options: ListOptions) -> duckdb.DuckDBPyRelation:
    """A catch recovers some months' loss. `priority` is the expected loss in a period, and `months` its length."""
    recovered = f"priority / months * {float(options.recovery_months)} * {float(options.price or 0)}"
    return ranked.project(f"*, {recovered} - {float(options.visit_cost or 0)} AS expected_gain")


def gain_curve(ranked: duckdb.DuckDBPyRelation, period: str, planned: int) -> pd.DataFrame:
    """The total `gain` of the first so many `visits`, to well beyond both its peak and the `planned` number."""
    rows = ranked.filter(f"period = {literal(period)}")
    gains = np.sort(rows.filter("rank IS NOT NULL").project("expected_gain").fetchnumpy()["expected_gain"])[::-1]
    totals, paying = np.r_[0, gains.cumsum()], int((gains > 0).sum())
    reach = max(2 * paying, 1.2 * planned, 20)
    visits = np.unique(np.r_[np.linspace(0, reach, CURVE_POINTS), paying, planned].clip(max=len(gains)).astype(int))
    return pd.DataFrame({"visits": visits, "gain": totals[visits]})


def gain_text(curve: pd.DataFrame, targeted: int) -> str:
    gain = curve.set_index("visits")["gain"]
    if not (best := gain.idxmax()):
        return "No visit is expected to pay for itself."
    text = f"The first {targeted:,} visits are expected to gain {gain[targeted]:,.0f}, after their cost."
    return text + (f" Visits pay up to number {best:,}, for {gain[best]:,.0f}." if best > targeted else " No more pay.")
