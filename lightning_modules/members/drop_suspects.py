"""Uncaught thieves are labelled honest. Leaving the likeliest of them out spares the models that lesson."""

from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field

from datamodules.batch import InputSpec
from lightning_modules.boosted_trees import booster_settings, dataset, grow
from lightning_modules.detector import checked
from lightning_modules.ensemble import Step
from lightning_modules.estimator import Arrays, feature_matrix, require_one_cause, take

TREES, LEARNING_RATE = 60, 0.15


class DropSuspects(Step):
    """Drops the most suspicious `unlabelled_share` of the uncaught rows. Other settings are LightGBM's own."""

    scoring_settings = ()

    @checked
    def __init__(
        self, spec: InputSpec, unlabelled_share: Annotated[float, Field(ge=0, lt=0.5)] = 0, **settings: Any
    ) -> None:
        super().__init__()
        require_one_cause(self, spec)
        self.spec, self.unlabelled_share = spec, unlabelled_share
        self.settings = booster_settings(spec) | settings | {"learning_rate": LEARNING_RATE}

    def fit_transform(self, samples: Arrays, seed: int) -> Arrays:
        """Each half of the customers is judged by trees that saw the other half, so none is merely remembered."""
        if not self.unlabelled_share:
            return samples
        features, label, half = feature_matrix(samples), samples["label"], samples["customer"] % 2 == 0
        suspicion = np.zeros(len(label))
        for judged in (half, ~half):
            data = dataset(features[~judged], label[~judged], samples["weight"][~judged])
            booster = grow(self.settings, data, TREES, seed)
            suspicion[judged] = booster.predict(features[judged], num_threads=torch.get_num_threads())
        unlabelled = (label == 0) & (samples.get("trusted", 0) == 0)
        return take(samples, ~unlabelled | (suspicion <= np.quantile(suspicion[unlabelled], 1 - self.unlabelled_share)))
