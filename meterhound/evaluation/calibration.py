"""From scores to probabilities."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lightning_modules.averaging import log_odds
from meterhound.runs.saved_model import Calibration

# What is believed beforehand, as means and standard deviations.
LOG_SLOPE = (-0.1, 0.08)  # a model that was fitted by log loss is only a little too sure of itself
UNSEEN = (-2, 1)  # log odds of the share of thieves who score like anyone else
PREVALENCE = (-3.5, 1.5)  # log odds
ROWS_PER_THIEF = 3  # which are not independent


def fit_calibration(validation: pd.DataFrame, real_labels: bool = False) -> Calibration:
    from sklearn.linear_model import LogisticRegression

    theft = validation["theft"]
    prevalence = float(theft.mean()) if real_labels else None
    line = LogisticRegression().fit(log_odds(validation["score"].to_numpy())[:, None], theft)
    if line.coef_[0, 0] <= 0:  # no better than chance: every score leaves the prevalence as it is
        return Calibration(0.0, 0.0, prevalence)
    return Calibration(float(line.coef_[0, 0]), float(line.intercept_[0] - logit(theft.mean())), prevalence)


def fit_to_unlabelled(everyone: np.ndarray, thieves: np.ndarray) -> Calibration:
    """From the scores of known thieves, and of customers among whom some steal unknown.

    The ratio of the two densities is the chance of theft over the prevalence. So it levels off, at the scores that
    thieves alone reach, and its height there gives the prevalence (Elkan and Noto's positive-unlabelled learning).
    """
    from scipy.optimize import minimize

    odds = log_odds(np.r_[everyone, thieves].astype(float))
    known = np.arange(len(odds)) >= len(everyone)

    def curve(log_slope: float, intercept: float) -> tuple[np.ndarray, float]:
        chance = expit(np.exp(log_slope) * odds + intercept).clip(1e-12, 1 - 1e-12)
        return chance, chance[~known].mean()

    def loss(values: np.ndarray) -> float:
        (chance, prevalence), unseen = curve(*values[:2]), expit(values[2])
        is_known = np.log(unseen + (1 - unseen) * chance / prevalence) + logit(known.mean())
        believed = zip((values[0], values[2], logit(prevalence)), (LOG_SLOPE, UNSEEN, PREVALENCE), strict=True)
        surprise = sum(((value - mean) / spread) ** 2 / 2 for value, (mean, spread) in believed)
        return (np.logaddexp(0, is_known) - known * is_known).sum() / ROWS_PER_THIEF + surprise

    log_slope, intercept, _ = minimize(loss, [LOG_SLOPE[0], -1, UNSEEN[0]]).x
    prevalence = float(curve(log_slope, intercept)[1])
    return Calibration(float(np.exp(log_slope)), float(intercept - logit(prevalence)), prevalence)
