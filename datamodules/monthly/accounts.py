"""Where a month's energy went."""

import numpy as np
import pandas as pd

from datamodules.features.history import BASELINE, Fall
from datamodules.features.running import Running
from datamodules.monthly.balance.findings import findings
from datamodules.monthly.balance.readings import WEEK
from datamodules.monthly.work_orders import area_meter_faults
from datamodules.tables.model import Tables

STEADY = 0.3  # the coefficient of variation of daily use at which both estimates count alike


def area_accounts(tables: Tables, period: pd.Period) -> pd.DataFrame:
    """By area_id: `lost_kwh` is the sum of the unread, misfiled, technical and unexplained kWh, suspects' included.

    NaN where the area's supply was not measured. `faults` are those of the area's own meter.
    """
    areas = findings(tables, period).areas
    faults = area_meter_faults(areas).groupby("area_id")["detail"].agg(" ".join)
    return areas.filter(like="_kwh").assign(faults=faults.reindex(areas.index, fill_value="").astype("str"))


def stolen_kwh(tables: Tables, fall: Fall) -> dict[str, np.ndarray]:
    """For each customer, if they steal: since when, the kWh since then, and those in the period.

    The joint model's estimate and the size of the fall are averaged; the steadier their use was, the more the fall
    counts. It is never more than their area lost in that time. A negative loss is unknown, and limits nothing.
    """
    history, days = fall.history, len(fall.kwh)
    customers, _, weekly = findings(tables, pd.Period(history.first_day, "M"))
    shortfall = fall.expected - fall.kwh
    variance = Running(np.square(shortfall)).mean(fall.at - BASELINE["D"], fall.at) / np.square(fall.before + 1e-3)
    trust = np.where(fall.clear, 1 / (1 + variance / STEADY**2), 0)
    joint = weekly.T[((np.arange(days) - days) // WEEK).clip(-weekly.shape[1])]
    stolen = Running(joint + np.nan_to_num(trust * (shortfall - joint)))
    loss = Running(history.usage.balance[1][history.span]).of_columns(history.area)
    at_home = customers["at_home"].to_numpy() > 0.5

    def since(start: np.ndarray) -> np.ndarray:
        estimate, most = stolen.sum(start, days).clip(0), loss.mean(start, days) * (days - start)
        return np.where(at_home & (most >= 0), np.minimum(estimate, most), estimate)

    start = np.where(fall.clear, fall.at, history.period_start)
    in_period = since(np.maximum(start, history.period_start))
    return {
        "start_date": fall.start_date,
        "kwh_lost": np.maximum(since(start), in_period),
        "kwh_lost_in_period": in_period,
    }
