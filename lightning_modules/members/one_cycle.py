"""Training for a network inside a model that is fitted in one step."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from lightning_modules.layers.quick import has_fast_bfloat16


def train_one_cycle(
    network: nn.Module,
    batches: Sequence[Tensor],
    loss: Callable[[Tensor], Tensor],
    weight_decay: float,
    peak_learning_rate: float = 0.003,
    bfloat16: bool = False,
) -> None:
    """`loss` takes each of `batches`, the rows of one step, in turn.

    `bfloat16` makes products four times as fast on a processor that has it. Elsewhere it would be slow, and is ignored.
    """
    bfloat16 = bfloat16 and has_fast_bfloat16()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peak_learning_rate, total_steps=len(batches) + 1)
    network.train()
    for rows in batches:
        optimiser.zero_grad()
        # Inside a caller's autocast, the cache would keep the first step's weights.
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16, cache_enabled=False):
            error = loss(rows)
        error.backward()
        optimiser.step()
        schedule.step()
