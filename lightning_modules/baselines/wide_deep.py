"""The Wide & Deep CNN (Zheng and others, 2018): a dense layer on the series, beside convolutions on its grid."""

from math import ceil, prod
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch, InputSpec
from lightning_modules.detector import checked
from lightning_modules.layers.standardise import Standardise
from lightning_modules.layers.wavelet_front_end import log_load
from lightning_modules.network import NetworkDetector

# The inputs that are a series, and the readings in one row of their grid: a day, a week or a year.
ROW_LENGTHS = {"week": 48, "series": 7, "bills": 12}
POOLED_ABOVE = 12  # a longer side of the grid is halved after each convolution


class WideDeepNetwork(nn.Module):
    def __init__(self, spec: InputSpec, wide: int, channels: list[int], deep: int, dropout: float) -> None:
        super().__init__()
        name = next((name for name in ROW_LENGTHS if name in spec.shapes), None)
        if name is None:
            raise ValueError("model=wide_deep reads the series itself. Set data.features=paper.")
        self.name, self.others = name, sorted(spec.shapes.keys() - {name})
        self.registers = 1 if name == "week" else spec.shapes[name][0]
        times, self.columns = prod(spec.shapes[name]) // self.registers, ROW_LENGTHS[name]

        self.standardise = Standardise(2 * self.registers)
        table = sum(prod(spec.shapes[other]) for other in self.others)
        self.standardise_table = Standardise(table) if table else None
        self.wide = nn.Sequential(nn.Linear(self.registers * times + table, wide), nn.ReLU())

        layers: list[nn.Module] = []
        planes, rows, columns = 3 * self.registers, ceil(times / self.columns), self.columns
        for width in channels:
            pool = 1 + (rows > POOLED_ABOVE), 1 + (columns > POOLED_ABOVE)
            layers += [nn.Conv2d(planes, width, 3, padding=1), nn.MaxPool2d(pool, ceil_mode=True), nn.ReLU()]
            planes, rows, columns = width, ceil(rows / pool[0]), ceil(columns / pool[1])
        self.convolutions = nn.Sequential(*layers)
        self.deep = nn.Sequential(nn.Linear(2 * planes * columns, deep), nn.ReLU())
        self.joint = nn.Sequential(nn.Dropout(dropout), nn.Linear(wide + deep, 2))

    def planes(self, kwh: Tensor) -> Tensor:
        """[rows, registers, times] → [rows, 3 × registers, times]: min-max scaled load, log load, and gaps."""
        gaps = kwh.isnan()
        filled = torch.where(gaps, kwh.nanmean(2, keepdim=True), kwh).nan_to_num()
        spread, mean = torch.std_mean(filled, 2, correction=0, keepdim=True)
        capped = filled.minimum(mean + 2 * spread)
        low, high = capped.aminmax(dim=2, keepdim=True)
        loads = torch.cat([(capped - low) / (high - low).clamp(min=1e-3), log_load(filled)], dim=1)
        return torch.cat([self.standardise(loads.mT).mT, gaps], dim=1)

    def forward(self, batch: Batch) -> Tensor:
        """A series, and any other inputs, which join the wide side → logits [rows, 2]."""
        planes = self.planes(batch[self.name].reshape(len(batch[self.name]), self.registers, -1))
        flat = planes[:, : self.registers].flatten(1)
        if self.standardise_table:
            table = torch.cat([batch[name].flatten(1) for name in self.others], dim=1)
            flat = torch.cat([flat, self.standardise_table(table.asinh())], dim=1)
        grid = functional.pad(planes, (-planes.shape[2] % self.columns, 0)).unflatten(2, (-1, self.columns))
        maps = self.convolutions(grid.contiguous(memory_format=torch.channels_last))
        pooled = torch.cat([maps.mean(2), maps.amax(2)], dim=1).flatten(1)
        return self.joint(torch.cat([self.wide(flat), self.deep(pooled)], dim=1))


class WideDeep(NetworkDetector):
    tasks = ("labelled", "weekly", "monthly")
    scoring_settings = ("wide", "channels", "deep")

    @checked
    def __init__(
        self,
        spec: InputSpec,
        wide: PositiveInt,
        channels: Annotated[list[PositiveInt], Field(min_length=1)],
        deep: PositiveInt,
        dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2,
        **training: Any,
    ) -> None:
        super().__init__(WideDeepNetwork(spec, wide, channels, deep, dropout), **training)
