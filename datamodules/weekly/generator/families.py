"""The families by name. Those that switch or mix other tampering draw it from the families that they are allowed."""

from collections.abc import Collection
from typing import Literal

import numpy as np

from datamodules.weekly.generator.amounts import APPLIANCES, CURVES, NOISE, scaled, stopped
from datamodules.weekly.generator.arbitrary import arbitrary
from datamodules.weekly.generator.episodes import Effect, Episodes
from datamodules.weekly.generator.forgeries import COPIED, MOVED, SMOOTHED
from datamodules.weekly.generator.timing import GRADUAL, HOURS, SPELLS

Family = Literal[
    "curve",
    "appliances",
    "noise",
    "hours",
    "spells",
    "gradual",
    "moved",
    "smoothed",
    "copied",
    "mixed",
    "allowance",
    "overflow",
    "lost_phase",
    "arbitrary",
]
MIXABLE = ("curve", "appliances", "noise", "hours", "spells", "gradual", "moved", "smoothed", "copied")


def _any(effects: dict[Effect, float]) -> Effect:
    return lambda thieves: thieves.one_of(effects)


def _also_scaled(effects: dict[Effect, float]) -> Effect:
    """A forgery that keeps the total pays only on a time-of-use tariff, so most thieves lower it too."""
    return lambda thieves: thieves.one_of(effects) * thieves.draw(0.35, 1.25).clip(max=1)


def _switched(patterns: dict[Effect, float], effects: dict[Effect, float]) -> Effect:
    return lambda thieves: thieves.use + thieves.one_of(patterns) * (thieves.one_of(effects).clip(0) - thieves.use)


def _mixed(effects: dict[Effect, float]) -> Effect:
    return lambda thieves: thieves.recording(thieves.one_of(effects).clip(0)).one_of(effects)


def allowance(thieves: Episodes) -> np.ndarray:
    """The meter slows or stops once it has counted a set energy that day."""
    spent = thieves.use.cumsum(2) > 48 * thieves.level * thieves.draw(0.3, 0.7)
    return np.where(spent, thieves.use * thieves.draw(-0.2, 0.4).clip(0), thieves.use)


def overflow(thieves: Episodes) -> np.ndarray:
    """The count of each half hour wraps round."""
    return thieves.use % (thieves.level * thieves.draw(1, 3))


def lost_phase(thieves: Episodes) -> np.ndarray:
    """One phase is not metered, and its share of the load varies as another customer's load does."""
    other = thieves.recording(thieves.neighbour())
    return thieves.use / (1 + thieves.draw(0.4, 1.5) * np.sqrt(other.use.clip(0) / other.level))


def families(allowed: Collection[str]) -> dict[str, Effect]:
    """Every family. One that is not `allowed` is no part of any other."""
    found = {
        "curve": _any(CURVES),
        "appliances": _any(APPLIANCES),
        "noise": _any(NOISE),
        "moved": _also_scaled(MOVED),
        "smoothed": _also_scaled(SMOOTHED),
        "copied": _also_scaled(COPIED),
    }
    inner = {found[name]: 1.0 for name in ("curve", "appliances", "noise", "smoothed") if name in allowed}
    found["hours"] = _switched(HOURS, {scaled: 10, stopped: 1.5, **inner})
    found["spells"] = _switched(SPELLS, {scaled: 10, stopped: 2, **inner})
    found["gradual"] = _switched(GRADUAL, {scaled: 10, **inner})
    found["mixed"] = _mixed({scaled: 1, **{found[name]: 1 for name in MIXABLE if name in allowed}})
    return found | {"allowance": allowance, "overflow": overflow, "lost_phase": lost_phase, "arbitrary": arbitrary}
