"""What makes networks quick on a CPU, where torch's own asinh and dropout go one value at a time."""

import torch
from torch import Tensor, nn


def has_fast_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def asinh(values: Tensor) -> Tensor:
    """For inputs, which need no gradient."""
    size = values.abs()
    return size.square().add_(1).sqrt_().add_(size).log_().copysign_(values)


class Dropout(nn.Dropout):
    """One random number decides for eight values, a byte each. So the rate is rounded to a multiple of 1/256."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        dropped, count = round(256 * self.p), values.numel()
        chance = torch.empty(count // 8 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
        kept = chance[:count].view(values.shape).to(values.dtype).ge_(dropped)
        return values * kept.mul_(256 / (256 - dropped))
