"""One decision tree, split by information gain."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from sklearn.tree import DecisionTreeClassifier

from datamodules.batch import InputSpec
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays, EstimatorDetector, feature_matrix
from lightning_modules.tree_arrays import theft_share, tree_arrays


class DecisionTree(EstimatorDetector):
    """The score is the leaf's share of thefts, with Laplace's correction so that pure leaves rank by size."""

    tasks = ("weekly",)
    scoring_settings = ()

    @checked
    def __init__(
        self, spec: InputSpec, depth: PositiveInt = 16, min_leaf: PositiveInt = 50, min_gain: NonNegativeFloat = 0
    ) -> None:
        super().__init__()
        self.limits = {"max_depth": depth, "min_samples_leaf": min_leaf, "min_impurity_decrease": min_gain}

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        grower = DecisionTreeClassifier(criterion="entropy", random_state=seed, **self.limits)
        return tree_arrays([grower.fit(feature_matrix(samples), samples["label"], samples["weight"])], smoothing=1)

    def predict(self, samples: Arrays) -> np.ndarray:
        return theft_share(self.learned, feature_matrix(samples))
