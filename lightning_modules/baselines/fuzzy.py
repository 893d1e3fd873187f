"""A fuzzy rule system behind a pre-selecting classifier."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import expit, softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.mixture import GaussianMixture

from datamodules.batch import InputSpec
from lightning_modules.baselines.scaled import ScaledEstimator, linear_classifier
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays, rows_by_weight

LOWEST_SUSPECT = 1e-6  # the scores below are for rows that the pre-selection cleared


def learn_rules(parameters: np.ndarray, theft: np.ndarray, count: int, blur: float, seed: int) -> Arrays:
    """Up to `count` rules for each verdict, from its samples' soft clusters. A rule weighs as much as it covers."""
    rules = []
    for verdict in np.unique(theft):
        own = parameters[theft == verdict]
        clusters = min(count, len(np.unique(own, axis=0)))
        mixture = GaussianMixture(clusters, covariance_type="diag", reg_covar=blur, tol=1e-2, random_state=seed)
        mixture.fit(own if len(own) > 1 else own.repeat(2, axis=0))
        widths = np.sqrt(mixture.covariances_)
        log_weights = np.log(mixture.weights_ * len(own)) - np.log(widths).sum(1)
        rules.append((mixture.means_, widths, log_weights, np.full(clusters, float(verdict))))
    names = ("centres", "widths", "log_weights", "conclusions")
    return dict(zip(names, map(np.concatenate, zip(*rules, strict=True)), strict=True))


def infer(parameters: np.ndarray, rules: Arrays) -> np.ndarray:
    """Sugeno inference: Gaussian memberships, AND as their product, and the conclusions' mean by firing strength."""
    log_memberships = -0.5 * np.square((parameters[:, None] - rules["centres"]) / rules["widths"])
    return softmax(log_memberships.sum(2) + rules["log_weights"], axis=1) @ rules["conclusions"]


class Fuzzy(ScaledEstimator):
    """The classifier passes on `recall` of the thefts. The rules are learned from, and judge, only what it passes."""

    scoring_settings = ()

    @checked
    def __init__(
        self,
        spec: InputSpec,
        recall: Annotated[float, Field(gt=0, le=1)] = 0.995,
        parameters: PositiveInt = 20,
        rules: PositiveInt = 64,
        blur: PositiveFloat = 0.015,
    ) -> None:
        super().__init__(spec)
        self.recall, self.parameter_count, self.rule_count, self.blur = recall, parameters, rules, blur

    def fit_scaled(self, features: np.ndarray, theft: np.ndarray, weight: np.ndarray, seed: int) -> Arrays:
        weights, bias = linear_classifier(features, theft, weight, c=1)
        rows = rows_by_weight(weight)  # the mixtures take no weights
        features, theft = features[rows], theft[rows]
        margins = features @ weights + bias
        cut = np.quantile(margins[theft], 1 - self.recall) if theft.any() else margins.max()
        features, theft = features[margins >= cut], theft[margins >= cut]
        forest = ExtraTreesClassifier(30, min_samples_leaf=10, random_state=seed).fit(features, theft)
        chosen = np.argsort(-forest.feature_importances_, kind="stable")[: self.parameter_count]
        rules = learn_rules(features[:, chosen], theft, self.rule_count, self.blur, seed)
        return rules | {"weights": weights, "bias": bias - cut, "chosen": chosen}

    def predict_scaled(self, features: np.ndarray) -> np.ndarray:
        margins = features @ self.learned["weights"] + self.learned["bias"]
        suspicion = infer(features[:, self.learned["chosen"]], self.learned).clip(0, 1)
        return np.where(margins >= 0, suspicion + LOWEST_SUSPECT * (1 - suspicion), LOWEST_SUSPECT * expit(margins))
