"""Theft injected into honest weeks: who steals when, and what the meter then records."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import torch
from pydantic import NonNegativeFloat, field_validator
from torch import Tensor

from datamodules.settings import Settings, Share
from datamodules.splits import shuffled_positions
from datamodules.tables.model import SLOTS_PER_DAY
from datamodules.weekly.generator.families import Family

Mode = Literal["scale", "bypass", "random_scale", "random_mean", "flatten", "reverse", "clip", "offset"]
Kind = Literal[Mode, Family]
KINDS = get_args(Kind)


class Ranges(Settings):
    scale: tuple[Share, Share]
    bypass_hours: tuple[NonNegativeFloat, NonNegativeFloat]
    random_scale: tuple[Share, Share]
    random_mean: tuple[Share, Share]
    clip: tuple[NonNegativeFloat, NonNegativeFloat]
    offset: tuple[NonNegativeFloat, NonNegativeFloat]


class Tampering(Settings):
    schedule: Literal["episodes", "weeks"]
    rate: Share
    shares: dict[Kind, NonNegativeFloat]
    ranges: Ranges

    @field_validator("shares")
    @classmethod
    def _normalised(cls, shares: dict[Kind, float]) -> dict[Kind, float]:
        total = sum(shares.values())
        if total == 0:
            raise ValueError("at least one mode needs a share above 0")
        return {mode: share / total for mode, share in shares.items()}

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, share in self.shares.items() if share]


@dataclass(frozen=True)
class Attack:
    """The weeks that share a mode, and the chance that the mode needs."""

    days: Tensor  # [weeks, 7, 48]
    strength: Tensor  # [weeks, 1, 1], uniform in [0, 1) and constant over an episode
    ranges: Ranges
    rng: np.random.Generator

    def chance(self, slots: int) -> Tensor:
        """[weeks, 7, slots]. Drawn on the CPU, so that every device sees the same tampering."""
        return torch.from_numpy(self.rng.random((len(self.days), 7, slots), np.float32)).to(self.days.device)

    def day_mean(self) -> Tensor:
        return self.days.nanmean(-1, keepdim=True).expand_as(self.days)

    def level(self, bounds: tuple[float, float]) -> Tensor:
        return between(bounds, self.strength) * self.days.nanmean((-2, -1), keepdim=True)


def between(bounds: tuple[float, float], uniform: Tensor) -> Tensor:
    return bounds[0] + (bounds[1] - bounds[0]) * uniform


def bypass(attack: Attack) -> Tensor:
    length = (2 * between(attack.ranges.bypass_hours, attack.chance(1))).round().clamp(max=SLOTS_PER_DAY)
    start = (attack.chance(1) * (SLOTS_PER_DAY - length + 1)).floor()
    slot = torch.arange(SLOTS_PER_DAY, device=start.device)
    return attack.days * ((slot < start) | (slot >= start + length))


def reverse(attack: Attack) -> Tensor:
    backwards = attack.days.flip(-1)
    return torch.where(backwards.isnan(), attack.day_mean(), backwards)


MODES: dict[Mode, Callable[[Attack], Tensor]] = {
    "scale": lambda attack: attack.days * between(attack.ranges.scale, attack.strength),
    "bypass": bypass,
    "random_scale": lambda attack: attack.days * between(attack.ranges.random_scale, attack.chance(SLOTS_PER_DAY)),
    "random_mean": lambda attack: attack.day_mean() * between(attack.ranges.random_mean, attack.chance(SLOTS_PER_DAY)),
    "flatten": Attack.day_mean,
    "reverse": reverse,
    "clip": lambda attack: torch.minimum(attack.days, attack.level(attack.ranges.clip)),
    "offset": lambda attack: (attack.days - attack.level(attack.ranges.offset)).clamp(min=0),
}
MODE_NAMES = np.array(["honest", *KINDS])


def plan_tampering(
    groups: np.ndarray, weeks: int, tampering: Tampering, rng: np.random.Generator, first_week: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The mode (an index into MODE_NAMES) and strength of [customers, weeks], at the same rate in each group.

    That rate holds for the weeks from `first_week` on.
    """
    shape = (len(groups), weeks)
    if tampering.schedule == "weeks":
        position = shuffled_positions(groups.repeat(weeks), rng).reshape(shape)
        chosen_share, started = tampering.rate, np.ones(shape, bool)
    else:
        # Thieves start in random weeks, and so steal in only a share of them. For a rate above that, all start earlier.
        position, honest_weeks = shuffled_positions(groups, rng)[:, None], (1 - tampering.rate) * (weeks - first_week)
        chosen_share = min(1.0, tampering.rate / (0.5 + 0.5 * first_week / weeks))
        latest_start = min(weeks, first_week + honest_weeks + (honest_weeks * (honest_weeks + 2 * first_week)) ** 0.5)
        started = np.arange(weeks) + 0.5 >= rng.random(position.shape) * latest_start
    ends = chosen_share * np.cumsum([tampering.shares.get(mode, 0) for mode in KINDS])
    mode = (np.searchsorted(ends, position, side="right") + 1) % len(MODE_NAMES)
    return mode * started, np.broadcast_to(rng.random(position.shape, np.float32), shape)


def meter_resolution(readings: np.ndarray) -> np.ndarray:
    """The step, in kWh, that each row's readings come in; at least 0.0001."""
    sample = readings[:, :: max(1, readings.shape[1] // 400) | 1]
    steps = np.rint(np.nan_to_num(sample).astype(float) * 10_000).astype(np.int64)
    return (np.gcd(np.gcd.reduce(steps, axis=1), 10_000) / 10_000).astype(np.float32)


def tamper(
    weeks: Tensor,
    mode: np.ndarray,
    strength: np.ndarray,
    resolution: np.ndarray,
    ranges: Ranges,
    rng: np.random.Generator,
) -> Tensor:
    """[weeks, 7, 48] as recorded. Values keep the meter's resolution and gaps stay gaps: neither gives it away."""
    recorded = weeks.clone()
    for number, apply in enumerate(MODES.values(), start=1):
        chosen = np.flatnonzero(mode == number)
        index, force, step = (
            torch.from_numpy(a).to(weeks.device) for a in (chosen, strength[chosen], resolution[chosen])
        )
        days, step = weeks[index], step[:, None, None]
        tampered = (apply(Attack(days, force[:, None, None], ranges, rng)) / step).round() * step
        recorded[index] = torch.where(days.isnan(), days, tampered)
    return recorded
