"""Independent copies of a layer, run as one batched product.

Rows are the last axis. The other axes are short, and a processor is only fast along a long one.
"""

import math

import torch
from torch import Tensor, nn


class StackedLinear(nn.Module):
    """[copies, inputs, ...] → [copies, outputs, ...]."""

    def __init__(self, copies: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(copies, inputs, outputs) * math.sqrt(2 / inputs))
        self.bias = nn.Parameter(torch.zeros(copies, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias.mT, self.weight.mT, values.flatten(2)).unflatten(2, values.shape[2:])


class StackedConvolution(StackedLinear):
    """Convolution, pooling of pairs and ReLU: [copies, channels, length, rows] → [copies, outputs, shorter, rows]."""

    def __init__(self, copies: int, channels: int, outputs: int, kernel: int) -> None:
        super().__init__(copies, channels * kernel, outputs)
        self.kernel = kernel

    def pooled(self, length: int) -> int:
        return (length - self.kernel + 1) // 2

    def forward(self, values: Tensor) -> Tensor:
        pairs = self.pooled(values.shape[2])
        windows = torch.cat([values[:, :, at : at + 2 * pairs] for at in range(self.kernel)], dim=1)
        first, second = super().forward(windows).unflatten(2, (pairs, 2)).unbind(3)
        # The larger of the two, at a third of the cost of torch.maximum's gradient.
        return (first + (second - first).relu_()).relu_()
