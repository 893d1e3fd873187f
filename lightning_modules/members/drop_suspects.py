"""Uncaught thieves are labelled honest. Leaving the likeliest of them out spares the models that lesson."""

from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat

from datamodules.batch import InputSpec
from lightning_modules.boosted_trees import booster_settings, dataset, grow
from lightning_modules.detector import checked
from lightning_modules.ensemble import Step
from lightning_modules.estimator import Arrays, feature_matrix, require_one_cause, take

TREES, LEARNING_RATE = 60, 0.15
ROUNDS = 2  # of weighing: the second is less misled by the thieves that the first was told were honest


class DropSuspects(Step):
    """Weighs each uncaught row by its chance of being honest, were there `hidden_odds` thieves' rows among them for
    each theft row, and drops the most suspicious `unlabelled_share`. Other settings are LightGBM's own."""

    scoring_settings = ()

    @checked
    def __init__(
        self,
        spec: InputSpec,
        unlabelled_share: Annotated[float, Field(ge=0, lt=0.5)] = 0,
        hidden_odds: NonNegativeFloat = 0,
        **settings: Any,
    ) -> None:
        super().__init__()
        require_one_cause(self, spec)
        self.spec, self.unlabelled_share, self.hidden_odds = spec, unlabelled_share, hidden_odds
        self.settings = booster_settings(spec) | settings | {"learning_rate": LEARNING_RATE}

    def _suspicion(self, samples: Arrays, weight: np.ndarray, seed: int) -> np.ndarray:
        """Each half of the customers is judged by trees that saw the other half, so none is merely remembered."""
        features, label, half = feature_matrix(samples), samples["label"], samples["customer"] % 2 == 0
        suspicion = np.zeros(len(label))
        for judged in (half, ~half):
            booster = grow(self.settings, dataset(features[~judged], label[~judged], weight[~judged]), TREES, seed)
            suspicion[judged] = booster.predict(features[judged], num_threads=torch.get_num_threads())
        return suspicion

    def fit_transform(self, samples: Arrays, seed: int) -> Arrays:
        if not (self.unlabelled_share or self.hidden_odds):
            return samples
        unlabelled, weight = (samples["label"] == 0) & (samples.get("trusted", 0) == 0), samples["weight"]
        for _ in range(ROUNDS if self.hidden_odds else 1):
            suspicion = self._suspicion(samples, weight, seed)
            honest = 1 / (1 + self.hidden_odds * suspicion / (1 - suspicion + 1e-9))
            weight = samples["weight"] * np.where(unlabelled, honest, 1).astype(np.float32)
        kept = ~unlabelled | (suspicion <= np.quantile(suspicion[unlabelled], 1 - self.unlabelled_share))
        return take(samples | {"weight": weight}, kept)
