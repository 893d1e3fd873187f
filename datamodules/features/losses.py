"""Since when, and how much, if a customer's fall is a theft."""

import numpy as np

from datamodules.features.history import BASELINE, CLOSED_AFTER, HIDDEN_SHARE, Fall
from datamodules.features.statistics import known_mean


def _monthly_loss(fall: Fall) -> np.ndarray:
    """The latest months are seldom billed yet, so the loss is that of the months before them."""
    recent = slice(-CLOSED_AFTER["bills"] - BASELINE["bills"], None)
    since_fall = np.where(np.arange(len(fall.kwh))[:, None] >= fall.at, fall.expected - fall.kwh, np.nan)
    unseen = known_mean(fall.kwh[recent]) * HIDDEN_SHARE / (1 - HIDDEN_SHARE)
    return np.nan_to_num(np.where(fall.clear, known_mean(since_fall[recent]), unseen)).clip(0)


def losses(fall: Fall) -> dict[str, np.ndarray]:
    history = fall.history
    in_period = _monthly_loss(fall) if history.usage.cadence == "bills" else fall.kwh_lost(history.period_start)
    return {
        "start_date": fall.start_date,
        "kwh_lost": np.maximum(fall.kwh_lost(0), in_period * (history.usage.cadence == "bills")),
        "kwh_lost_in_period": in_period,
    }
