"""LeNet-5 on a month's daily series, and then a small network on its suspicion and the other features."""

from itertools import pairwise
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch, InputSpec
from lightning_modules.layers.stacked import StackedConvolution, StackedLinear
from lightning_modules.layers.standardise import Standardise
from lightning_modules.network import NetworkDetector, checked

KERNEL = 3


class LeNets(nn.Module):
    """One LeNet for each fold of the customers."""

    def __init__(self, folds: int, shape: tuple[int, ...], channels: list[int], dense: list[int]) -> None:
        super().__init__()
        self.folds, (registers, length) = folds, shape
        self.standardise = Standardise(registers)
        sizes = [registers, *channels]
        self.convolutions = nn.ModuleList(StackedConvolution(folds, *pair, KERNEL) for pair in pairwise(sizes))
        for _ in channels:
            length = (length - KERNEL + 1) // 2
        layers = [(StackedLinear(folds, *pair), nn.ReLU()) for pair in pairwise([length * channels[-1], *dense, 1])]
        self.dense = nn.Sequential(*[layer for pair in layers for layer in pair][:-1])

    def forward(self, series: Tensor) -> Tensor:
        """[rows, 3, 31] → logits [folds, rows]."""
        load = series.clamp(min=0).transpose(1, 2)
        # Against the month's own level, so that a large and a small customer share their patterns.
        level = load[:, :, :1].mean(1, keepdim=True)
        values = self.standardise((load + 0.05 * level + 0.05).log() - 0.8 * (level + 0.5).log())
        values = values.expand(self.folds, *values.shape)
        for convolution in self.convolutions:
            values = convolution(values)
            values = torch.maximum(values[:, :, :-1:2], values[:, :, 1::2]).relu()
        return self.dense(values.flatten(2))[..., 0]


class LenetDnnNetwork(nn.Module):
    def __init__(self, spec: InputSpec, folds: int, channels: list[int], dense: list[int], hidden: list[int]) -> None:
        super().__init__()
        self.lenets = LeNets(folds, spec.shapes["series"], channels, dense)
        (features,) = spec.shapes["table"]
        self.standardise = Standardise(features)
        layers = [(nn.Linear(*pair), nn.Tanh()) for pair in pairwise([features + 1, *hidden, 2])]
        self.second = nn.Sequential(*[layer for pair in layers for layer in pair][:-1])

    def second_stage(self, first_logit: Tensor, table: Tensor) -> Tensor:
        suspicion = first_logit.sigmoid()[:, None]
        return self.second(torch.cat([8 * suspicion - 2, self.standardise(table.asinh())], dim=1))

    def forward(self, batch: Batch) -> Tensor:
        """series [rows, 3, 31], table [rows, 20] → logits [rows, 2]."""
        return self.second_stage(self.lenets(batch["series"]).mean(0), batch["table"])


class LenetDnn(NetworkDetector):
    """The stages train in turn. The second learns from each customer's score by the LeNet that never saw them."""

    tasks = ("monthly",)
    needs = ("series", "table")
    learner: LenetDnnNetwork
    network: LenetDnnNetwork

    @checked
    def __init__(
        self,
        spec: InputSpec,
        channels: Annotated[list[PositiveInt], Field(min_length=1, max_length=3)],
        dense: list[PositiveInt],
        hidden: list[PositiveInt],
        folds: Annotated[int, Field(ge=2)],
        first_stage_epochs: PositiveInt,
        **training: Any,
    ) -> None:
        super().__init__(LenetDnnNetwork(spec, folds, channels, dense, hidden), **training)
        self.first_stage_epochs = first_stage_epochs

    def is_complete(self, epoch: int) -> bool:
        return epoch >= min(self.first_stage_epochs, (self.trainer.max_epochs or 1) - 1)

    def on_train_epoch_start(self) -> None:
        if self.is_complete(self.current_epoch):  # the first stage rests at its average
            self.learner.lenets.load_state_dict(self.network.lenets.state_dict())

    def loss(self, batch: Batch) -> Tensor:
        lenets = self.learner.lenets
        held_out = batch["customer"] % lenets.folds == torch.arange(lenets.folds, device=self.device)[:, None]
        if self.is_complete(self.current_epoch):
            with torch.no_grad():
                out_of_fold = (lenets(batch["series"]) * held_out).sum(0)
            logits = self.learner.second_stage(out_of_fold, batch["table"])
            return self.weighted(functional.cross_entropy(logits, batch["label"], reduction="none"), batch)
        logits = lenets(batch["series"])
        losses = functional.binary_cross_entropy_with_logits(
            logits, batch["label"].float().expand_as(logits), reduction="none"
        )
        return self.weighted((losses * ~held_out).sum(0) / (lenets.folds - 1), batch, "series_weight")
