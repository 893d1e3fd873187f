"""The adapter for models without gradients: one training step sees all the samples, and there is no loss."""

from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor

from datamodules.batch import LABEL_KEYS, Batch
from lightning_modules.detector import Detector

Arrays = dict[str, np.ndarray]


def feature_matrix(arrays: Arrays) -> np.ndarray:
    """Every input side by side, [rows, features]."""
    inputs = [values.reshape(len(values), -1) for name, values in sorted(arrays.items()) if name not in LABEL_KEYS]
    return inputs[0] if len(inputs) == 1 else np.hstack(inputs)


def _arrays(batch: Batch) -> Arrays:
    return {name: values.cpu().numpy() for name, values in batch.items()}


class EstimatorDetector(Detector):
    """What it learns is a set of plain arrays, which outlive any library's own objects and need no pickle."""

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.learned: Arrays = {}

    @abstractmethod
    def fit(self, samples: Arrays, seed: int) -> Arrays:
        """All that `predict` will need, as `self.learned`."""

    @abstractmethod
    def predict(self, samples: Arrays) -> np.ndarray:
        """[rows, causes] or [rows], in 0..1."""

    def training_step(self, batch: Batch) -> None:
        self.learned = self.fit(_arrays(batch), seed=int(torch.randint(2**31 - 1, ())))

    def configure_optimizers(self) -> None:
        return None

    def forward(self, batch: Batch) -> Tensor:
        outputs = torch.tensor(self.predict(_arrays(batch)), dtype=torch.float64)
        return outputs.reshape(len(outputs), -1)

    def export(self) -> dict[str, Tensor]:
        return {name: torch.tensor(np.ascontiguousarray(values)) for name, values in self.learned.items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        self.learned = _arrays(learned)
