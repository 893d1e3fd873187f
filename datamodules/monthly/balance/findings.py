"""What the model found in the month that ends its readings: of each customer, and of each area."""

from typing import NamedTuple
from weakref import finalize

import numpy as np
import pandas as pd

from datamodules.features.statistics import known_mean, quantiles, ratio
from datamodules.monthly.balance.features import balance_features
from datamodules.monthly.balance.model import Balance, groups
from datamodules.monthly.district import District
from datamodules.tables.model import Tables

CALM_WEEKS = 0.25  # the quantile of an area's weekly loss that is taken for its level with no new theft


class Findings(NamedTuple):
    customers: pd.DataFrame  # a row for each row of the series
    areas: pd.DataFrame  # by area_id
    stolen: np.ndarray  # [customers, the latest weeks]: kWh a day, if they steal


def _this_month(balance: Balance) -> slice:
    readings, district = balance.readings, balance.district
    month = district.month(int(np.searchsorted(district.month_stops, readings.stop)))
    return slice(month.start - readings.first, None)


def _of_customers(balance: Balance) -> pd.DataFrame:
    readings, wiring, found, month = balance.readings, balance.wiring, balance.attribution, _this_month(balance)
    return pd.DataFrame(
        {
            "odds": found.odds,
            "unsteadiness": readings.unsteadiness,
            "area_id": balance.district.area_ids[balance.district.area],
            "at_home": wiring.at_home,
            "likeliest_area_id": balance.district.area_ids[wiring.area],
            "certainty": wiring.certainty,
            "kwh_a_day": readings.filled[month].mean(0),
            "unread_days": readings.unread[month].sum(0),
            "days": len(readings.kwh[month]),
        }
    )


def _of_areas(balance: Balance) -> pd.DataFrame:
    """Technical loss, and a meter's error, move with the load. A steady draw on top of them is unexplained."""
    meters, found, month = balance.meters, balance.attribution, _this_month(balance)
    weekly, known = found.weekly, meters.known[month]
    steady = np.where(weekly.weight > 0, found.rest - meters.slope[:, None] * weekly.load, np.nan)
    allowed = (0.01 + 2 * meters.slope_error) * meters.usual_load
    technical = meters.slope * meters.load + np.minimum(quantiles(steady, (CALM_WEEKS,))[:, 0], allowed)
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
    rates = quantiles(np.where(weekly.weight > 0, ratio(weekly.loss, weekly.load), np.nan), (0.1, 0.5))
    fit = {
        "days": len(known),
        "low_rate": rates[:, 0],
        "usual_rate": rates[:, 1],
        "slope": meters.slope,
        "slope_error": meters.slope_error,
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
