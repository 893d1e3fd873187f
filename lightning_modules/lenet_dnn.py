"""LeNet-5 on a month's daily series, and then a small network on its suspicion and the other features."""

from itertools import pairwise
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch, InputSpec
from lightning_modules.callbacks import RunningAverage
from lightning_modules.detector import checked
from lightning_modules.layers.side_features import SideFeatures
from lightning_modules.layers.stacked import StackedConvolution, StackedLinear
from lightning_modules.layers.standardise import Standardise
from lightning_modules.two_part import TwoPartDetector, TwoPartNetwork

KERNEL = 3


class LeNets(nn.Module):
    """One LeNet for each fold of the customers."""

    def __init__(self, folds: int, shape: tuple[int, ...], channels: list[int], dense: list[int]) -> None:
        super().__init__()
        self.folds, (registers, length) = folds, shape
        self.standardise = Standardise(registers)
        sizes = [registers, *channels]
        convolutions = [StackedConvolution(folds, *pair, KERNEL) for pair in pairwise(sizes)]
        self.convolutions = nn.Sequential(*convolutions)
        for convolution in convolutions:
            length = convolution.pooled(length)
        layers = [(StackedLinear(folds, *pair), nn.ReLU()) for pair in pairwise([length * channels[-1], *dense, 1])]
        self.dense = nn.Sequential(*[layer for pair in layers for layer in pair][:-1])

    def _scaled(self, series: Tensor) -> Tensor:
        """[rows, 3, 31] → [3, 31, rows], against the month's own level, so that large and small customers are alike."""
        load = series.permute(1, 2, 0).contiguous().clamp(min=0)
        level = load[0].mean(0)
        logs = (load + 0.05 * (level + 1)).log() - 0.8 * (level + 0.5).log()
        return self.standardise(logs.permute(1, 2, 0)).permute(2, 0, 1)

    def _logits(self, values: Tensor) -> Tensor:
        return self.dense(self.convolutions(values).transpose(1, 2).flatten(1, 2))[:, 0]

    def forward(self, series: Tensor, bfloat16: bool = False) -> Tensor:
        """[rows, 3, 31] → logits [folds, rows]."""
        values = self._scaled(series).to(torch.bfloat16 if bfloat16 else series.dtype)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            return self._logits(values.expand(self.folds, *values.shape)).to(series.dtype)

    def held_out(self, customers: Tensor) -> Tensor:
        """[folds, rows]: the one LeNet that does not learn from each row."""
        return customers % self.folds == torch.arange(self.folds, device=customers.device)[:, None]

    def out_of_fold(self, series: Tensor, customers: Tensor) -> Tensor:
        """logits [rows]. Each LeNet runs on its own rows alone, and on some others to make the counts equal."""
        held_out = self.held_out(customers)
        rows = held_out.byte().argsort(dim=1, descending=True, stable=True)[:, : int(held_out.sum(1).max())]
        logits = self._logits(self._scaled(series[rows.flatten()]).unflatten(2, rows.shape).permute(2, 0, 1, 3))
        return (logits.new_zeros(held_out.shape).scatter(1, rows, logits) * held_out).sum(0)


class LenetDnnNetwork(TwoPartNetwork):
    def __init__(self, spec: InputSpec, folds: int, channels: list[int], dense: list[int], hidden: list[int]) -> None:
        super().__init__()
        self.lenets = LeNets(folds, spec.shapes["series"], channels, dense)
        (features,) = spec.shapes["table"]
        self.standardise, self.side = Standardise(features), SideFeatures(spec)
        layers = [(nn.Linear(*pair), nn.Tanh()) for pair in pairwise([1 + features + self.side.count, *hidden, 2])]
        self.second = nn.Sequential(*[layer for pair in layers for layer in pair][:-1])

    def beside_table(self, first_logit: Tensor, batch: Batch) -> Tensor:
        suspicion, table = 8 * first_logit.sigmoid()[:, None] - 2, self.standardise(batch["table"].asinh())
        return torch.cat([suspicion, table, *self.side(batch)], dim=1)

    def encode(self, batch: Batch) -> Tensor:
        """series [rows, 3, 31], table [rows, 20] → [rows, 21], and then any side features."""
        return self.beside_table(self.lenets(batch["series"]).mean(0), batch)

    def finish(self, encoded: Tensor) -> Tensor:
        return self.second(encoded)


class LenetDnn(TwoPartDetector):
    """The stages train in turn. The second learns from each customer's score by the LeNet that never saw them."""

    tasks = ("monthly",)
    needs = ("series", "table")
    scoring_settings = ("channels", "dense", "hidden", "folds")
    network: LenetDnnNetwork

    @checked
    def __init__(
        self,
        spec: InputSpec,
        channels: Annotated[list[PositiveInt], Field(min_length=1, max_length=3)],
        dense: list[PositiveInt],
        hidden: list[PositiveInt],
        folds: Annotated[int, Field(ge=2)],
        first_stage_epochs: PositiveInt = 8,
        **training: Any,
    ) -> None:
        super().__init__(LenetDnnNetwork(spec, folds, channels, dense, hidden), **training)
        self.first_stage_epochs = first_stage_epochs

    def is_complete(self, epoch: int) -> bool:
        last = (self.trainer.max_epochs or 0) - 1  # negative where there is no limit
        return epoch >= self.first_stage_epochs or 0 <= last <= epoch

    def shorten(self, share: float, epochs: int) -> int:
        self.first_stage_epochs = super().shorten(share, self.first_stage_epochs)
        return max(super().shorten(share, epochs), self.first_stage_epochs + 1)

    def on_train_epoch_start(self) -> None:
        if self.is_complete(self.current_epoch):  # the first stage rests at its average
            for averaging in self.callbacks_of(RunningAverage):
                self.network.lenets.load_state_dict(averaging.average.network.lenets.state_dict())
        super().on_train_epoch_start()

    def encode(self, batch: Batch, training: bool) -> Tensor:
        if not training:
            return super().encode(batch, training)
        suspicion = self.network.lenets.out_of_fold(batch["series"], batch["customer"])
        return self.network.beside_table(suspicion, batch)

    def loss(self, batch: Batch) -> Tensor:
        if self.is_complete(self.current_epoch):
            return super().loss(batch)
        lenets = self.network.lenets
        logits = lenets(batch["series"], self.trains_in_bfloat16)
        losses = functional.binary_cross_entropy_with_logits(
            logits, batch["label"].float().expand_as(logits), reduction="none"
        )
        seen = ~lenets.held_out(batch["customer"])
        return self.weighted((losses * seen).sum(0) / (lenets.folds - 1), batch, "series_weight")
