"""What each kind of event does to the energy that a meter records, hour by hour of an average day."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

HOURS = np.arange(24) + 0.5


def bump(hour: float | np.ndarray, width: float | np.ndarray, at: np.ndarray = HOURS) -> np.ndarray:
    return np.exp(-0.5 * (((at - hour + 12) % 24 - 12) / width) ** 2)


def unit(profile: np.ndarray) -> np.ndarray:
    return profile / profile.sum(-1, keepdims=True)


SUNSHINE = unit(bump(12.5, 2.6))
HOUSEHOLD = unit(1 + 1.4 * bump(19.5, 2.5) + 0.6 * bump(10, 3.5))


@dataclass(frozen=True)
class Scene:
    """Some meters, from the month of their event on. A draw holds for all of a meter's months."""

    flows: np.ndarray  # kWh in each month, [meters, months, import and export, 24 hours]
    period: np.ndarray  # the tariff period of each hour, [meters, 1, 1, 24]
    winter: np.ndarray  # 1 in midwinter and 0 in midsummer, [months, 1, 1]
    rng: np.random.Generator

    def draw(self, low: float, high: float) -> np.ndarray:
        return self.rng.uniform(low, high, (len(self.flows), 1, 1, 1))

    def window(self, start: np.ndarray, length: np.ndarray) -> np.ndarray:
        return (HOURS - start) % 24 < length

    def some_period(self) -> np.ndarray:
        """The hours of one tariff period."""
        lots = self.period.choose(self.rng.random((4, len(self.flows), 1, 1, 1)))
        return lots == lots.max(-1, keepdims=True)

    @property
    def bought(self) -> np.ndarray:
        return self.flows[:, :, :1]

    @property
    def sold(self) -> np.ndarray:
        return self.flows[:, :, 1:]

    @property
    def size(self) -> np.ndarray:
        """kWh a month that appliances are sized by: a home's, or more for larger premises."""
        return np.maximum(self.bought[:, :1].sum(-1, keepdims=True) / 2, 300)

    def importing(self, bought: np.ndarray) -> np.ndarray:
        return np.concatenate([bought, self.sold], axis=2)

    def adding(self, load: np.ndarray) -> np.ndarray:
        """More load uses up some of what was exported, and the rest is bought."""
        own = overlap(load, self.sold)
        return np.concatenate([self.bought + load - own, self.sold - own], axis=2)

    def removing(self, load: np.ndarray) -> np.ndarray:
        """Less load leaves more to export, where there is anything to export."""
        spare = load * self.sold / (self.sold + self.bought + 1e-9)
        return np.concatenate([self.bought - load, self.sold + spare], axis=2)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What two flows cancel. Both vary from day to day, so it is less than the smaller one."""
    return first * second / (np.hypot(first, second) + 1e-9)


def stuck_register(scene: Scene) -> np.ndarray:
    return scene.importing(scene.bought * ~scene.some_period())


def clock_error(scene: Scene) -> np.ndarray:
    late = scene.draw(2, 23).astype(int)
    return np.take_along_axis(scene.flows, (np.arange(24) - late) % 24, axis=-1)


def reversed_wiring(scene: Scene) -> np.ndarray:
    """One or more phases count backwards."""
    share = scene.draw(0.3, 1.1).clip(max=1)
    return (1 - share) * scene.flows + share * scene.flows[:, :, ::-1]


def fast_meter(scene: Scene) -> np.ndarray:
    return scene.flows * scene.draw(1.4, 3)


def slow_meter(scene: Scene) -> np.ndarray:
    return scene.flows * scene.draw(0.5, 0.8)


def swapped_registers(scene: Scene) -> np.ndarray:
    """The cheapest period is counted in the dearest one's register, and the other way round."""
    cheap, dear = (scene.period == end(scene.period, -1, keepdims=True) for end in (np.max, np.min))
    cheap_kwh, dear_kwh = ((scene.bought * hours).sum(-1, keepdims=True) for hours in (cheap, dear))
    return scene.importing(np.select([cheap, dear], [unit(cheap) * dear_kwh, unit(dear) * cheap_kwh], scene.bought))


def racing_register(scene: Scene) -> np.ndarray:
    return scene.importing(scene.bought * np.where(scene.some_period(), scene.draw(2, 5), 1))


def car_charger(scene: Scene) -> np.ndarray:
    charging = scene.window(scene.draw(22, 26), scene.draw(3, 6))
    return scene.adding(unit(charging) * scene.size * scene.draw(0.3, 1))


