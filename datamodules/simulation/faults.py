"""A simulated network whose records have the faults of real ones."""

import numpy as np
import pandas as pd

from datamodules.features.neighbours import area_codes, area_sums
from datamodules.settings import Settings, Share
from datamodules.simulation.injection import winter
from datamodules.tables.model import DATE, Tables


class Faults(Settings):
    # Shares of customers.
    wrong_area: Share = 0.04
    hidden_panels: Share = 0.02  # fitted at some time, and never reported
    # Of readings. The billed total leaves them out, so they count as loss.
    unread: Share = 0.02
    # Of areas.
    no_area_meter: Share = 0.2
    area_meter_scale: Share = 0.2
    area_meter_clock: Share = 0.25
    street_lights: Share = 0.4
    hooks: Share = 0.2


def _unread(area: np.ndarray, days: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """[customers, days]. Some meters are hard to reach, some fall silent for weeks, and collections fail."""
    chance = 0.6 * share * rng.gamma(0.7, 1 / 0.7, (len(area), 1))
    failed = (rng.random((area.max() + 1, days)) < 0.75 * share) * rng.uniform(0.1, 0.7, (area.max() + 1, days))
    unread = rng.random((len(area), days), np.float32) < chance + failed[area]
    for customer in rng.integers(len(area), size=rng.poisson(0.1 * share * unread.size / 20)):
        first = rng.integers(days)
        unread[customer, first : first + rng.integers(3, 38)] = True
    return unread


class Network:
    """Who is really fed from where, what else draws power, and what the meters make of it all."""

    def __init__(self, tables: Tables, faults: Faults, rng: np.random.Generator) -> None:
        self.ids, self.times = tables.series.ids, tables.series.times
        self.filed, self.area_ids = area_codes(tables)
        areas, days = len(self.area_ids), len(self.times)

        def some(share: float, values: np.ndarray | float = 1) -> np.ndarray:
            return (rng.random(areas) < share) * values

        misfiled = rng.random(len(self.ids)) < faults.wrong_area
        self.wired = (self.filed + misfiled * rng.choice([-3, -2, -1, 1, 2, 3], len(self.ids))) % areas
        self.unread = _unread(self.filed, days, faults.unread, rng)
        self.metered = some(faults.no_area_meter) == 0
        self.collected = self.metered & (rng.random((days, areas)) > 0.03)
        self.scale = 1 + some(faults.area_meter_scale, rng.choice([-1, 1], areas) * rng.uniform(0.03, 0.25, areas))
        # The share of each day's energy that the area's meter books on the day after, or on the day before.
        self.late = some(faults.area_meter_clock, rng.choice([-1, 1], areas) * rng.uniform(0.04, 0.35, areas))

        self.loss_rate = rng.uniform(0.02, 0.06, areas) + some(0.1, rng.uniform(0.03, 0.08, areas))
        self.noise = rng.normal(0, 0.01, (days, areas))
        dark = 0.7 + 0.6 * winter(self.times.astype("datetime64[M]"))[:, None]
        self.lights = dark * some(faults.street_lights, rng.uniform(3, 25, areas))
        # A hook feeds a home like any other, with no account.
        donors = np.nan_to_num(tables.series.values[rng.integers(len(self.ids), size=areas), :, 0]).T
        hooked = np.arange(days)[:, None] >= rng.integers(-days // 2, days, areas)
        self.hooks = np.roll(donors, 14, axis=0) * hooked * some(faults.hooks, rng.uniform(1, 2.5, areas))

    def _sums(self, kwh: np.ndarray, area: np.ndarray) -> np.ndarray:
        sums = area_sums(np.nan_to_num(kwh).T, area)
        return np.pad(sums, ((0, 0), (0, len(self.area_ids) - sums.shape[1])))

    def line_loss(self, honest: np.ndarray, used: np.ndarray, recorded: np.ndarray) -> pd.DataFrame:
        """From kWh, [customers, days]: with no theft, as really used, and as the meters recorded it."""
        load = self._sums(used, self.wired) + self.lights + self.hooks
        usual = self._sums(honest, self.wired).mean(0) + 1
        supplied = load * (1 + self.loss_rate * (0.5 + 0.5 * load / usual) + self.noise)
        padded = np.pad(supplied, ((1, 1), (0, 0)), "edge")
        supplied += np.abs(self.late) * (np.where(self.late > 0, padded[:-2], padded[2:]) - supplied)
        area, day = np.nonzero(self.collected.T)
        return pd.DataFrame(
            {
                "area_id": self.area_ids[area],
                "date": self.times[day].astype(DATE),
                "supplied_kwh": (self.scale * supplied)[day, area].round(1),
                "billed_kwh": self._sums(recorded, self.filed)[day, area].astype(float).round(1),
            }
        )

    @property
    def customers(self) -> pd.DataFrame:
        """The truth about each customer's records."""
        truth = {"area_id": self.area_ids[self.filed], "true_area_id": self.area_ids[self.wired]}
        return pd.DataFrame(truth | {"unread_days": self.unread.sum(1)}, self.ids)

    @property
    def areas(self) -> pd.DataFrame:
        """The truth about each area. Energies are kWh a day."""
        truth = {"metered": self.metered, "scale": self.scale, "hours_late": 24 * self.late}
        return pd.DataFrame(truth | {"lights_kwh": self.lights.mean(0), "hook_kwh": self.hooks.mean(0)}, self.area_ids)


def with_hidden_panels(tables: Tables, share: float, rng: np.random.Generator) -> np.ndarray:
    """The readings, less what new panels supply by day: most in summer, and on the days that are sunny for everyone."""
    values, times = tables.series.values.copy(), tables.series.times
    sun = (1.1 - winter(times.astype("datetime64[M]"))) * rng.beta(2, 2, len(times))
    for customer in np.flatnonzero(rng.random(len(values)) < share):
        first = rng.integers(len(times))
        after = values[customer, first:]
        daytime = np.fmin(after[:, 1], 0.7 * after[:, 0])
        after[:, :2] -= (daytime * -np.expm1(-rng.uniform(1, 4) * sun[first:])).round(2)[:, None]
    return values
