"""A small dense network on every input side by side."""

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch, InputSpec
from lightning_modules.detector import checked
from lightning_modules.estimator import Arrays, ModuleEstimator, feature_matrix, require_one_cause
from lightning_modules.layers.quick import Dropout, asinh
from lightning_modules.layers.standardise import Standardise, fit_standardisers
from lightning_modules.members.one_cycle import train_one_cycle

BATCH_SIZE = 512


class DenseNetwork(ModuleEstimator):
    scoring_settings = ("width",)

    @checked
    def __init__(
        self,
        spec: InputSpec,
        width: PositiveInt,
        passes: PositiveInt = 5,
        weight_decay: NonNegativeFloat = 0.1,
        bfloat16: bool = False,
        muon: bool = False,
    ) -> None:
        super().__init__()
        require_one_cause(self, spec)
        self.passes, self.weight_decay, self.may_round, self.muon = passes, weight_decay, bfloat16, muon
        self.standardise = Standardise(spec.size)
        self.layers = nn.Sequential(
            nn.Linear(spec.size, width), nn.GELU(), Dropout(0.1), nn.Linear(width, 64), nn.GELU(), nn.Linear(64, 1)
        )

    def _logits(self, batch: Batch) -> Tensor:
        return self.layers(asinh(self.standardise(batch["features"])))

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        features = torch.from_numpy(feature_matrix(samples))
        label, weight = torch.from_numpy(samples["label"]).float(), torch.from_numpy(samples["weight"])
        fit_standardisers(self, {"features": features}, self._logits)
        scaled = torch.cat([asinh(self.standardise(block)) for block in features.split(BATCH_SIZE)])
        size = BATCH_SIZE * (3 if self.muon else 1)  # each of its steps costs more
        batches = [rows for _ in range(self.passes) for rows in torch.randperm(len(label)).split(size)]

        def loss(rows: Tensor) -> Tensor:
            logits = self.layers(scaled.index_select(0, rows))[:, 0]
            return functional.binary_cross_entropy_with_logits(logits, label[rows], weight[rows])

        train_one_cycle(self.layers, batches, loss, self.weight_decay, bfloat16=self.may_round, muon=self.muon)
        return {}

    def predict(self, samples: Arrays) -> np.ndarray:
        self.eval()
        return self._logits({"features": torch.from_numpy(feature_matrix(samples))}).double().sigmoid().numpy()
