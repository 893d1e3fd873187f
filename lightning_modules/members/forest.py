"""Extremely randomised trees, which resist the noise in real theft labels."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveInt
from sklearn.ensemble import ExtraTreesClassifier

from datamodules.batch import InputSpec
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays, EstimatorDetector, feature_matrix, require_one_cause
from lightning_modules.tree_arrays import theft_share, tree_arrays


def below_the_range(features: np.ndarray) -> np.ndarray:
    """A value for each feature's unknowns: close enough that most random cuts still fall among the known values."""
    low, high = np.fmin.reduce(features), np.fmax.reduce(features)
    return np.nan_to_num(low - 0.1 * (high - low))


class Forest(EstimatorDetector):
    scoring_settings = ()

    @checked
    def __init__(
        self,
        spec: InputSpec,
        forest_trees: PositiveInt = 400,
        forest_min_leaf: PositiveInt = 5,
        forest_feature_share: Annotated[float, Field(gt=0, le=1)] = 0.5,
    ) -> None:
        super().__init__()
        require_one_cause(self, spec)
        self.settings = {
            "n_estimators": forest_trees,
            "min_samples_leaf": forest_min_leaf,
            "max_features": forest_feature_share,
            "criterion": "entropy",
        }

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        features = feature_matrix(samples)
        unknown = below_the_range(features)
        forest = ExtraTreesClassifier(**self.settings, random_state=seed, n_jobs=torch.get_num_threads())
        filled = np.asfortranarray(np.where(np.isnan(features), unknown, features))  # splits read one column at a time
        forest.fit(filled, samples["label"], samples["weight"])
        return {**tree_arrays(forest.estimators_), "unknown": unknown}

    def predict(self, samples: Arrays) -> np.ndarray:
        features = feature_matrix(samples)
        return theft_share(self.learned, np.where(np.isnan(features), self.learned["unknown"], features))
