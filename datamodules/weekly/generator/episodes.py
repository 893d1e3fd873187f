"""The weeks of some thieves, and chance that holds for a thief's whole episode."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from datamodules.tables.model import SLOTS_PER_DAY

SLOTS = np.arange(SLOTS_PER_DAY, dtype=np.float32)
Effect = Callable[
    ["Episodes"], np.ndarray
]  # what the meter records, in the shape of `use` or one that broadcasts to it


@dataclass(frozen=True)
class Episodes:
    """Every value that a method returns broadcasts against `use`."""

    use: np.ndarray  # kWh, [weeks, 7, 48], without gaps
    customer: np.ndarray  # [weeks]
    week: np.ndarray  # [weeks]
    onset: np.ndarray  # [weeks]: the week in which that customer began
    honest: np.ndarray  # everyone's true use, [customers, weeks, 7, 48], with its gaps
    rng: np.random.Generator

    @cached_property
    def _thief(self) -> np.ndarray:
        return np.unique(self.customer, return_inverse=True)[1]

    def fixed(self, *shape: int) -> np.ndarray:
        """[weeks, *shape], uniform, and the same in all of a thief's weeks."""
        return self.rng.random((self._thief.max() + 1, *shape), np.float32)[self._thief]

    def fresh(self, *shape: int) -> np.ndarray:
        """[weeks, *shape], uniform."""
        return self.rng.random((len(self.use), *shape), np.float32)

    def draw(self, low: float, high: float) -> np.ndarray:
        return low + (high - low) * self.fixed(1, 1)

    def draw_log(self, low: float, high: float) -> np.ndarray:
        return low * (high / low) ** self.fixed(1, 1)

    def sometimes(self, chance: float) -> np.ndarray:
        return self.fixed(1, 1) < chance

    def pick(self, *values: int) -> np.ndarray:
        return np.array(values)[(self.fixed(1, 1) * len(values)).astype(int)]

    def window(self, start: np.ndarray, hours: np.ndarray) -> np.ndarray:
        """The half hours from `start` o'clock on, through midnight if need be."""
        return (SLOTS - np.floor(2 * start)) % SLOTS_PER_DAY < 2 * hours

    @cached_property
    def days(self) -> np.ndarray:
        """Since the onset, [weeks, 7, 1]."""
        return (7 * (self.week - self.onset)[:, None] + np.arange(7, dtype=np.float32)).astype(np.float32)[..., None]

    @cached_property
    def level(self) -> np.ndarray:
        """The mean reading that a device is set by: mostly once, and by some thieves anew each week."""
        weekly = self.use.mean((1, 2)) + 1e-4
        usual = (np.bincount(self._thief, weekly) / np.bincount(self._thief)).astype(np.float32)[self._thief]
        return np.where(self.sometimes(0.3), weekly[:, None, None], usual[:, None, None])

    @cached_property
    def standby(self) -> np.ndarray:
        """Each day's lowest reading."""
        return self.use.min(2, keepdims=True)

    def other_weeks(self, customer: np.ndarray, week: np.ndarray) -> np.ndarray:
        """Their true use. Where they have a gap, the thief's own."""
        found = self.honest[customer, week.clip(0)]
        return np.where(np.isnan(found), self.use, found)

    def neighbour(self) -> np.ndarray:
        """Some other customer's use in the same weeks."""
        others = len(self.honest) - 1
        return self.other_weeks((self.customer + 1 + (self.fixed() * others).astype(int)) % (others + 1), self.week)

    def taken_from(self, slots: np.ndarray) -> np.ndarray:
        """Each day's readings in another order, which is given for [weeks, 1 or 7, 48]."""
        starts = SLOTS_PER_DAY * np.arange(7 * len(self.use)).reshape(-1, 7, 1)
        return self.use.take(starts + slots.astype(int) % SLOTS_PER_DAY)

    def recording(self, use: np.ndarray) -> Self:
        return replace(self, use=use)

    def of(self, chosen: np.ndarray) -> Self:
        names = ("use", "customer", "week", "onset")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def one_of(self, weights: dict[Effect, float]) -> np.ndarray:
        """Each thief has one of these effects."""
        ends = np.cumsum(list(weights.values()))
        drawn, recorded = np.searchsorted(ends, self.fixed() * ends[-1], side="right"), np.empty_like(self.use)
        for number, effect in enumerate(weights):
            if (chosen := drawn.clip(max=len(ends) - 1) == number).any():
                recorded[chosen] = effect(self.of(chosen))
        return recorded
