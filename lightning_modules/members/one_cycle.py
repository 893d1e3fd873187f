"""Training for a network inside a model that is fitted in one step."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from lightning_modules.layers.quick import has_fast_bfloat16

WIDE = 16  # rows and columns
MUON_CYCLE: dict[str, Any] = {"pct_start": 0.1, "anneal_strategy": "linear", "cycle_momentum": False}


def _optimisers(network: nn.Module, weight_decay: float, muon: bool) -> list[torch.optim.Optimizer]:
    wide = {each: muon and each.ndim == 2 and min(each.shape) >= WIDE for each in network.parameters()}
    adam = torch.optim.AdamW([each for each in wide if not wide[each]], weight_decay=weight_decay, fused=True)
    if not muon:
        return [adam]
    settings: dict[str, Any] = {"momentum": 0.9, "ns_steps": 4, "adjust_lr_fn": "match_rms_adamw"}
    return [adam, torch.optim.Muon(filter(wide.get, wide), weight_decay=weight_decay, **settings)]


def train_one_cycle(
    network: nn.Module,
    batches: Sequence[Tensor],
    loss: Callable[[Tensor], Tensor],
    weight_decay: float,
    peak_learning_rate: float = 0.003,
    bfloat16: bool = False,
    muon: bool = False,
) -> None:
    """`loss` takes each of `batches`, the rows of one step, in turn.

    `bfloat16` makes products four times as fast on a processor that has it. Elsewhere it would be slow, and is ignored.
    `muon` trains the wide layers with that optimiser, which learns more in few steps where inputs are correlated.
    """
    bfloat16 = bfloat16 and has_fast_bfloat16()
    optimisers = _optimisers(network, weight_decay, muon)
    cycle: dict[str, Any] = {"total_steps": len(batches) + 1} | (MUON_CYCLE if muon else {})
    schedules = [torch.optim.lr_scheduler.OneCycleLR(each, peak_learning_rate, **cycle) for each in optimisers]
    network.train()
    for rows in batches:
        network.zero_grad()
        # Inside a caller's autocast, the cache would keep the first step's weights.
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16, cache_enabled=False):
            error = loss(rows)
        error.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
