"""From scores to probabilities."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lightning_modules.averaging import log_odds
from meterhound.runs.saved_model import Calibration

# The quantile of the injected thieves' scores above which customers are counted. Higher, the count falls short, as
# real thieves are subtler; lower, it takes in too many honest customers. Chosen on simulated districts.
ANCHOR = 1 / 3
MOST_PREVALENCE = 0.5


def fit_calibration(validation: pd.DataFrame, real_labels: bool = False) -> Calibration:
    from sklearn.linear_model import LogisticRegression

    theft = validation["theft"]
    prevalence = float(theft.mean()) if real_labels else None
    line = LogisticRegression().fit(log_odds(validation["score"].to_numpy())[:, None], theft)
    if line.coef_[0, 0] <= 0:  # no better than chance: every score leaves the prevalence as it is
        return Calibration(0.0, 0.0, prevalence)
    return Calibration(float(line.coef_[0, 0]), float(line.intercept_[0] - logit(theft.mean())), prevalence)


def fit_to_unlabelled(everyone: np.ndarray, thieves: np.ndarray) -> Calibration:
    """From the scores of injected thieves, and of customers among whom some steal unknown.

    The prevalence is the share of everyone above a high score, over the share of thieves above it. A model that was
    fitted by log loss has the right slope, so its odds need only be moved until they add up to that prevalence.
    """
    from scipy.optimize import brentq

    odds, known = log_odds(everyone.astype(float)), log_odds(thieves.astype(float))
    limit = np.quantile(known, ANCHOR)
    above = ((odds >= limit).sum() + 0.5) / (len(odds) + 1)
    prevalence = float(min(above / (known >= limit).mean(), MOST_PREVALENCE))
    shift = brentq(lambda shift: expit(odds + shift).mean() - prevalence, -60, 60)
    return Calibration(1.0, float(shift - logit(prevalence)), prevalence)
