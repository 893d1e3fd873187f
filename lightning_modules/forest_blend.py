"""Extremely randomised trees, averaged with boosted trees. Both resist the noise in real theft labels."""

from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveInt
from sklearn.ensemble import ExtraTreesClassifier

from datamodules.batch import InputSpec
from lightning_modules.boosted_trees import BoostedTrees
from lightning_modules.estimator import Arrays, EstimatorDetector, feature_matrix
from lightning_modules.network import checked
from lightning_modules.tree_arrays import theft_share, tree_arrays


def below_the_range(features: np.ndarray) -> np.ndarray:
    """A stand-in for each feature's unknowns: close enough that most random cuts still fall among the known values."""
    low, high = np.fmin.reduce(features), np.fmax.reduce(features)
    return np.nan_to_num(low - 0.1 * (high - low))


class ForestBlend(EstimatorDetector):
    """`forest_share` is the forest's part in the score. Other settings are BoostedTrees' own."""

    tasks = ("weekly", "monthly", "labelled")

    @checked
    def __init__(
        self,
        spec: InputSpec,
        forest_trees: PositiveInt,
        forest_min_leaf: PositiveInt,
        forest_feature_share: Annotated[float, Field(gt=0, le=1)],
        forest_share: Annotated[float, Field(ge=0, le=1)],
        **boosting: Any,
    ) -> None:
        super().__init__()
        self.boosted, self.forest_share = BoostedTrees(spec, **boosting), forest_share
        self.forest_settings = {
            "n_estimators": forest_trees,
            "min_samples_leaf": forest_min_leaf,
            "max_features": forest_feature_share,
            "criterion": "entropy",
        }

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        features = feature_matrix(samples)
        unknown = below_the_range(features)
        forest = ExtraTreesClassifier(**self.forest_settings, random_state=seed, n_jobs=torch.get_num_threads())
        filled = np.asfortranarray(np.where(np.isnan(features), unknown, features))  # splits read one column at a time
        forest.fit(filled, samples["label"], samples["weight"])
        return {**self.boosted.fit(samples, seed), **tree_arrays(forest.estimators_), "unknown": unknown}

    def predict(self, samples: Arrays) -> np.ndarray:
        features = feature_matrix(samples)
        forest = theft_share(self.learned, np.where(np.isnan(features), self.learned["unknown"], features))
        self.boosted.learned = {name: values for name, values in self.learned.items() if name.startswith("booster")}
        return self.forest_share * forest + (1 - self.forest_share) * self.boosted.predict(samples)
