"""Neurons whose activation is a mother wavelet."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn

Wavelet = Literal["morlet", "morl", "mexh", "gaus1", "gaus2", "gaus3", "gaus4", "gaus5", "gaus6", "gaus7", "gaus8"]


def morlet(t: Tensor, frequency: float) -> Tensor:
    return torch.cos(frequency * t) * torch.exp(-t * t / 2)


def mexican_hat(t: Tensor) -> Tensor:
    return 2 / (math.sqrt(3) * math.pi**0.25) * (1 - t * t) * torch.exp(-t * t / 2)


def gaussian_derivative(t: Tensor, order: int) -> Tensor:
    """With unit energy and PyWavelets' sign."""
    previous, hermite = torch.ones_like(t), 2 * t
    for degree in range(1, order):
        previous, hermite = hermite, 2 * t * hermite - 2 * degree * previous
    energy = math.prod(range(1, 2 * order, 2)) * math.sqrt(math.pi / 2)
    return (-1) ** ((order + 1) // 2) / math.sqrt(energy) * hermite * torch.exp(-t * t)


WAVELETS: dict[str, Callable[[Tensor], Tensor]] = {
    "morlet": partial(morlet, frequency=1.75),
    "morl": partial(morlet, frequency=5),
    "mexh": mexican_hat,
    **{f"gaus{order}": partial(gaussian_derivative, order=order) for order in range(1, 9)},
}
SUPPORT = 10  # every family is zero to float precision beyond this, where its polynomial could overflow


class WaveletLayer(nn.Module):
    """ψ((w·x − b) / a), with a learned shift b and dilation a for each node."""

    def __init__(self, inputs: int, nodes: int, wavelet: Wavelet) -> None:
        super().__init__()
        self.wavelet = WAVELETS[wavelet]
        self.weights = nn.Linear(inputs, nodes, bias=False)
        self.shift = nn.Parameter(torch.empty(nodes).uniform_(-1, 1))
        self.log_dilation = nn.Parameter(torch.zeros(nodes))

    def forward(self, values: Tensor) -> Tensor:
        return self.wavelet(((self.weights(values) - self.shift) / self.log_dilation.exp()).clamp(-SUPPORT, SUPPORT))
