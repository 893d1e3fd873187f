"""What a meter's next month should read, and how sure that is, learned from normal months."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from lightning_modules.layers.quick import asinh

CHANNELS, IMPORTS = 5, 4  # log kWh of the four import periods, and then of all export
TAIL = 3  # Student's degrees of freedom: a holiday is far out, and not rare
WIDTH, MONTH_WIDTH = 64, 24


def squashed(change: Tensor) -> Tensor:
    """About 4 times a small change of logarithms, and ever less for a large one."""
    return asinh(4 * change)


class Forecast(NamedTuple):
    expected: Tensor  # [rows, 5]
    whitening: Tensor  # [rows, 5, 5], triangular: it turns an error into independent ones of unit size

    def whitened(self, error: Tensor) -> Tensor:
        return (self.whitening * error[:, None]).sum(2)

    @property
    def sharpness(self) -> Tensor:
        return self.whitening.diagonal(dim1=1, dim2=2).log()

    def surprisal(self, now: Tensor) -> Tensor:
        """The negative log likelihood of `now`, less a constant."""
        distance = self.whitened(now - self.expected).square().sum(1)
        return (TAIL + CHANNELS) / 2 * (distance / TAIL).log1p() - self.sharpness.sum(1)


class Linear(nn.Linear):
    """Along the first axis."""

    def forward(self, values: Tensor) -> Tensor:
        return torch.addmm(self.bias[:, None], self.weight, values.flatten(1)).unflatten(1, values.shape[1:])


class Forecaster(nn.Module):
    """It attends to the earlier months, and so can pass over a holiday, a fault or the time before a new appliance."""

    def __init__(self, months: int) -> None:
        super().__init__()
        self.month = Linear(3 * CHANNELS + IMPORTS, MONTH_WIDTH)
        self.lag = nn.Parameter(0.3 * torch.randn(months, MONTH_WIDTH))
        self.meter = Linear(CHANNELS, MONTH_WIDTH)
        self.mix = nn.Sequential(nn.SiLU(), Linear(MONTH_WIDTH, MONTH_WIDTH), nn.SiLU())
        self.attention = Linear(MONTH_WIDTH, 3 * CHANNELS)
        self.head = nn.Sequential(
            *(Linear(5 * CHANNELS + MONTH_WIDTH, WIDTH), nn.SiLU(), Linear(WIDTH, WIDTH), nn.SiLU()),
            Linear(WIDTH, CHANNELS + CHANNELS**2),
        )

    def forward(self, past: Tensor) -> Forecast:
        """[rows, months, 10], latest first: each month moved to this month's season, and by how much. NaN: unread."""
        # Rows go last. The other axes are short, and a processor is only fast along a long one.
        logs, season = past.permute(2, 1, 0).contiguous().split(CHANNELS)
        last, read = logs[:, 0], (~logs[0].isnan()).float()
        change, season = (logs - last[:, None]).nan_to_num(), season.nan_to_num()
        step = functional.pad((logs[:, :-1] - logs[:, 1:]).nan_to_num(), (0, 0, 0, 1))
        shape = change[:IMPORTS] - change[:IMPORTS].mean(0)
        level = last / 2 - 2
        seen = torch.cat([squashed(change), squashed(step), 3 * season, 1.5 * squashed(shape)])
        months = self.mix(self.month(seen) + self.lag.T[:, :, None] + 0.3 * self.meter(level)[:, None])

        # Each month is a candidate twice: with the neighbours' season, and for a meter that has none.
        with_season, without, echo = self.attention(months).split(CHANNELS)
        either = read.repeat(2, 1)
        weights = (torch.cat([with_season, without], dim=1) * either - 30 * (1 - either)).softmax(1)
        candidates = torch.cat([change, change - season], dim=1)
        pooled = (weights * candidates).sum(1)
        spread = (weights * (candidates - pooled[:, None]).abs()).sum(1)
        # A step recurs, as last year's does, or is undone.
        echoed = 0.1 * (echo * step.tanh()).sum(1)

        summary = [level, 3 * season[:, 0], 4 * pooled, 4 * echoed, 4 * spread, (months * read).sum(1) / read.sum(0)]
        outputs = self.head(torch.cat(summary))
        matrix = outputs[CHANNELS:].T.unflatten(1, (CHANNELS, CHANNELS))
        precision = (matrix.diagonal(dim1=1, dim2=2).clamp(-4, 2.3) + 2).exp()
        whitening = (matrix.triu(1) + torch.eye(CHANNELS)) * precision[:, :, None]
        return Forecast((last + pooled + echoed + 0.2 * outputs[:CHANNELS]).T, whitening)
