"""Each area's loss, less unread meters and the effects of its own meter's clock, and how noisy the rest is."""

import numpy as np

from datamodules.features.neighbours import area_sums
from datamodules.features.statistics import known_mean, robust_spread
from datamodules.monthly.balance.readings import Readings, local_mean
from datamodules.monthly.district import District

FEWEST_DAYS = 10  # of line loss, for an area to count as metered
LEAST_SLOPE = -0.3  # of loss on load. Beyond it, the load's ups and downs are a thief's
TAILS = 5  # degrees of freedom of a day's noise


def moved(values: np.ndarray, days: int) -> np.ndarray:
    """Each day has the value of `days` earlier, or NaN."""
    return np.pad(values, ((1, 1), (0, 0)), constant_values=np.nan)[1 - days :][: len(values)]


def _days_late(supplied: np.ndarray, billed: np.ndarray) -> np.ndarray:
    """[areas]: 1 where the supply is booked a whole day late, -1 where a day early, and otherwise 0."""
    lags = np.array([0, 1, -1])
    misfit = np.array([known_mean(np.abs(np.diff(moved(supplied, -lag) - billed, axis=0))) for lag in lags])
    misfit[0] *= 0.8
    return lags[np.nan_to_num(misfit, nan=np.inf).argmin(0)]


def _leaves_out_unread(billed: np.ndarray, read: np.ndarray, unread: np.ndarray) -> np.ndarray:
    """[areas]: whether the billed total drops when a meter is not read. Some utilities put an estimate in."""
    rest, gaps = np.diff(billed - read, axis=0), np.diff(unread, axis=0)
    return np.nansum(rest * gaps, axis=0) < 0.5 * np.nansum(gaps * gaps + 0 * rest, axis=0)


class AreaMeters:
    """Arrays are [days, areas], and 0 on the days that have no `weight`."""

    def __init__(self, district: District, readings: Readings) -> None:
        area = district.area
        supplied, lost = (readings.window(each) for each in district.balance)
        billed = supplied - lost
        self.days_late = _days_late(supplied, billed)
        supplied = np.choose(self.days_late + 1, [moved(supplied, -lag) for lag in (-1, 0, 1)])

        estimates = readings.kwh - readings.read
        unread = area_sums(estimates, area)
        left_out = _leaves_out_unread(billed, area_sums(readings.read, area), unread)
        self.unread = unread * left_out
        self._unread_variance = left_out * area_sums(estimates * estimates * readings.unsteadiness, area)
        self._unread_variance += np.square(0.05 * self.unread)

        known = (billed + self.unread > 0) & (supplied > 0)
        self.metered = known.sum(0) >= FEWEST_DAYS
        self.known = known & self.metered
        self.supplied, self.billed = np.where(self.known, [supplied, billed], 0)
        self.filed_load = self.known * (self.billed + self.unread)
        self.weight = self.known.astype(np.float32)

        # A meter that closes its day at another hour books some of each night on the wrong day.
        night = area_sums(readings.kwh * readings.valley_share, area)
        day = area_sums(readings.kwh, area)
        self._shifts = [np.nan_to_num(moved(each, lag) - each) for each in (day, night) for lag in (1, -1)]
        share = night.sum(0) / (day.sum(0) + 1e-6)
        self._hours = 24 * np.column_stack(np.broadcast_arrays(0, 1, -1, share, -share))  # for a unit of each slope
        self.fit(0)

    def fit(self, moved_in: np.ndarray | int) -> None:
        """Takes `moved_in`, the net kWh of customers filed elsewhere, into the load. Each call refines the weights."""
        known = self.known.astype(np.float32)
        self.load = known * np.maximum(self.filed_load + moved_in, 0.1 * self.filed_load)
        self.usual_load = self.load.sum(0) / (known.sum(0) + 1e-6) + 1e-3
        loss = self.supplied - self.load

        columns = np.stack([loss, self.load, *self._shifts], axis=-1)
        weights = np.repeat(self.weight, columns.shape[-1], axis=1)
        trend = local_mean(columns.reshape(len(loss), -1), weights, 10).reshape(columns.shape)
        wobbles = (columns - trend).swapaxes(0, 1).astype(float)  # [areas, days, columns]
        products = (wobbles * self.weight.T[:, :, None]).swapaxes(1, 2) @ wobbles
        ridge = 1 / np.square([0.3, 0.1, 0.1, 0.2, 0.2])  # from the slopes' likely sizes
        covariance = np.linalg.inv(products[:, 1:, 1:] + np.diag(ridge))
        slopes = (covariance @ products[:, 1:, :1])[:, :, 0].astype(np.float32)

        slopes[:, 0] = slopes[:, 0].clip(LEAST_SLOPE)
        self.slope, self.slope_error = slopes[:, 0], np.sqrt(covariance[:, 0, 0])
        self.hours_late = 24 * self.days_late + (self._hours * slopes).sum(1)
        self.hours_error = np.sqrt(np.einsum("ai,aij,aj->a", self._hours, covariance, self._hours))
        self.loss = known * (loss - (columns[:, :, 2:] * slopes[:, 1:]).sum(-1))
        fitted = (wobbles[:, :, 1:] @ slopes[:, :, None])[:, :, 0]
        self.wobble = known * (wobbles[:, :, 0] - fitted).T.astype(np.float32)

        size = self.load / self.usual_load + 1e-3
        calm = self.known & (self._unread_variance <= np.square(0.03 * self.load))
        calm = np.where(calm.sum(0) >= FEWEST_DAYS, calm, self.known)
        spread = robust_spread(np.where(calm, self.wobble / size, np.nan))
        self.noise = np.fmax(spread, 0.003 * self.usual_load)
        variance = np.square(self.noise * size) + self._unread_variance
        self.weight = known * np.minimum((TAILS + 1) / (TAILS * variance + np.square(self.wobble)), 1 / variance)
