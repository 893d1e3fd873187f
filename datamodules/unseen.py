"""Kinds of injected event that are kept from training, so that a detector is also judged on what it was never shown.

An injection's settings are a model with `shares`, a weight for each kind.
"""

from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from datamodules.errors import InputError
from datamodules.splits import SPLITS

Mix = TypeVar("Mix", bound=BaseModel)


def _with_shares(mix: Mix, shares: dict[Any, float]) -> Mix:
    total = sum(shares.values())
    return mix.model_copy(update={"shares": {kind: share / total for kind, share in shares.items()}})


def without(mix: Mix, kinds: Collection[str]) -> Mix:
    shares = vars(mix)["shares"]
    if not any(shares.get(kind) for kind in kinds):
        return mix
    rest = {kind: share for kind, share in shares.items() if kind not in kinds}
    if not any(rest.values()):
        raise InputError("data.exam.unseen holds every kind that has a share. Leave one to train on.")
    return _with_shares(mix, rest)


def only(mix: Mix, kinds: Collection[str]) -> Mix:
    """In equal shares."""
    return _with_shares(mix, dict.fromkeys(kinds, 1.0))


def unseen_rng(seed: int, fold: int, split: str) -> np.random.Generator:
    """A stream apart from that of the split's own events."""
    return np.random.default_rng([seed, fold, SPLITS.index(split), 1])
