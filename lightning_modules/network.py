"""The Lightning wrapper for models that learn by gradients."""

from collections.abc import Callable
from typing import Annotated, Any

import torch
from lightning.pytorch import Callback
from lightning.pytorch.callbacks import WeightAveraging
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch
from lightning_modules.callbacks import RunningAverage
from lightning_modules.detector import Detector, checked
from lightning_modules.layers.standardise import fit_standardisers


class NetworkDetector(Detector):
    """Wraps a network that maps a batch to logits: [rows, 2], or one for each cause and one for none.

    Adam trains it at a constant rate, and with `averaging` a running average of its weights is validated and kept.
    That gives what decaying the rate would, but at every epoch, so that a search can compare trials early.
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
        self.network = network
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.averaging, self.positive_weight = averaging, positive_weight
        self.eval()  # ready to score, until a fit starts

    def fit_scalers(self, batch: Batch) -> None:
        fit_standardisers(self.network, batch)

    def prepare(self, training_batch: Callable[[], Batch]) -> None:
        self.fit_scalers(training_batch())
        self.is_prepared = True

    def setup(self, stage: str) -> None:
        super().setup(stage)
        self.train(stage == "fit")

    def teardown(self, stage: str) -> None:
        self.eval()

    @torch.no_grad()
    def forward(self, batch: Batch) -> Tensor:
        return self.network(batch).cpu().double().softmax(1)[:, 1:]  # Apple's GPUs have no float64

    def weighted(self, losses: Tensor, batch: Batch, key: str = "weight") -> Tensor:
        """The mean of per-row losses under the sample and class weights."""
        weight = batch.get(key, batch["weight"]) * torch.where(batch["label"] > 0, self.positive_weight, 1.0)
        return (losses * weight).sum() / weight.sum().clamp(min=1e-6)

    def loss(self, batch: Batch) -> Tensor:
        return self.weighted(functional.cross_entropy(self.network(batch), batch["label"], reduction="none"), batch)

    def training_step(self, batch: Batch) -> Tensor:
        return self.loss(batch)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.network.parameters()}]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # Under mixed precision a fused optimiser unscales its own gradients, and so Lightning cannot clip them.
        fused = not (self.trainer.gradient_clip_val and "mixed" in self.trainer.precision)
        return torch.optim.AdamW(
            self.parameter_groups(), self.learning_rate, weight_decay=self.weight_decay, fused=fused
        )

    def configure_callbacks(self) -> list[Callback]:
        """A Trainer's own averaging takes the place of ours."""
        callbacks = super().configure_callbacks()
        if self.averaging and self.trainer.state.fn == "fit" and not self.callbacks_of(WeightAveraging):
            callbacks.append(RunningAverage(self.averaging, self.trainer.strategy.root_device))
        return callbacks

    def export(self) -> dict[str, Tensor]:
        return {name: value.detach().cpu().clone() for name, value in self.network.state_dict().items()}

    def restore(self, learned: dict[str, Tensor]) -> None:
        self.network.load_state_dict(learned)
        self.is_prepared = True
