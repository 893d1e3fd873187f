"""Changes that look like tampering and are not. A utility's own readings have too few of them to learn from."""

from collections.abc import Callable

import numpy as np

from datamodules.settings import Settings, Share
from datamodules.tables.model import SLOTS_PER_DAY

NIGHT = slice(4, 12)  # the half hours in which a home is as good as empty
STEPS = (0.01, 0.05, 0.1, 0.1, 0.1)  # kWh, of coarse meters
# A coarse meter leaves more doubt, which would put more honest homes on the list. These give them the benefit of it.
HOURLY_WEIGHT, ROUNDED_WEIGHT = 1.5, 4


class HonestChanges(Settings):
    """The share of the histories that get each."""

    other_season: Share = 0
    sublet: Share = 0
    appliance: Share = 0
    holiday: Share = 0
    move: Share = 0
    occupant: Share = 0
    panels: Share = 0
    outage: Share = 0
    hourly: Share = 0
    rounded: Share = 0


# Each of these changes one home's [days, 48] in place, from `day` on. `other` is another home's.
Change = Callable[[np.ndarray, np.ndarray, int, np.random.Generator], None]


def _empty(days: np.ndarray, rng: np.random.Generator) -> None:
    """The fridge and the standby load go on as they do on the quietest nights, less what was unplugged."""
    nights = days[:, NIGHT][~np.isnan(days[:, NIGHT]).any(1)]
    if len(nights):
        quiet = nights[nights.sum(1) <= np.median(nights.sum(1))]
        load = quiet[rng.integers(len(quiet), size=(len(days), SLOTS_PER_DAY // quiet.shape[1]))].reshape(days.shape)
        days[:] = load - quiet.min() * max(rng.uniform(-0.5, 0.6), 0)


def holiday(days: np.ndarray, other: np.ndarray, day: int, rng: np.random.Generator) -> None:
    _empty(days[day : day + int(rng.lognormal(2.9, 0.8))], rng)


def move(days: np.ndarray, other: np.ndarray, day: int, rng: np.random.Generator) -> None:
    """The home stands empty for a while, and then another household lives there."""
    arrival = day + int(rng.lognormal(2.5, 0.8))
    _empty(days[day:arrival], rng)
    days[arrival:] = other[arrival:]


def occupant(days: np.ndarray, other: np.ndarray, day: int, rng: np.random.Generator) -> None:
    """Somebody moves in or out, and with them a part of what another household does above its standby load."""
    present = slice(day, None) if rng.random() < 0.5 else slice(day)
    activity = np.nan_to_num(other[present] - np.sort(other[present])[:, SLOTS_PER_DAY // 4, None]).clip(0)
    days[present] += rng.uniform(0.2, 0.8) * activity


def sublet(days: np.ndarray, other: np.ndarray, day: int, rng: np.random.Generator) -> None:
    """Two households behind one meter, throughout. Each one's own changes then show against another background."""
    days[:] = (days + rng.uniform(0.1, 0.8) * other[::-1]) * rng.uniform(0.6, 1)


def appliance(days: np.ndarray, other: np.ndarray, day: int, rng: np.random.Generator) -> None:
    """One is bought, given up, or used for a while. It is steady, cycles as a freezer does, or runs on a timer."""
    running = days[(slice(day, None), slice(day), slice(day, day + int(rng.integers(20, 150))))[rng.integers(3)]]
    slots, kind = np.arange(running.size).reshape(running.shape), rng.random()
    if kind < 0.5:
        running += rng.lognormal(-3.7, 0.9)
    elif kind < 0.8:
        phase = slots * rng.uniform(0.7, 3) + rng.normal(0, 0.3, running.size).cumsum().reshape(running.shape)
        running += rng.lognormal(-3.3, 0.6) * (0.5 + np.sin(phase)).clip(0, 1)
    else:
        timer = (slots - rng.integers(SLOTS_PER_DAY)) % SLOTS_PER_DAY < rng.integers(2, 20)
        running += timer * rng.lognormal(-1.7, 1) * rng.uniform(0.4, 1, running.shape)


def panels(days: np.ndarray, other: np.ndarray, day: int, rng: np.random.Generator) -> None:
    summer = np.sin(np.arange(len(days) - day)[:, None] * 2 * np.pi / 365 + rng.uniform(0, 7))
    from_noon = np.abs(np.arange(SLOTS_PER_DAY) / 2 - rng.normal(12.3, 0.7))
    sun = np.cos((from_noon / (6 + 2 * summer)).clip(0, 1) * np.pi / 2) ** 1.5 * (0.65 + 0.35 * summer)
    clouds = rng.beta(1.2, 1.2, summer.shape) * rng.uniform(0.6, 1.2, sun.shape)
    made, used = rng.uniform(0.4, 1.6) * sun * clouds, days[day:]
    # Both vary within a half hour, so a little may be bought even while the panels make more than is used.
    used[:] = np.maximum(used - made, max(rng.uniform(-0.3, 0.3), 0) * used**2 / (used + made + 1e-6))


def outage(days: np.ndarray, other: np.ndarray, day: int, rng: np.random.Generator) -> None:
    """Of this home alone, such as a tripped fuse or spent credit. Those that neighbours share become gaps."""
    start = day * SLOTS_PER_DAY + rng.integers(SLOTS_PER_DAY)
    days.reshape(-1)[start : start + int(rng.lognormal(2.5, 1.2))] = 0


HOME_CHANGES: tuple[Change, ...] = (sublet, move, occupant, appliance, holiday, panels, outage)


def shuffled_seasons(eligible: np.ndarray, count: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """An order for [customers, weeks]. In a share of them, a stretch runs backwards, and the start is moved to the end.

    What drifted over months then changes overnight, so one home shows many more honest changes than it had.
    """
    customers, weeks = len(eligible), np.arange(count)
    chosen = eligible[:, None] & (rng.random((customers, 1)) < share)
    first, last = np.sort(rng.integers(count, size=(2, customers, 1)), axis=0)
    order = np.where((first <= weeks) & (weeks <= last), first + last - weeks, weeks)
    return np.where(chosen, (order + rng.integers(count, size=(customers, 1))) % count, weeks)


def change_homes(
    weeks: np.ndarray, resolution: np.ndarray, eligible: np.ndarray, changes: HonestChanges, rng: np.random.Generator
) -> None:
    """[customers, weeks, 7, 48], in place. Values keep the meter's resolution and gaps stay gaps."""
    homes = weeks.reshape(len(weeks), -1, SLOTS_PER_DAY)
    for change in HOME_CHANGES:
        for home in np.flatnonzero(eligible & (rng.random(len(homes)) < getattr(changes, change.__name__))):
            days, step = homes[home].copy(), resolution[home]
            change(days, homes[rng.integers(len(homes))], int(rng.integers(len(days))), rng)
            homes[home] = np.rint(np.where(np.isnan(days), homes[home], days) / step) * step + 0 * homes[home]


def coarsen_meters(weeks: np.ndarray, changes: HonestChanges, rng: np.random.Generator) -> np.ndarray:
    """In place, and for thieves too. Most such meters are coarse throughout, and the rest before or after some week.

    Returns the weight that each of [customers, weeks] has if it is honest.
    """
    count, weight = weeks.shape[1], np.ones(weeks.shape[:2])
    for home, (hourly, rounded) in enumerate(rng.random((len(weeks), 2)) < (changes.hourly, changes.rounded)):
        if not (hourly or rounded):
            continue
        switch = rng.integers(count)
        span = (slice(None), slice(switch), slice(switch, None))[rng.choice(3, p=(0.8, 0.1, 0.1))]
        parts = 2 if hourly else 1  # an hourly reading is shared evenly between its half hours
        readings = weeks[home, span].reshape(-1, parts) @ np.ones(parts, np.float32)
        if rounded:
            step = rng.choice(STEPS)
            # A register carries the remainder over to the next reading, and an export that rounds does not.
            counted = np.diff(np.floor(np.nancumsum(readings, dtype=float) / step), prepend=0) + 0 * readings
            readings = step * (counted if rng.random() < 0.3 else np.rint(readings / step))
        weeks[home, span] = (readings / parts).repeat(parts).reshape(-1, 7, SLOTS_PER_DAY)
        weight[home, span] = ROUNDED_WEIGHT if rounded else HOURLY_WEIGHT
    return weight
