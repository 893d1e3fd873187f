"""A support vector machine with a Gaussian kernel."""

import numpy as np
from pydantic import PositiveFloat
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from datamodules.batch import InputSpec
from lightning_modules.baselines.scaled import ScaledEstimator
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays


class Svm(ScaledEstimator):
    """The score is the logistic of the margin, so 0.5 is the machine's own boundary."""

    scoring_settings = ("gamma",)

    @checked
    def __init__(self, spec: InputSpec, gamma: PositiveFloat, c: PositiveFloat = 5) -> None:
        super().__init__(spec)
        self.c, self.gamma = c, gamma / self.inputs.features

    def fit_scaled(self, features: np.ndarray, theft: np.ndarray, weight: np.ndarray, seed: int) -> Arrays:
        machine = SVC(C=self.c, gamma=self.gamma, cache_size=500).fit(features, theft, weight)
        return {"vectors": machine.support_vectors_, "weights": machine.dual_coef_[0], "bias": machine.intercept_}

    def predict_scaled(self, features: np.ndarray) -> np.ndarray:
        kernel = rbf_kernel(features, self.learned["vectors"], self.gamma)
        return expit(kernel @ self.learned["weights"] + self.learned["bias"])
