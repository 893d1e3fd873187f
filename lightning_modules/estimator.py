"""The adapter for models without gradients: one training step sees all the samples, and there is no loss."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from datamodules.batch import Batch, InputSpec
from datamodules.batch import feature_matrix as feature_matrix  # for subclasses, as the manual has it
from lightning_modules.detector import Detector
from lightning_modules.registry import SettingError

Arrays = dict[str, np.ndarray]
FEWEST_OF_A_CLASS = 500  # rows that thinning leaves


def take(samples: Arrays, rows: np.ndarray) -> Arrays:
    return {name: values[rows] for name, values in samples.items()}


def rows_by_weight(weight: np.ndarray) -> np.ndarray:
    """For a learner that takes no weights: as many row numbers as there are rows, each as often as its weight says."""
    ends = np.round(np.cumsum(weight, dtype=float) / weight.mean(dtype=float)).astype(int)
    return np.arange(len(weight)).repeat(np.diff(ends, prepend=0))


def thinned(samples: Arrays, share: float) -> Arrays:
    """The first of each class's rows, weighted to stand for all of them. A rare class keeps a larger share."""
    label = samples["label"]
    counts = np.bincount(label)
    kept = np.clip((share * counts).astype(int), FEWEST_OF_A_CLASS, counts)
    rows = np.sort(np.concatenate([np.flatnonzero(label == each)[:count] for each, count in enumerate(kept)]))
    weight = samples["weight"][rows] * (counts / kept.clip(1))[label[rows]] * len(rows) / len(label)
    return take(samples, rows) | {"weight": weight.astype(np.float32)}


def require_one_cause(model: object, spec: InputSpec) -> None:
    if len(spec.causes) > 1:
        raise SettingError(f"{type(model).__name__} cannot tell {', '.join(spec.causes)} apart. Choose another model.")


def _arrays(batch: Batch) -> Arrays:
    return {name: values.cpu().numpy() for name, values in batch.items()}


class EstimatorDetector(Detector):
    """What it learns is a set of plain arrays, which outlive any library's own objects and need no pickle."""

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.learned: Arrays = {}
        self.row_share = 1.0

    @abstractmethod
    def fit(self, samples: Arrays, seed: int) -> Arrays:
        """All that `predict` will need, as `self.learned`."""

    def fit_against(self, samples: Arrays, held_out: Arrays, seed: int) -> Arrays:
        """`fit`, for a model that can use held-out rows to tell when to stop."""
        return self.fit(samples, seed)

    @abstractmethod
    def predict(self, samples: Arrays) -> np.ndarray:
        """[rows, causes] or [rows], in 0..1."""

    def shorten(self, share: float, epochs: int) -> int:
        self.row_share = share
        return 1

    def setup(self, stage: str) -> None:
        super().setup(stage)
        self.trainer.num_sanity_val_steps = 0  # until it is fitted, it cannot score

    def training_step(self, batch: Batch) -> None:
        if self.trainer.num_training_batches != 1:
            raise SettingError(f"{type(self).__name__} is fitted in one step: keep data.batch_size=null.")
        samples = _arrays(batch) if self.row_share == 1 else thinned(_arrays(batch), self.row_share)
        with torch.autocast(self.trainer.strategy.root_device.type, enabled=False):
            self.learned = self.fit(samples, seed=int(torch.randint(2**31 - 1, ())))
        self.optimizers().step()  # type: ignore[union-attr]  # Lightning saves a checkpoint only after a step
        self.trainer.should_stop = True

    def to(self, *_: Any, **__: Any) -> Self:
        """It works on NumPy's arrays, and so stays on the CPU under any Trainer."""
        return self

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["learned"] = self.export()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.restore(checkpoint["learned"])

    def configure_optimizers(self) -> None:
        return None

    @torch.no_grad()
    def forward(self, batch: Batch) -> Tensor:
        outputs = torch.tensor(self.predict(_arrays(batch)), dtype=torch.float64)
        return outputs.reshape(len(outputs), -1)

    def export(self) -> dict[str, Tensor]:
        return {name: torch.tensor(np.ascontiguousarray(values)) for name, values in self.learned.items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        self.learned = _arrays(learned)


class ModuleEstimator(EstimatorDetector):
    """An estimator whose torch modules learn too, and are saved beside its arrays."""

    def export(self) -> dict[str, Tensor]:
        return super().export() | {name: values.cpu().clone() for name, values in self.state_dict().items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        own = self.state_dict()
        self.load_state_dict({name: values for name, values in learned.items() if name in own})
        super().restore({name: values for name, values in learned.items() if name not in own})
