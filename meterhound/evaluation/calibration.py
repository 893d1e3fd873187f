"""From a score to a probability."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return logit(np.clip(scores, 1e-12, 1 - 1e-12))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling, kept as a log likelihood ratio so that it serves any prevalence."""

    slope: float
    intercept: float

    @classmethod
    def fitted(cls, validation: pd.DataFrame) -> "Calibration":
        from sklearn.linear_model import LogisticRegression

        odds, theft = _log_odds(validation["score"].to_numpy())[:, None], validation["theft"]
        line = LogisticRegression().fit(odds, theft)
        if line.coef_[0, 0] <= 0:  # no better than chance: every score leaves the prevalence as it is
            return cls(0.0, 0.0)
        return cls(float(line.coef_[0, 0]), float(line.intercept_[0] - logit(theft.mean())))

    def probability(self, scores: np.ndarray, prevalence: float) -> np.ndarray:
        return expit(self.slope * _log_odds(scores) + self.intercept + logit(prevalence))
