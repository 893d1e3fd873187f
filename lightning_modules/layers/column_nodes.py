"""The multi-column network's two kinds of node. Each layer holds all the columns, and runs them at once."""

import math

import torch
from torch import Tensor, nn

STEP_HEIGHT = 12  # what a binariser node sums to at first; each such layer steepens the step threefold


class PolynomialLayer(nn.Module):
    """A node is Σᵢ Σⱼ Aᵢⱼ·xᵢʲ, for j from 0 to the degree. Inputs are bounded first, or the powers would explode."""

    def __init__(self, columns: int, inputs: int, nodes: int, degree: int) -> None:
        super().__init__()
        coefficients = torch.randn(columns, degree + 1, inputs, nodes) / math.sqrt(inputs)
        coefficients[:, 0] = 0
        coefficients[:, 2:] *= 0.3
        self.coefficients = nn.Parameter(coefficients)

    def forward(self, values: Tensor) -> Tensor:
        """[columns, rows, inputs], or one [rows, inputs] for them all → [columns, rows, nodes]."""
        powers = [values.tanh()]
        while len(powers) < self.coefficients.shape[1] - 1:
            powers.append(powers[-1] * powers[0])
        terms = torch.cat(powers, dim=-1).expand(len(self.coefficients), -1, -1)
        return torch.baddbmm(self.coefficients[:, :1].sum(2), terms, self.coefficients[:, 1:].flatten(1, 2))


class BinarisingLayer(nn.Module):
    """A node is Σᵢ 1/(Aᵢ·exp(xᵢ) + Bᵢ), computed as Σᵢ heightᵢ·sigmoid(centreᵢ − xᵢ), which cannot overflow.

    So B = 1/height and A = B·exp(−centre), and both stay positive. The last layer's heights sum to less than 1.
    """

    def __init__(self, columns: int, inputs: int, nodes: int, first: bool, last: bool) -> None:
        super().__init__()
        self.last = last
        noise = 0.02 * torch.randn(2, columns, 1, inputs, nodes)
        self.centre = nn.Parameter(noise[0] + (0 if first else STEP_HEIGHT / 2))
        self.log_height = nn.Parameter(noise[1] / 10 + math.log((1000 if last else STEP_HEIGHT) / inputs))

    @property
    def height(self) -> Tensor:
        height = self.log_height.exp()
        return height / (1 + height.sum(2, keepdim=True)) if self.last else height

    def forward(self, values: Tensor) -> Tensor:
        """[columns, rows, inputs] → [columns, rows, nodes]."""
        return (self.height * (self.centre - values[..., None]).sigmoid()).sum(2)
