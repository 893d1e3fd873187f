"""What the meters of the generator's thieves record."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

from datamodules.weekly.calendar import fill_gaps, is_hourly, make_hourly
from datamodules.weekly.generator.episodes import Episodes
from datamodules.weekly.generator.families import families

# A week is faint if less than this share of its energy is hidden or misplaced, as when a thief is away or has only
# begun to ease in. It is neither honest nor a theft that could be found, and so is not trained on or evaluated.
VISIBLE = 0.15


def record_families(
    weeks: Tensor,
    index: tuple[np.ndarray, ...],
    kinds: np.ndarray,
    honest: Tensor,
    resolution: np.ndarray,
    allowed: Collection[str],
    rng: np.random.Generator,
) -> np.ndarray:
    """Tampers in place with those of [weeks, 7, 48] whose kind is a family, and returns which are faint.

    `index` is their place in `honest` and `kinds`, which are for all [customers, weeks]. Values keep the meter's
    resolution and interval, and gaps stay gaps.
    """
    faint, own_kinds, onsets = np.zeros(len(weeks), bool), kinds[index], (kinds != "honest").argmax(1)
    for name, effect in families(allowed).items():
        if name not in allowed or not len(chosen := np.flatnonzero(own_kinds == name)):
            continue
        rows, (customer, week) = torch.from_numpy(chosen).to(weeks.device), (each[chosen] for each in index)
        true = weeks[rows].cpu()
        use, step = fill_gaps(true).nan_to_num_().clamp_(min=0).numpy(), resolution[customer, None, None]
        thieves = Episodes(use, customer, week, onsets[customer], honest.cpu().numpy(), rng)
        recorded = effect(thieves).clip(0)
        make_hourly(recorded, is_hourly(use))
        recorded = np.rint(recorded / step, dtype=np.float32) * step
        faint[chosen] = np.abs(recorded - use).sum((1, 2)) <= VISIBLE * use.sum((1, 2))
        weeks[rows] = (torch.from_numpy(recorded) + 0 * true).to(weeks)
    return faint
