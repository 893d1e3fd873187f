"""Our own detector: boosted trees and a dense network, averaged as log odds. Their mistakes differ."""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from scipy.special import expit, logit
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import InputSpec
from lightning_modules.boosted_trees import BoostedTrees
from lightning_modules.estimator import Arrays, feature_matrix
from lightning_modules.layers.standardise import Standardise, fit_standardisers
from lightning_modules.network import checked
from lightning_modules.one_cycle import train_one_cycle

BATCH_SIZE = 512
SCOUT_TREES, SCOUT_LEARNING_RATE = 60, 0.15


class DenseNetwork(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.standardise = Standardise(features)
        self.layers = nn.Sequential(
            nn.Linear(features, width), nn.GELU(), nn.Dropout(0.1), nn.Linear(width, 64), nn.GELU(), nn.Linear(64, 1)
        )

    def scaled(self, features: Tensor) -> Tensor:
        return self.standardise(features).asinh()

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        return self.layers(self.scaled(batch["features"]))[:, 0]


class Blend(BoostedTrees):
    """`unlabelled_share` of the uncaught rows, the most suspicious, are taken for possible thieves and left out."""

    tasks: ClassVar[tuple[str, ...]] = ("weekly", "monthly", "labelled")

    @checked
    def __init__(
        self,
        spec: InputSpec,
        width: PositiveInt,
        passes: PositiveInt,
        weight_decay: NonNegativeFloat,
        unlabelled_share: Annotated[float, Field(ge=0, lt=0.5)],
        **trees: Any,
    ) -> None:
        super().__init__(spec, **trees)
        self.passes, self.weight_decay, self.unlabelled_share = passes, weight_decay, unlabelled_share
        self.network = DenseNetwork(sum(math.prod(shape) for shape in spec.shapes.values()), width)

    def _reliable(self, samples: Arrays, seed: int) -> np.ndarray:
        """Each half of the customers is judged by trees that saw the other half, so none is merely remembered."""
        features, label, half = feature_matrix(samples), samples["label"], samples["customer"] % 2 == 0
        suspicion = np.zeros(len(label))
        for judged in (half, ~half):
            data = self.dataset(features[~judged], label[~judged], samples["weight"][~judged])
            scout = self.grow(data, SCOUT_TREES, seed, learning_rate=SCOUT_LEARNING_RATE)
            suspicion[judged] = scout.predict(features[judged], num_threads=torch.get_num_threads())
        unlabelled = (label == 0) & (samples.get("trusted", 0) == 0)
        return ~unlabelled | (suspicion <= np.quantile(suspicion[unlabelled], 1 - self.unlabelled_share))

    def _train_network(self, samples: Arrays) -> None:
        features = torch.from_numpy(feature_matrix(samples))
        label, weight = torch.from_numpy(samples["label"]).float(), torch.from_numpy(samples["weight"])
        fit_standardisers(self.network, {"features": features})
        scaled = torch.cat([self.network.scaled(block) for block in features.split(8192)])
        batches = [rows for _ in range(self.passes) for rows in torch.randperm(len(label)).split(BATCH_SIZE)]

        def loss(rows: Tensor) -> Tensor:
            logits = self.network.layers(scaled[rows])[:, 0]
            return functional.binary_cross_entropy_with_logits(logits, label[rows], weight[rows])

        train_one_cycle(self.network, batches, loss, self.weight_decay)

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        if self.unlabelled_share:
            reliable = self._reliable(samples, seed)
            samples = {name: values[reliable] for name, values in samples.items()}
        self._train_network(samples)
        return super().fit(samples, seed)

    def predict(self, samples: Arrays) -> np.ndarray:
        network = self.network({"features": torch.from_numpy(feature_matrix(samples))}).double().numpy()
        return expit((logit(super().predict(samples).clip(1e-12, 1 - 1e-12)) + network) / 2)

    def export(self) -> dict[str, Tensor]:
        return super().export() | {name: values.clone() for name, values in self.state_dict().items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        own = self.state_dict()
        self.load_state_dict({name: values for name, values in learned.items() if name in own})
        super().restore({name: values for name, values in learned.items() if name not in own})
