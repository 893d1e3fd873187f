"""Networks whose first part no longer learns, so that it can be worked out ahead of the steps that use it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.batch import LABEL_KEYS, Batch, Batches
from lightning_modules.detector import checked
from lightning_modules.layers.standardise import fit_standardisers
from lightning_modules.network import NetworkDetector

SETTLED = "settled"
CACHED_ROWS = 1024  # about what a processor's cache holds


def has_fast_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


class TwoPartNetwork(nn.Module, ABC):
    @abstractmethod
    def settle(self, batch: Batch) -> Tensor:
        """The first part: a batch → [rows, values]."""

    @abstractmethod
    def finish(self, settled: Tensor) -> Tensor:
        """The second: [rows, values] → logits [rows, 2]."""

    def forward(self, batch: Batch) -> Tensor:
        return self.finish(batch[SETTLED] if SETTLED in batch else self.settle(batch))


class TwoPartDetector(NetworkDetector):
    learner: TwoPartNetwork
    network: TwoPartNetwork

    @checked
    def __init__(self, network: TwoPartNetwork, bfloat16: bool = False, **training: Any) -> None:
        super().__init__(network, **training)
        self._may_round = bfloat16 and has_fast_bfloat16()

    @property
    def trains_in_bfloat16(self) -> bool:
        return self._may_round and self.device.type == "cpu"

    def prepare(self, training_batch: Callable[[], Batch]) -> None:
        fit_standardisers(self.learner, training_batch(), self.learner.settle)
        self.network.load_state_dict(self.learner.state_dict())

    def settle(self, batch: Batch, training: bool) -> Tensor:
        return self.network.settle(batch)

    @torch.no_grad()
    def precomputed(self, batch: Batch, training: bool) -> Batch:
        if SETTLED in batch or not self.is_complete(self.current_epoch):
            return batch
        batch = {name: values.to(self.device) for name, values in batch.items()}
        settled = torch.cat([self.settle(piece, training) for piece in Batches(batch, CACHED_ROWS)])
        return {name: batch[name] for name in LABEL_KEYS if name in batch} | {SETTLED: settled}

    def loss(self, batch: Batch) -> Tensor:
        return super().loss(self.precomputed(batch, training=True))
