"""Networks whose first part no longer learns, so that it can be worked out ahead of the steps that use it."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.batch import LABEL_KEYS, Batch, Batches
from lightning_modules.detector import checked
from lightning_modules.layers.quick import has_fast_bfloat16
from lightning_modules.layers.standardise import fit_standardisers
from lightning_modules.network import NetworkDetector

ENCODED = "encoded"
CACHED_ROWS = 1024  # about what a processor's cache holds


class TwoPartNetwork(nn.Module, ABC):
    @abstractmethod
    def encode(self, batch: Batch) -> Tensor:
        """The first part: a batch → [rows, values]."""

    @abstractmethod
    def finish(self, encoded: Tensor) -> Tensor:
        """The second: [rows, values] → logits [rows, 2]."""

    def forward(self, batch: Batch) -> Tensor:
        return self.finish(batch[ENCODED] if ENCODED in batch else self.encode(batch))


class TwoPartDetector(NetworkDetector):
    network: TwoPartNetwork

    @checked
    def __init__(self, network: TwoPartNetwork, bfloat16: bool = False, **training: Any) -> None:
        super().__init__(network, **training)
        self._may_round = bfloat16 and has_fast_bfloat16()
        self._cached_validation: dict[int, Batch] = {}

    @property
    def trains_in_bfloat16(self) -> bool:
        return self._may_round and self.device.type == "cpu"

    def fit_scalers(self, batch: Batch) -> None:
        fit_standardisers(self.network, batch, self.network.encode)

    def encode(self, batch: Batch, training: bool) -> Tensor:
        return self.network.encode(batch)

    @torch.no_grad()
    def precomputed(self, batch: Batch, training: bool) -> Batch:
        if ENCODED in batch or not self.is_complete(self.current_epoch):
            return batch
        batch = {name: values.to(self.device) for name, values in batch.items()}
        with torch.autocast(self.device.type, enabled=False):
            encoded = torch.cat([self.encode(piece, training) for piece in Batches(batch, CACHED_ROWS)])
        return {name: batch[name] for name in LABEL_KEYS if name in batch} | {ENCODED: encoded}

    def loss(self, batch: Batch) -> Tensor:
        return super().loss(self.precomputed(batch, training=True))

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        loader = self.trainer.train_dataloader
        if isinstance(loader, Batches) and self.trainer.datamodule:  # type: ignore[attr-defined]
            loader.whole = self.precomputed(loader.whole, training=True)  # made for this epoch, so ours to change

    def validation_step(self, batch: Batch, batch_idx: int = 0) -> dict[str, Tensor]:
        if self.trainer.state.fn == "fit" and not self.trainer.sanity_checking and self.is_complete(self.current_epoch):
            if batch_idx not in self._cached_validation:
                self._cached_validation[batch_idx] = self.precomputed(batch, training=False)
            batch = self._cached_validation[batch_idx]
        return super().validation_step(batch)

    def teardown(self, stage: str) -> None:
        super().teardown(stage)
        self._cached_validation.clear()
