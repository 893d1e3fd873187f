"""What the model found in the month that ends its readings: of each customer, and of each area."""

from typing import NamedTuple
from weakref import finalize

import numpy as np
import pandas as pd

from datamodules.features.statistics import known_mean, quantiles
from datamodules.monthly.balance.features import balance_features
from datamodules.monthly.balance.model import Balance, groups
from datamodules.monthly.district import District
from datamodules.tables.model import Tables

CALM = 0.25  # the quantile of loss rates, among weeks and then among areas, that is taken to be free of theft
READS_LOW, READS_HIGH = -0.01, 0.18  # loss rates that no line has


class Findings(NamedTuple):
    customers: pd.DataFrame  # a row for each row of the series
    areas: pd.DataFrame  # by area_id
    stolen: np.ndarray  # [customers, the latest weeks]: kWh a day, if they steal


def _this_month(balance: Balance) -> slice:
    readings, district = balance.readings, balance.district
    month = district.month(int(np.searchsorted(district.month_stops, readings.stop)))
    return slice(month.start - readings.first, None)


def _of_customers(balance: Balance) -> pd.DataFrame:
    readings, wiring, month = balance.readings, balance.wiring, _this_month(balance)
    return pd.DataFrame(
        {
            "unsteadiness": readings.unsteadiness,
            "area_id": balance.district.area_ids[balance.district.area],
            "at_home": wiring.at_home,
            "likeliest_area_id": balance.district.area_ids[wiring.area],
            "kwh_a_day": readings.filled[month].mean(0),
            "unread_days": readings.unread[month].sum(0),
            "days": len(readings.kwh[month]),
        }
    )


def _of_areas(balance: Balance) -> pd.DataFrame:
    meters, found, month = balance.meters, balance.attribution, _this_month(balance)
    weekly, known = found.weekly, meters.known[month]
    load = np.where(weekly.weight > 0, weekly.load, np.nan)
    low_rate, usual_rate = quantiles(weekly.loss / load, (0.1, 0.5)).T
    # A misfiled customer or a thief moves the loss too, but a wrong ratio moves it with every kWh.
    reads_low = (usual_rate < READS_LOW) & (meters.slope + meters.slope_error < -READS_LOW)
    misreads = reads_low | ((low_rate > READS_HIGH) & (meters.slope - meters.slope_error > READS_HIGH))
    # A loss that has always been high may be a long line, or a hook older than the data. Each gets half.
    calm_rate = quantiles(found.rest / load, (CALM,))[:, 0]
    common_rate = quantiles(np.where(misreads | (calm_rate < 0), np.nan, calm_rate), (CALM,))
    technical = meters.load * np.where(misreads, calm_rate, (calm_rate + np.fmin(calm_rate, common_rate)) / 2)
    daily = {
        "supplied_kwh": meters.supplied,
        "lost_kwh": meters.supplied - meters.billed,
        "unread_kwh": meters.unread,
        "misfiled_kwh": meters.load - meters.filed_load,
        "technical_kwh": technical,
    }
    # A day that was not collected counts as the month's mean.
    accounts = {name: known_mean(np.where(known, kwh[month], np.nan)) * len(known) for name, kwh in daily.items()}
    explained = sum(accounts[name] for name in ("unread_kwh", "misfiled_kwh", "technical_kwh"))
    fit = {
        "days": len(known),
        "usual_rate": usual_rate,
        "misreads": misreads,
        "hours_late": meters.hours_late,
        "hours_error": meters.hours_error,
    }
    table = {**accounts, "unexplained_kwh": accounts["lost_kwh"] - explained, **fit}
    return pd.DataFrame(table, balance.district.area_ids.rename("area_id"), dtype=float).drop("", errors="ignore")


# A list needs the features and then the findings, and the model is too slow to fit twice.
_found: dict[tuple[int, int], Findings] = {}


def _fit(tables: Tables, stop: int, with_features: bool) -> list[pd.DataFrame]:
    features, customers, areas, stolen = [], [], [], []
    for rows, district in groups(tables):
        balance = Balance(district, stop)
        customers.append(_of_customers(balance).set_axis(rows))
        areas.append(_of_areas(balance))
        stolen.append(pd.DataFrame(balance.attribution.stolen, rows))
        if with_features:
            features.append(balance_features(balance).set_axis(rows))
    _found[id(tables), stop] = Findings(
        pd.concat(customers).sort_index(), pd.concat(areas), pd.concat(stolen).sort_index().to_numpy()
    )
    finalize(tables, _found.pop, (id(tables), stop), None)
    return features


def fleet_features(district: District, stop: int) -> pd.DataFrame:
    """Every customer's features, from the days before `stop` alone."""
    return pd.concat(_fit(district.tables, stop, with_features=True)).sort_index()


def findings(tables: Tables, period: pd.Period) -> Findings:
    times = tables.series.times
    stop = int(np.searchsorted(times, np.datetime64(period.end_time, "D"), "right"))
    if (id(tables), stop) not in _found:
        _fit(tables, stop, with_features=False)
    return _found[id(tables), stop]
