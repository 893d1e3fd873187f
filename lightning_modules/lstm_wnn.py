"""Cascaded LSTMs and a wavelet network (Zheng and Xie, 2022)."""

from itertools import pairwise
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch, InputSpec
from lightning_modules.detector import checked
from lightning_modules.layers.side_features import SideFeatures
from lightning_modules.layers.standardise import Standardise
from lightning_modules.layers.wavelet_front_end import WaveletFrontEnd, log_load
from lightning_modules.layers.wavelet_nodes import Wavelet, WaveletLayer
from lightning_modules.two_part import TwoPartDetector, TwoPartNetwork

Widths = Annotated[list[PositiveInt], Field(min_length=1)]


def in_steps(values: Tensor, step: int) -> Tensor:
    """[rows, n] → [rows, steps, step], padded at the start."""
    return functional.pad(values, (-values.shape[1] % step, 0)).reshape(len(values), -1, step)


class LstmWnnNetwork(TwoPartNetwork):
    def __init__(
        self, spec: InputSpec, widths: list[int], step: int, hidden: list[int], wavelet: Wavelet, front_end: str | None
    ) -> None:
        super().__init__()
        slots, self.side = spec.shapes["week"][-1], SideFeatures(spec)
        self.front_end = WaveletFrontEnd(front_end, slots) if front_end else None
        self.standardise = Standardise(self.front_end.features if self.front_end else slots)
        first_step = self.front_end.features if self.front_end else step
        steps = [first_step, *[step] * (len(widths) - 1)]
        self.cascade = nn.ModuleList(nn.LSTM(*sizes, batch_first=True) for sizes in zip(steps, widths, strict=True))
        sizes = [widths[-1] + self.side.count, *hidden]
        self.head = nn.Sequential(*(WaveletLayer(*pair, wavelet) for pair in pairwise(sizes)), nn.Linear(sizes[-1], 2))

    def encode(self, batch: Batch) -> Tensor:
        """week [rows, 7, 48] → the first LSTM's steps, end to end, and then any side features."""
        week = batch["week"]
        steps = self.standardise(self.front_end(week) if self.front_end else log_load(week))
        return torch.cat([steps.flatten(1), *self.side(batch)], dim=1)

    def finish(self, encoded: Tensor) -> Tensor:
        """The LSTMs run in the precision that they are given."""
        values, side = encoded.tensor_split([encoded.shape[1] - self.side.count], dim=1)
        with torch.autocast("cpu", torch.bfloat16, enabled=encoded.dtype == torch.bfloat16):
            for lstm in self.cascade:
                values = lstm(in_steps(values, lstm.input_size))[1][0][0]  # type: ignore[arg-type]
        return self.head(torch.cat([values, side], dim=1).to(self.standardise.mean.dtype))


class LstmWnn(TwoPartDetector):
    tasks = ("weekly",)
    needs = ("week",)
    scoring_settings = ("widths", "readings_per_step", "hidden", "wavelet", "front_end")

    @checked
    def __init__(
        self,
        spec: InputSpec,
        widths: Widths,
        readings_per_step: PositiveInt,
        hidden: Widths,
        wavelet: Wavelet,
        front_end: str | None,
        **training: Any,
    ) -> None:
        super().__init__(LstmWnnNetwork(spec, widths, readings_per_step, hidden, wavelet, front_end), **training)

    def encode(self, batch: Batch, training: bool) -> Tensor:
        encoded = super().encode(batch, training)
        return encoded.bfloat16() if self.trains_in_bfloat16 else encoded