def heating(scene: Scene) -> np.ndarray:
    """A heat pump, which also cools in summer. Most are on a timer that stops them at night."""
    awake = scene.window(scene.draw(6, 11), scene.draw(11, 15)) | (scene.draw(0, 1) < 0.25)
    hours = unit(awake * (bump(scene.draw(13, 20), scene.draw(3, 9)) + scene.draw(0, 0.5) * bump(8, 2)))
    return scene.adding(hours * scene.size * scene.draw(0.3, 1) * (0.6 + 0.4 * scene.winter))


def solar_roof(scene: Scene) -> np.ndarray:
    generated = SUNSHINE * scene.size * scene.draw(0.4, 1.8) * (1 - 0.6 * scene.winter)
    own = overlap(generated, scene.bought) * scene.draw(0.6, 0.9)
    return np.concatenate([scene.bought - own, scene.sold + generated - own], axis=2)


def appliances_removed(scene: Scene) -> np.ndarray:
    """What goes is a part of the load above standby."""
    standby = scene.bought.mean(-1, keepdims=True) * scene.draw(0.2, 0.6)
    return scene.removing((scene.bought - overlap(standby, scene.bought)) * scene.draw(0.4, 0.9))


def home_office(scene: Scene) -> np.ndarray:
    return scene.adding(unit(scene.window(scene.draw(7, 10), scene.draw(7, 10))) * scene.size * scene.draw(0.25, 0.7))


def cold_store(scene: Scene) -> np.ndarray:
    """The same load at all hours."""
    return scene.adding(scene.size * scene.draw(0.3, 1) / 24 * np.ones(24))


def shunt(scene: Scene) -> np.ndarray:
    """A share of the current passes the meter by, at all hours."""
    return scene.importing(scene.bought * scene.draw(0.02, 0.65))


def timed_bypass(scene: Scene) -> np.ndarray:
    """A bypass that is switched in for some hours of most days: usually at night, when no inspector calls."""
    start = np.where(scene.draw(0, 1) < 0.7, scene.draw(20, 24), scene.draw(0, 24))
    hidden = scene.window(start, scene.draw(7, 17)) * scene.draw(0.6, 1)
    return scene.importing(scene.bought * (1 - hidden))


def register_tampering(scene: Scene) -> np.ndarray:
    """The meter is reprogrammed to under-count the dearer periods, or the others."""
    dear = scene.period < 2
    return scene.importing(scene.bought * np.where(dear == (scene.draw(0, 1) < 0.85), scene.draw(0.1, 0.6), 1))


def tariff_fraud(scene: Scene) -> np.ndarray:
    """Energy of the dearer periods is booked to the cheapest."""
    moved = scene.bought * (scene.period < 2) * scene.draw(0.4, 0.9)
    cheapest = scene.period == scene.period.max(-1, keepdims=True)
    return scene.importing(scene.bought - moved + unit(cheapest) * moved.sum(-1, keepdims=True))


def capped_meter(scene: Scene) -> np.ndarray:
    """The meter counts no more than a set power."""
    return scene.importing(np.minimum(scene.bought, scene.bought[:, :1].mean(-1, keepdims=True) * scene.draw(0.3, 0.8)))


def unmetered_circuit(scene: Scene) -> np.ndarray:
    """A steady load is wired in before the meter."""
    steady = scene.bought[:, :1].mean(-1, keepdims=True) * scene.draw(0.3, 0.7)
    return scene.importing((scene.bought - steady).clip(0))


_BY_CAUSE = {
    "meter_fault": (
        *(stuck_register, clock_error, reversed_wiring, fast_meter, slow_meter),
        *(swapped_registers, racing_register),
    ),
    "load_change": (car_charger, heating, solar_roof, appliances_removed, home_office, cold_store),
    "theft": (shunt, timed_bypass, register_tampering, tariff_fraud, capped_meter, unmetered_circuit),
}
# The simulator records none of these, so they can stand for events that no training sample has.
RARE_KINDS = ("swapped_registers", "racing_register", "home_office", "cold_store", "capped_meter", "unmetered_circuit")
EFFECTS: dict[str, Callable[[Scene], np.ndarray]] = {
    effect.__name__: effect for effects in _BY_CAUSE.values() for effect in effects
}
CAUSE_OF = {effect.__name__: cause for cause, effects in _BY_CAUSE.items() for effect in effects}
