"""The Lightning wrapper for models that learn by gradients."""

import copy
from collections.abc import Callable
from typing import Annotated, Any

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import get_ema_multi_avg_fn

from datamodules.batch import Batch
from lightning_modules.detector import Detector, checked
from lightning_modules.layers.standardise import fit_standardisers


class NetworkDetector(Detector):
    """Wraps a network that maps a batch to logits: [rows, 2], or one for each cause and one for none.

    Adam trains `learner` at a constant rate, and `network`, its running average, does the scoring. The average
    gives what decaying the rate would, but at every epoch, so that a search can compare trials early.
    """

    @checked
    def __init__(
        self,
        network: nn.Module,
        learning_rate: PositiveFloat = 0.001,
        weight_decay: NonNegativeFloat = 0,
        averaging: Annotated[float, Field(ge=0, lt=1)] = 0,
        positive_weight: PositiveFloat = 1,
    ) -> None:
        super().__init__()
        self.learner = network
        self.network = copy.deepcopy(network).requires_grad_(False)
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.averaging, self.positive_weight = averaging, positive_weight
        self._parameter_lists = list(self.network.parameters()), list(self.learner.parameters())

    def prepare(self, training_batch: Callable[[], Batch]) -> None:
        fit_standardisers(self.learner, training_batch())
        self.network.load_state_dict(self.learner.state_dict())

    def forward(self, batch: Batch) -> Tensor:
        return self.network.eval()(batch).cpu().double().softmax(1)[:, 1:]  # Apple's GPUs have no float64

    def weighted(self, losses: Tensor, batch: Batch, key: str = "weight") -> Tensor:
        """The mean of per-row losses under the sample and class weights."""
        weight = batch.get(key, batch["weight"]) * torch.where(batch["label"] > 0, self.positive_weight, 1.0)
        return (losses * weight).sum() / weight.sum().clamp(min=1e-6)

    def loss(self, batch: Batch) -> Tensor:
        return self.weighted(functional.cross_entropy(self.learner(batch), batch["label"], reduction="none"), batch)

    def training_step(self, batch: Batch) -> Tensor:
        return self.loss(batch)

    def on_train_batch_end(self, *_: Any) -> None:
        # Early on, a long memory would hold the average at the random start.
        decay = min(self.averaging, self.global_step / (self.global_step + 9))
        get_ema_multi_avg_fn(decay)(*self._parameter_lists, None)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.learner.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )

    def export(self) -> dict[str, Tensor]:
        return {name: value.detach().cpu().clone() for name, value in self.network.state_dict().items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        self.network.load_state_dict(learned)
