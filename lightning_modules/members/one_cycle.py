"""Training for a network inside a model that is fitted in one step."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn


def train_one_cycle(
    network: nn.Module,
    batches: Sequence[Tensor],
    loss: Callable[[Tensor], Tensor],
    weight_decay: float,
    peak_learning_rate: float = 0.003,
) -> None:
    """`loss` takes each of `batches`, the rows of one step, in turn."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peak_learning_rate, total_steps=len(batches) + 1)
    network.train()
    for rows in batches:
        optimiser.zero_grad()
        loss(rows).backward()
        optimiser.step()
        schedule.step()
