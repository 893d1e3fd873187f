"""The mean of several models' outputs. It needs no torch, so that a search can weigh its trials by the same rule."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit, logit

Average = Literal["probability", "log_odds"]


def log_odds(scores: np.ndarray) -> np.ndarray:
    return logit(np.clip(scores, 1e-12, 1 - 1e-12))


def averaged(outputs: np.ndarray, weights: Sequence[float] | np.ndarray, average: Average) -> np.ndarray:
    """Over the first axis."""
    if average == "probability":
        return np.average(outputs, 0, weights)
    return expit(np.average(log_odds(outputs), 0, weights))


def average_for(causes: int) -> Average:
    """Class weights shift one model's log odds against another's, and their mean ranks alike whatever the shift."""
    return "log_odds" if causes == 1 else "probability"
