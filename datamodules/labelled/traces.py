"""What a catch may leave in a series of use."""

import numpy as np

from datamodules.features.change_points import best_time, lasting_drops
from datamodules.features.running import Running
from datamodules.features.statistics import mean, quantiles

RECOVERY, BACK_BILL = "use that recovers", "a back bill"
RECOVERED = 2  # times the use before
CHARGED = 4  # times the median, and twice the next highest


def lasting_rises(log_use: np.ndarray, fewest: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """[rows, times]: the mean from each time on less the mean before it, and that in standard errors of one value."""
    times = log_use.shape[1]
    drop, variance = lasting_drops(Running(log_use.T), np.arange(times)[:, None], times, (fewest, fewest))
    rise = np.where(np.isnan(log_use), np.nan, -drop.T)
    return rise, (rise / np.sqrt(variance.T)).astype(np.float32)


def traces_in_use(kwh: np.ndarray) -> dict[str, np.ndarray]:
    """For each kind, [rows, times]: where it shows."""
    rise, evidence = lasting_rises(np.log(kwh.clip(0) + 0.05 * mean(kwh.clip(0))[:, None] + 0.01), fewest=2)
    strongest = np.arange(kwh.shape[1]) == best_time(evidence.T)[:, None]
    second = np.sort(np.nan_to_num(kwh), axis=1)[:, -2:][:, :1]
    usual = quantiles(np.where(kwh > 0, kwh, np.nan), (0.5,))
    return {RECOVERY: strongest & (rise > np.log(RECOVERED)), BACK_BILL: (kwh > CHARGED * usual) & (kwh > 2 * second)}
