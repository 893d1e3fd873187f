"""Boosted trees and dense networks that name a cause, learning from recorded and injected events."""

from itertools import cycle
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import InputSpec
from lightning_modules.blend import Blend
from lightning_modules.boosted_trees import BoostedTrees
from lightning_modules.estimator import Arrays, feature_matrix
from lightning_modules.layers.standardise import Standardise, fit_standardisers
from lightning_modules.network import checked
from lightning_modules.one_cycle import train_one_cycle

BATCH_SIZE, RECORDED_ROWS = 384, 128
INPUT_DROPOUT = 0.1


class CauseNetworks(nn.Module):
    """Each member gives logits for injected events, and a correction that turns them into logits for recorded ones."""

    def __init__(self, features: int, width: int, members: int, classes: int) -> None:
        super().__init__()
        self.standardise = Standardise(features)
        self.members = nn.ModuleList(
            nn.Sequential(
                *(nn.Linear(features, width), nn.SiLU(), nn.Dropout(0.2), nn.Linear(width, width), nn.SiLU()),
                *(nn.Linear(width, 2 * classes), nn.Unflatten(1, (2, classes))),
            )
            for _ in range(members)
        )

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        """features [rows, features] → probabilities [rows, classes]."""
        scaled = self.standardise(batch["features"])
        return torch.stack([member(scaled).sum(1).double().softmax(1) for member in self.members]).mean(0)


class CauseBlend(Blend):
    """Injected events resemble real ones, but not closely. So with `enough_events` recorded of each cause, the trees
    learn from those alone, and the networks keep the two kinds apart. With fewer, all are taken as one.
    """

    tasks = ("tou",)
    views: tuple[slice, ...] = (slice(None),)  # the features that each network in turn learns from

    @checked
    def __init__(
        self,
        spec: InputSpec,
        width: PositiveInt,
        networks: PositiveInt,
        steps: PositiveInt,
        enough_events: NonNegativeInt,
        cause_weight: PositiveFloat,
        **settings: Any,
    ) -> None:
        super().__init__(spec, width, passes=1, unlabelled_share=0, **settings)
        self.steps, self.enough_events, self.cause_weight = steps, enough_events, cause_weight
        features = len(self.network.standardise.mean)
        self.network = CauseNetworks(features, width, networks, self.causes + 1)  # type: ignore[assignment]

    def _train_member(self, member: nn.Module, scaled: Tensor, label: Tensor, weight: Tensor, real: Tensor) -> None:
        """Rows are drawn by their weight. `real` rows pass through the correction, and count as much as the rest."""
        sizes = [(real, RECORDED_ROWS), (~real, BATCH_SIZE - RECORDED_ROWS)]
        drawn = [(weight * own).multinomial(self.steps * size, True).view(-1, size) for own, size in sizes if own.any()]

        def loss(rows: Tensor) -> Tensor:
            heads = member(functional.dropout(scaled[rows], INPUT_DROPOUT))
            logits = heads[:, 0] + heads[:, 1] * (real[rows, None] | ~real.any())
            return (functional.cross_entropy(logits, label[rows], reduction="none") * (1 + real[rows])).mean()

        train_one_cycle(member, torch.cat(drawn, dim=1).unbind(), loss, self.weight_decay)

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        recorded, label = samples["injected"] == 0, samples["label"]
        counts = np.bincount(label[recorded], samples["weight"][recorded], self.causes + 1)
        real = recorded & (counts.min() >= self.enough_events)
        features = torch.from_numpy(feature_matrix(samples))
        fit_standardisers(self.network, {"features": features})
        scaled = self.network.standardise(features)
        for member, view in zip(self.network.members, cycle(self.views)):  # type: ignore[arg-type]
            seen = torch.zeros(scaled.shape[1])
            seen[view] = 1
            self._train_member(member, scaled * seen, *map(torch.from_numpy, (label, samples["weight"], real)))
            member[0].weight.data *= seen  # it will be shown everything
        # Without recorded events to lean on, the trees take the injected ones and the recorded normal months.
        kept = real if real.any() else recorded | (label > 0)
        return BoostedTrees.fit(self, {name: values[kept] for name, values in samples.items()}, seed)

    def predict(self, samples: Arrays) -> np.ndarray:
        networks = self.network({"features": torch.from_numpy(feature_matrix(samples))})[:, 1:].numpy()
        return (BoostedTrees.predict(self, samples) + networks) / 2

    def verdicts(self, outputs: Tensor) -> Tensor:
        return torch.cat([1 - outputs.sum(1, keepdim=True), self.cause_weight * outputs], dim=1).argmax(1)
