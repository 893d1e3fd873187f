"""Confidence intervals, resampled by customer: one customer's periods are not independent."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from meterhound.evaluation.evaluator import Evaluator, Metrics, has_both_classes, headline_rows

RESAMPLES = 200
MEASURED = ("customer", "score", "theft", "label", "verdict")


def resamples(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Customers drawn with replacement, each with all their rows. The same rows give the same draws."""
    rows = headline_rows(rows).sort_values("customer", kind="stable")
    rows = rows[rows.columns.intersection(MEASURED)]
    _, starts, sizes = np.unique(rows["customer"], return_index=True, return_counts=True)
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        drawn = rng.integers(len(starts), size=len(starts))
        copy = np.arange(len(drawn)).repeat(sizes[drawn])
        offsets = np.arange(len(copy)) - (sizes[drawn].cumsum() - sizes[drawn])[copy]
        resample = rows.iloc[starts[drawn][copy] + offsets].assign(customer=copy)
        if has_both_classes(resample):
            yield resample


def resampled_metrics(rows: pd.DataFrame, evaluator: Evaluator) -> pd.DataFrame:
    """The headline metrics, a row for each resample."""
    return pd.DataFrame([evaluator.headline(resample) for resample in resamples(rows)])


def intervals(metrics: pd.DataFrame) -> Metrics:
    """The central 95% of resampled metrics, as NAME_low and NAME_high."""
    bounds = {"low": metrics.quantile(0.025), "high": metrics.quantile(0.975)}
    return {f"{name}_{side}": float(bound[name]) for name in metrics for side, bound in bounds.items()}
