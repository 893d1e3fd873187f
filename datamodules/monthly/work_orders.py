"""Faults in the records that someone should put right."""

import pandas as pd

from datamodules.monthly.balance.findings import findings
from datamodules.tables.model import Tables

COLUMNS = {
    "area_id": "str",
    "customer_id": "str",
    "fault": "str",
    "other_area_id": "str",
    "kwh_a_day": float,
    "detail": "str",
}
SURE = 0.9
FEWEST_HOURS = 2  # by which a clock must be out
ERRATIC = 0.1  # the relative variance of daily use


def _orders(fault: str, rows: pd.DataFrame, detail: str, kwh_a_day: pd.Series) -> pd.DataFrame:
    """`detail` is formatted with each row's columns."""
    details = [detail.format_map(row) for row in rows.to_dict("records")]
    orders = rows.assign(fault=fault, kwh_a_day=kwh_a_day[rows.index].astype(float).round(1), detail=details)
    return orders.reindex(columns=list(COLUMNS)).astype(COLUMNS)


def area_meter_faults(areas: pd.DataFrame) -> pd.DataFrame:
    areas = areas.reset_index()
    areas = areas.assign(
        hours=areas["hours_late"].abs(), way=(areas["hours_late"] > 0).map({True: "late", False: "early"})
    )
    supplied, measured = areas["supplied_kwh"] / areas["days"], areas["supplied_kwh"].notna()
    shifted = (areas["hours"] > FEWEST_HOURS) & (areas["hours"] > 3 * areas["hours_error"])
    error = (supplied * areas["usual_rate"] / (1 + areas["usual_rate"])).abs()
    orders = [
        _orders("no_area_meter", areas[~measured], "The area's supply was not measured in this month.", supplied),
        _orders(
            "area_meter_scale",
            areas[measured & (areas["misreads"] > 0)],
            "The area's meter shows {usual_rate:+.0%} against its customers' use, at any load. Check its ratio.",
            error,
        ),
        _orders(
            "area_meter_clock",
            areas[measured & shifted],
            "The area's meter books its energy about {hours:.0f} hours {way}. Check its clock.",
            supplied * areas["hours"] / 24,
        ),
    ]
    return pd.concat(orders, ignore_index=True)


def _customer_faults(customers: pd.DataFrame) -> list[pd.DataFrame]:
    away, kwh = customers["at_home"] < 1 - SURE, customers["kwh_a_day"]
    found = away & (customers["likeliest_area_id"] != customers["area_id"])
    # A bypass that comes and goes also moves the loss against the readings.
    lost = (customers["at_home"] < 0.01) & ~found & (customers["unsteadiness"] < ERRATIC)
    return [
        _orders(
            "wrong_area",
            customers.assign(other_area_id=customers["likeliest_area_id"])[found],
            "Their daily ups and downs show in the supply of area {other_area_id}.",
            kwh,
        ),
        _orders(
            "wrong_area",
            customers[lost],
            "Their daily ups and downs are missing from the supply of area {area_id}, and show in no other's.",
            kwh,
        ),
        _orders(
            "unread_meter",
            customers[customers["unread_days"] >= (customers["days"] / 2).clip(lower=7)],
            "The meter was not read on {unread_days} of {days} days.",
            kwh,
        ),
    ]


def work_orders(tables: Tables, period: pd.Period) -> pd.DataFrame:
    """A row for each fault, the largest first. `kwh_a_day` is the energy that it puts in the wrong place."""
    customers, areas, _ = findings(tables, period)
    orders = [area_meter_faults(areas), *_customer_faults(customers.assign(customer_id=tables.series.ids))]
    table = pd.concat(orders).replace({"area_id": {"": None}}).astype(COLUMNS)
    return table.sort_values("kwh_a_day", ascending=False, kind="stable", ignore_index=True)
