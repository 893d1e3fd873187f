"""Boosted trees and dense networks that name a cause, learning from recorded and injected events.

Injected events resemble real ones, but not closely. So with `enough_events` recorded of each cause, the trees learn
from those alone, and the networks keep the two kinds apart. With fewer, all are taken as one.
"""

from itertools import cycle
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch, InputSpec
from lightning_modules.boosted_trees import BoostedTrees
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays, ModuleEstimator, feature_matrix, take
from lightning_modules.layers.quick import Dropout
from lightning_modules.layers.standardise import Standardise, fit_standardisers
from lightning_modules.members.one_cycle import train_one_cycle

BATCH_SIZE, RECORDED_ROWS = 384, 128
INPUT_DROPOUT = 0.1


def recorded_rows(samples: Arrays, causes: int, enough_events: int) -> tuple[np.ndarray, bool]:
    """The rows that no event was injected into, and whether they hold enough of each cause."""
    recorded = samples.get("injected", np.zeros(len(samples["label"]))) == 0
    counts = np.bincount(samples["label"][recorded], samples["weight"][recorded], causes + 1)
    return recorded, bool(counts.min() >= enough_events)


class CauseTrees(BoostedTrees):
    scoring_settings = ()

    @checked
    def __init__(self, spec: InputSpec, enough_events: NonNegativeInt = 100, **boosting: Any) -> None:
        super().__init__(spec, **boosting)
        self.enough_events = enough_events

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        recorded, enough = recorded_rows(samples, self.causes, self.enough_events)
        # Without recorded events to lean on, the trees take the injected ones and the recorded normal months.
        return super().fit(take(samples, recorded if enough else recorded | (samples["label"] > 0)), seed)


class CauseNetworks(ModuleEstimator):
    """Each gives logits for injected events, and a correction that turns them into logits for recorded ones."""

    scoring_settings = ("width", "networks")

    @checked
    def __init__(
        self,
        spec: InputSpec,
        width: PositiveInt,
        networks: PositiveInt,
        steps: PositiveInt = 4000,
        weight_decay: NonNegativeFloat = 0.1,
        enough_events: NonNegativeInt = 100,
        bfloat16: bool = False,
    ) -> None:
        super().__init__()
        self.steps, self.weight_decay, self.enough_events = steps, weight_decay, enough_events
        self.causes, self.may_round = len(spec.causes), bfloat16
        # Networks that see different things make different mistakes: everything, the forecast's errors, or the rest.
        (errors,) = spec.shapes.get("forecast", (0,))
        self.views = (slice(None), slice(-errors, None), slice(-errors)) if errors else (slice(None),)
        self.standardise = Standardise(spec.size)
        self.members: Any = nn.ModuleList(
            nn.Sequential(
                *(nn.Linear(spec.size, width), nn.SiLU(), Dropout(0.2), nn.Linear(width, width), nn.SiLU()),
                *(nn.Linear(width, 2 * (self.causes + 1)), nn.Unflatten(1, (2, self.causes + 1))),
            )
            for _ in range(networks)
        )

    def _probabilities(self, batch: Batch) -> Tensor:
        """features [rows, features] → [rows, 1 + causes]."""
        scaled = self.standardise(batch["features"])
        return torch.stack([member(scaled).sum(1).double().softmax(1) for member in self.members]).mean(0)

    def _train_member(self, member: nn.Module, scaled: Tensor, label: Tensor, weight: Tensor, real: Tensor) -> None:
        """Rows are drawn by their weight. `real` rows pass through the correction, and count as much as the rest."""
        sizes = [(real, RECORDED_ROWS), (~real, BATCH_SIZE - RECORDED_ROWS)]
        drawn = [(weight * own).multinomial(self.steps * size, True).view(-1, size) for own, size in sizes if own.any()]
        corrected, counts, dropout = (real | ~real.any()).float()[:, None], 1.0 + real, Dropout(INPUT_DROPOUT)

        def loss(rows: Tensor) -> Tensor:
            injected, correction = member(dropout(scaled.index_select(0, rows))).unbind(1)
            logits = injected + correction * corrected[rows]
            return (functional.cross_entropy(logits, label[rows], reduction="none") * counts[rows]).mean()

        train_one_cycle(member, torch.cat(drawn, dim=1).unbind(), loss, self.weight_decay, bfloat16=self.may_round)

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        recorded, enough = recorded_rows(samples, self.causes, self.enough_events)
        label, weight, real = map(torch.from_numpy, (samples["label"], samples["weight"], recorded & enough))
        features = torch.from_numpy(feature_matrix(samples))
        fit_standardisers(self, {"features": features}, self._probabilities)
        scaled = self.standardise(features)
        for member, view in zip(self.members, cycle(self.views)):
            seen = torch.zeros(scaled.shape[1])
            seen[view] = 1
            self._train_member(member, scaled * seen, label, weight, real)
            member[0].weight.data *= seen  # it will be shown everything
        return {}

    def predict(self, samples: Arrays) -> np.ndarray:
        self.eval()
        return self._probabilities({"features": torch.from_numpy(feature_matrix(samples))})[:, 1:].numpy()
