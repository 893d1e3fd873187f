"""How near the top of the list the thieves stand."""

import torch
from torch import Tensor


def mean_average_precision(n: int, scores: Tensor, theft: Tensor) -> float:
    """MAP@n: the precision at each thief's rank, averaged over the thieves in the top n. With none, it is 0.

    Tied rows are taken in every order alike: both the sum of precisions and the count of thieves are expectations.
    """
    _, level, tied = (-scores).unique(return_inverse=True, return_counts=True)
    thieves = level.bincount(theft.double())
    at = torch.repeat_interleave(tied)[:n]  # the level at each rank
    rank = torch.arange(1, len(at) + 1)
    tied_ahead = rank - 1 - (tied.cumsum(0) - tied)[at]
    chance = (thieves / tied)[at]
    # Given a thief at this rank, the level's other thieves are spread evenly over its other places.
    hits = (thieves.cumsum(0) - thieves)[at] + 1 + tied_ahead * ((thieves - 1) / (tied - 1).clamp(min=1))[at]
    return float((chance * hits / rank).sum() / chance.sum()) if chance.any() else 0.0
