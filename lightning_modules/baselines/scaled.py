"""What the baselines share: scaled inputs, and a linear first stage."""

from abc import abstractmethod

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from datamodules.batch import Batch, InputSpec
from lightning_modules.estimator import Arrays, EstimatorDetector
from lightning_modules.layers.standardise import Standardise, fit_standardisers
from lightning_modules.layers.wavelet_front_end import log_load


class ScaledInputs(nn.Module):
    """Every input side by side and standardised, [rows, features]. Raw readings are taken as logarithms."""

    def __init__(self, spec: InputSpec) -> None:
        super().__init__()
        self.names = sorted(spec.shapes)
        self.features = spec.size
        self.standardise = Standardise(self.features)

    def forward(self, batch: Batch) -> Tensor:
        inputs = [log_load(batch[name]) if name == "week" else batch[name] for name in self.names]
        return self.standardise(torch.cat([values.flatten(1) for values in inputs], dim=1))


class ScaledEstimator(EstimatorDetector):
    """An estimator of standardised features, in which an unknown value is the training mean."""

    tasks = ("weekly",)

    def __init__(self, spec: InputSpec) -> None:
        super().__init__()
        self.inputs = ScaledInputs(spec)

    @abstractmethod
    def fit_scaled(self, features: np.ndarray, theft: np.ndarray, weight: np.ndarray, seed: int) -> Arrays: ...

    @abstractmethod
    def predict_scaled(self, features: np.ndarray) -> np.ndarray: ...

    def _batch(self, samples: Arrays) -> Batch:
        return {name: torch.from_numpy(samples[name]) for name in self.inputs.names}

    def scaled(self, samples: Arrays) -> np.ndarray:
        return self.inputs(self._batch(samples)).double().numpy()

    def fit(self, samples: Arrays, seed: int) -> Arrays:
        fit_standardisers(self.inputs, self._batch(samples))
        return self.fit_scaled(self.scaled(samples), samples["label"] > 0, samples["weight"], seed)

    def predict(self, samples: Arrays) -> np.ndarray:
        return self.predict_scaled(self.scaled(samples))

    def export(self) -> dict[str, Tensor]:
        return super().export() | {name: values.clone() for name, values in self.inputs.state_dict().items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        scaling = self.inputs.state_dict().keys()
        self.inputs.load_state_dict({name: values for name, values in learned.items() if name in scaling})
        super().restore({name: values for name, values in learned.items() if name not in scaling})


def linear_classifier(
    features: np.ndarray, theft: np.ndarray, weight: np.ndarray, c: float
) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression's weights [features] and bias [1]."""
    fitted = LogisticRegression(C=c, solver="newton-cholesky").fit(features, theft, weight)
    return fitted.coef_[0], fitted.intercept_
