"""From scores to probabilities."""

import pandas as pd
from scipy.special import logit

from lightning_modules.averaging import log_odds
from meterhound.runs.saved_model import Calibration


def fit_calibration(validation: pd.DataFrame) -> Calibration:
    from sklearn.linear_model import LogisticRegression

    theft = validation["theft"]
    line = LogisticRegression().fit(log_odds(validation["score"].to_numpy())[:, None], theft)
    if line.coef_[0, 0] <= 0:  # no better than chance: every score leaves the prevalence as it is
        return Calibration(0.0, 0.0)
    return Calibration(float(line.coef_[0, 0]), float(line.intercept_[0] - logit(theft.mean())))
