"""Events injected into monthly registers: by the simulator, for training, and for evaluation that lacks real ones."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeFloat, field_validator

from datamodules.simulation.events import CAUSE_OF, EFFECTS, HOUSEHOLD, SUNSHINE, Scene
from datamodules.tables.model import CAUSES, Series
from datamodules.tables.options import Tariff

AFTERMATH = 2  # months after an event's first: the fault or theft goes on for one, and is put right in the next
VISIBLE = 0.1  # an event that moves less than this share of the month's energy did not happen
KINDS = tuple(EFFECTS)
KIND_LABELS = np.array([0, *(CAUSES.index(CAUSE_OF[kind]) + 1 for kind in KINDS)])


def _known(kind: str) -> str:
    if kind not in EFFECTS:
        raise ValueError(f"{kind} is not one of {', '.join(KINDS)}")
    return kind


Kind = Annotated[str, AfterValidator(_known)]


class EventMix(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rate: float = Field(ge=0, le=1)
    shares: dict[Kind, NonNegativeFloat]

    @field_validator("shares")
    @classmethod
    def _some_kind(cls, shares: dict[str, float]) -> dict[str, float]:
        if not any(shares.values()):
            raise ValueError("give at least one kind of event a share above 0")
        return shares


def winter(months: np.ndarray) -> np.ndarray:
    """1 in January and 0 in July."""
    return 0.5 + 0.5 * np.cos(2 * np.pi * months.astype(int) / 12)


def periods_of_hours(registers: np.ndarray, tariff: Tariff) -> np.ndarray:
    """[meters, 24]. The hours of a period that a meter never used belong to the nearest that it did."""
    used = np.count_nonzero(registers[:, :, :4] > 0, axis=1) > 0
    distance = np.abs(np.arange(4)[:, None] + 0.1 - np.arange(4))
    return (distance + 10 * ~used[:, None]).argmin(-1)[:, tariff.periods()[::2]]


def _recorded(
    kind: str, registers: np.ndarray, period: np.ndarray, months: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Registers [meters, months, 8] are spread over the hours of a day, changed there, and summed again."""
    member = period[:, None, None, :] == np.arange(4)[:, None]
    weights = member * np.stack([HOUSEHOLD, SUNSHINE + 1e-6])[:, None]
    weights /= weights.sum(-1, keepdims=True).clip(1e-12)
    by_flow = np.nan_to_num(registers).reshape(len(registers), -1, 2, 4).swapaxes(1, 2)
    scene = Scene((by_flow @ weights).swapaxes(1, 2), period[:, None, None], winter(months)[:, None, None], rng)
    summed = (EFFECTS[kind](scene) @ member.swapaxes(2, 3)).reshape(registers.shape)
    return np.where(np.isnan(registers), np.nan, summed)


def inject_events(
    series: Series, eligible: np.ndarray, mix: EventMix, rng: np.random.Generator, tariff: Tariff
) -> tuple[np.ndarray, np.ndarray]:
    """The registers with events that start in `eligible` months, and [meters, months] of 0 or 1 + an index into KINDS.

    A load change lasts. A fault or a theft is put right, and a meter has no new event before then.
    """
    values, kinds = series.values.copy(), np.zeros(eligible.shape, np.int8)
    period = periods_of_hours(values, tariff)
    shares = np.array([mix.shares.get(kind, 0) for kind in KINDS])
    for month in np.flatnonzero(eligible.any(axis=0)):
        free = eligible[:, month] & ~kinds[:, max(month - AFTERMATH, 0) : month].any(axis=1)
        struck = np.flatnonzero(free & (rng.random(len(free)) < mix.rate))
        drawn = rng.choice(len(KINDS), len(struck), p=shares / shares.sum())
        for index in np.unique(drawn):
            kind, meters = KINDS[index], struck[drawn == index]
            span = slice(month, None if CAUSE_OF[kind] == "load_change" else month + AFTERMATH)
            before = values[meters, span]
            after = _recorded(kind, before, period[meters], series.times[span], rng)
            visible = np.nansum(np.abs(after - before)[:, 0], axis=1) > VISIBLE * np.nansum(before[:, 0], axis=1) + 1
            values[meters[visible], span] = after[visible]
            kinds[meters[visible], month] = index + 1
    return values, kinds
