"""Scaling that is fitted on training samples and saved with the weights."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from datamodules.batch import Batch

FITTING_ROWS = 4096
LIMIT = 8  # standard deviations, so that one wild reading cannot swamp a network


class Standardise(nn.Module):
    """Zero mean and unit spread along the last axis. An unknown (NaN) becomes the mean."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.fitting = False
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def forward(self, values: Tensor) -> Tensor:
        if self.fitting:
            rows = values.reshape(-1, len(self.mean))
            self.mean.copy_(rows.nanmean(0).nan_to_num())
            spread = (rows - self.mean).square().nanmean(0).sqrt()
            # What never varied in training taught nothing, so it stays silent if it varies later.
            self.spread.copy_(torch.where(spread > 1e-6, spread, torch.inf))
        return ((values - self.mean) / self.spread).nan_to_num().clamp(-LIMIT, LIMIT)


@torch.no_grad()
def fit_standardisers(network: nn.Module, training: Batch, run: Callable[[Batch], object] | None = None) -> None:
    """Fit every Standardise layer of the network to what reaches it. `run` is a part that reaches them all."""
    layers = [layer for layer in network.modules() if isinstance(layer, Standardise)]
    for layer in layers:
        layer.fitting = True
    (run or network)({name: values[:FITTING_ROWS].cpu() for name, values in training.items()})
    for layer in layers:
        layer.fitting = False
