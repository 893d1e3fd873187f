"""The contract that every model keeps."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import torch
from lightning.pytorch import LightningModule
from pydantic import validate_call
from torch import Tensor

from datamodules.batch import Batch
from lightning_modules.registry import Component

checked = validate_call(config={"arbitrary_types_allowed": True})


class Detector(LightningModule, Component, ABC):
    tasks: ClassVar[tuple[str, ...]] = ()  # the tasks that it fits; none named: any

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """[rows, causes] in 0..1, as float64 so that near-certain rows do not tie. No row affects another."""

    @abstractmethod
    def export(self) -> dict[str, Tensor]:
        """A copy of everything that was learned."""

    @abstractmethod
    def restore(self, learned: dict[str, Tensor]) -> None:
        """The inverse of `export`."""

    def prepare(self, training_batch: Callable[[], Batch]) -> None:
        """Fit scalers and the like on training samples, before the first epoch."""

    def precomputed(self, batch: Batch, training: bool) -> Batch:
        """A stand-in for `batch` until training ends, with whatever no longer learns worked out ahead."""
        return batch

    def is_complete(self, epoch: int) -> bool:
        """False while a staged model is not yet worth validating."""
        return True

    def verdicts(self, outputs: Tensor) -> Tensor:
        """[rows, causes] → indices into VERDICTS. By default, the likeliest of the causes and none."""
        return torch.cat([1 - outputs.sum(1, keepdim=True), outputs], dim=1).argmax(1)
