"""`data.features=history`: the fingerprints of a customer's last 52 weeks, less the season, for a model to compare."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from datamodules.batch import Batch
from datamodules.features.named import Features
from datamodules.samples import Inputs, Samples
from datamodules.weekly.calendar import fill_gaps
from datamodules.weekly.context import HISTORY_WEEKS, less_season, usual_season
from datamodules.weekly.fingerprint import LEVELS, fingerprints


def _fingerprints(weeks: Tensor) -> Features:
    """[customers, weeks, features]. NaN where a week has no readings; the last feature is its share of gaps."""
    gaps = weeks.flatten(2).isnan().sum(2, keepdim=True).numpy() / np.float32(weeks[0, 0].numel())
    values, names = fingerprints(fill_gaps(weeks).nan_to_num_().numpy())
    values = np.concatenate([values, np.sqrt(gaps)], axis=2, dtype=np.float32)
    return Features(np.where(gaps < 1, values, np.nan), [*names, "gaps"])


def history_season(weeks: Tensor, periods: pd.PeriodIndex) -> list[list[float]]:
    return usual_season(_fingerprints(weeks).values.swapaxes(0, 1), periods, LEVELS)


def usual_levels(season: list[list[float]], periods: pd.PeriodIndex) -> np.ndarray:
    """[weeks, level features]: how far the season has moved them since the first week."""
    return np.array(season, np.float32)[periods.week.to_numpy() - 1].cumsum(0)


def _windows(values: np.ndarray, customers: np.ndarray, weeks: np.ndarray, unknown: float) -> np.ndarray:
    """[customers, weeks, ...] → [rows, HISTORY_WEEKS, ...], each ending with its own week."""
    padding = [(0, 0), (HISTORY_WEEKS - 1, 0)] + [(0, 0)] * (values.ndim - 2)
    windows = sliding_window_view(np.pad(values, padding, constant_values=unknown), HISTORY_WEEKS, axis=1)
    return np.moveaxis(windows, -1, 2)[customers, weeks]


def history_inputs(
    weeks: Tensor, periods: pd.PeriodIndex, index: tuple[Tensor, ...], encoders: dict[str, Any]
) -> Batch:
    """In half precision, since each row repeats the weeks before it."""
    values, names = _fingerprints(weeks)
    adjusted = less_season(values.swapaxes(0, 1), periods, encoders["season"], LEVELS).swapaxes(0, 1)
    history = _windows(adjusted.astype(np.float16), index[0].numpy(), index[1].numpy(), np.nan)
    return Inputs(history=Features(history, names))


def training_histories(weeks: Tensor, season: np.ndarray, rows: pd.DataFrame) -> Samples:
    """One sample for each year of each customer, with a label for each of its weeks. `rows` has those labels.

    `season` is the honest one. Most of a draw's customers steal, so their own would differ from any in the field.
    """
    values = _fingerprints(weeks).values
    values[:, :, LEVELS] -= season
    label, weight = np.zeros((2, *values.shape[:2]), np.float32)
    at = rows["customer"].to_numpy(), rows["period"].to_numpy()
    label[at], weight[at] = rows["label"], rows["weight"]

    # Counted back from the customer's last row. A calendar year touches 53 weeks, and the oldest is left out.
    year = (rows.groupby("customer")["period"].transform("max") - rows["period"]) // (HISTORY_WEEKS + 1)
    last = rows.sort_values("period", kind="stable").groupby(["customer", year]).tail(1).reset_index(drop=True)
    ends = last["customer"].to_numpy(), last["period"].to_numpy()
    inputs = {
        "history": _windows(values.astype(np.float16), *ends, np.nan),
        "history_label": _windows(label, *ends, 0),
        "history_weight": _windows(weight, *ends, 0),
    }
    return Samples(last, {name: torch.from_numpy(each) for name, each in inputs.items()})
