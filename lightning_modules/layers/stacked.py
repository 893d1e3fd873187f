"""Independent copies of a layer, run as one batched product."""

import math

import torch
from torch import Tensor, nn


class StackedLinear(nn.Module):
    """[copies, ..., inputs] → [copies, ..., outputs]."""

    def __init__(self, copies: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(copies, inputs, outputs) * math.sqrt(2 / inputs))
        self.bias = nn.Parameter(torch.zeros(copies, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, values.flatten(1, -2), self.weight).unflatten(1, values.shape[1:-1])


class StackedConvolution(StackedLinear):
    """[copies, rows, length, channels] → [copies, rows, length − kernel + 1, outputs]."""

    def __init__(self, copies: int, channels: int, outputs: int, kernel: int) -> None:
        super().__init__(copies, channels * kernel, outputs)
        self.kernel = kernel

    def forward(self, values: Tensor) -> Tensor:
        length = values.shape[2] - self.kernel + 1
        return super().forward(torch.cat([values[:, :, at : at + length] for at in range(self.kernel)], dim=-1))
