"""The contract that every model keeps, and the Lightning steps that follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import islice
from typing import Any, ClassVar

import torch
from lightning.pytorch import Callback, LightningModule
from lightning.pytorch.callbacks import EarlyStopping
from pydantic import validate_call
from torch import Tensor

from datamodules.batch import Batch
from lightning_modules.callbacks import EpochMetrics
from lightning_modules.registry import Component, SettingError

checked = validate_call(config={"arbitrary_types_allowed": True})
PREPARING_BATCHES = 64  # taken from a user's own loader


class Detector(LightningModule, Component, ABC):
    tasks: ClassVar[tuple[str, ...]] = ()  # the tasks that it fits; none named: any
    is_prepared = False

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
        """Fit scalers and the like on training samples. `setup` calls it before the first epoch."""

    def precomputed(self, batch: Batch, training: bool) -> Batch:
        """`batch` as features that can be cached until training ends, with what no longer learns worked out."""
        return batch

    def is_complete(self, epoch: int) -> bool:
        """False while a staged model is not yet worth validating."""
        return True

    def shorten(self, share: float, epochs: int) -> int:
        """Be trained in miniature, for about this share of the work. Returns how many of `epochs` are then needed."""
        return max(round(share * epochs), 1)

    def verdicts(self, outputs: Tensor) -> Tensor:
        """[rows, causes] → indices into VERDICTS. By default, the likeliest of the causes and none."""
        return torch.cat([1 - outputs.sum(1, keepdim=True), outputs], dim=1).argmax(1)

    def callbacks_of(self, kind: type) -> list[Any]:
        return [callback for callback in self.trainer.callbacks if isinstance(callback, kind)]  # type: ignore[attr-defined]

    def configure_callbacks(self) -> list[Callback]:
        return [] if self.callbacks_of(EpochMetrics) else [EpochMetrics()]

    def setup(self, stage: str) -> None:
        if (precision := self.trainer.precision) not in ("32-true", "bf16-mixed", "16-mixed"):
            raise SettingError(f"trainer.precision={precision} is not supported. Use 32-true, bf16-mixed or 16-mixed.")
        if stage == "fit" and not self.is_prepared:
            self.prepare(self._first_samples)

    def _first_samples(self) -> Batch:
        """Our DataModules give every process the same ones."""
        if hasattr(data := self.trainer.datamodule, "training_samples"):  # type: ignore[attr-defined]
            return data.training_samples(0).batch()
        self.trainer.fit_loop.setup_data()
        batches = list(islice(self.trainer.train_dataloader or (), PREPARING_BATCHES))
        return {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}

    def on_train_epoch_start(self) -> None:
        if not self.is_complete(self.current_epoch):
            for stopping in self.callbacks_of(EarlyStopping):
                stopping.wait_count = -1  # this epoch costs no patience

    def predict_step(self, batch: Batch, batch_idx: int = 0) -> Tensor:
        with torch.autocast(self.device.type, enabled=False):  # as the saved model will score
            return self(batch)

    def test_step(self, batch: Batch, batch_idx: int = 0) -> dict[str, Tensor]:
        return {"outputs": self.predict_step(batch), "label": batch["label"]}

    def validation_step(self, batch: Batch, batch_idx: int = 0) -> dict[str, Tensor]:
        return self.test_step(batch)
