"""Cascaded LSTMs and a wavelet network (Zheng and Xie, 2022)."""

from itertools import pairwise
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from datamodules.batch import Batch, InputSpec
from lightning_modules.layers.standardise import Standardise
from lightning_modules.layers.wavelet_front_end import WaveletFrontEnd, log_load
from lightning_modules.layers.wavelet_nodes import Wavelet, WaveletLayer
from lightning_modules.network import NetworkDetector, checked

Widths = Annotated[list[PositiveInt], Field(min_length=1)]


def in_steps(values: Tensor, step: int) -> Tensor:
    """[rows, n] → [rows, steps, step], padded at the start."""
    return functional.pad(values, (-values.shape[1] % step, 0)).reshape(len(values), -1, step)


def has_fast_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


class LstmWnnNetwork(nn.Module):
    def __init__(
        self, slots: int, widths: list[int], step: int, hidden: list[int], wavelet: Wavelet, front_end: str | None
    ) -> None:
        super().__init__()
        self.front_end = WaveletFrontEnd(front_end, slots) if front_end else None
        self.standardise = Standardise(self.front_end.features if self.front_end else slots)
        first_step = self.front_end.features if self.front_end else step
        steps = [first_step, *[step] * (len(widths) - 1)]
        self.cascade = nn.ModuleList(nn.LSTM(*sizes, batch_first=True) for sizes in zip(steps, widths, strict=True))
        sizes = [widths[-1], *hidden]
        self.head = nn.Sequential(*(WaveletLayer(*pair, wavelet) for pair in pairwise(sizes)), nn.Linear(sizes[-1], 2))

    def forward(self, batch: Batch, bfloat16: bool = False) -> Tensor:
        """week [rows, 7, 48] → logits [rows, 2]."""
        week = batch["week"]
        values = self.standardise(self.front_end(week) if self.front_end else log_load(week)).flatten(1)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            for lstm in self.cascade:
                values = lstm(in_steps(values, lstm.input_size))[1][0][0]  # type: ignore[arg-type]
        return self.head(values.to(week.dtype))


class LstmWnn(NetworkDetector):
    tasks = ("weekly",)
    needs = ("week",)

    @checked
    def __init__(
        self,
        spec: InputSpec,
        widths: Widths,
        readings_per_step: PositiveInt,
        hidden: Widths,
        wavelet: Wavelet,
        front_end: str | None,
        bfloat16: bool,
        **training: Any,
    ) -> None:
        slots = spec.shapes["week"][-1]
        super().__init__(LstmWnnNetwork(slots, widths, readings_per_step, hidden, wavelet, front_end), **training)
        self.trains_in_bfloat16 = bfloat16 and has_fast_bfloat16()

    def loss(self, batch: Batch) -> Tensor:
        logits = self.learner(batch, bfloat16=self.trains_in_bfloat16 and batch["week"].is_cpu)
        return self.weighted(functional.cross_entropy(logits, batch["label"], reduction="none"), batch)
