"""The paper's 113 features: a series of 3 × 31 days, and a table of 20."""

from typing import Any

import numpy as np
import pandas as pd

from datamodules.cases import day_column, first_days, per_customer
from datamodules.features.categories import category_shares, encoded_category
from datamodules.features.named import Columns
from datamodules.features.statistics import known_mean, ratio
from datamodules.monthly.district import District
from datamodules.tables.model import ALARMS

MONTH_DAYS = 31
ALARM_MONTHS = 3
CATEGORIES = ("industry", "usage_class")
TABLE_FEATURES = (
    *(*CATEGORIES, "urban", "contract_kva", "area_capacity_kva", "area_customers", "past_thefts"),
    *("mean_loss_rate", "min_loss_rate", "max_loss_rate", "high_loss_days"),
    *("mean_lost_kwh", "min_lost_kwh", "max_lost_kwh", "days_collected"),
    *ALARMS,
)


def category_values(attributes: pd.DataFrame, column: str) -> pd.Series:
    return attributes.reindex(columns=[column])[column].astype("str").fillna("").str.casefold()


def fit_categories(attributes: pd.DataFrame) -> dict[str, Any]:
    return {column: category_shares(category_values(attributes, column)) for column in CATEGORIES}


def month_series(district: District, customers: np.ndarray, period: int, reverse: np.ndarray) -> np.ndarray:
    """[customers, 3, 31]. Gaps, and the days that a short month lacks, take the month's own mean."""
    month, first = district.month(period), district.month_starts[period]
    length = district.month_stops[period] - first
    series = np.full((len(customers), 3, MONTH_DAYS), np.nan, np.float32)
    series[:, :, month.start - first : month.stop - first] = district.values[customers, month].transpose(0, 2, 1)
    series[reverse, :, :length] = series[reverse, :, :length][..., ::-1]
    return np.where(np.isnan(series), known_mean(series, axis=2)[..., None], series)


def loss_features(district: District, period: int, loss_threshold: float) -> np.ndarray:
    """[areas, 8]."""
    rate, lost = district.known_loss(period)
    collected = (~np.isnan(rate)).mean(0)
    high_days = np.where(collected > 0, (rate > loss_threshold).sum(0), np.nan)
    rates, energies = ([known_mean(each), np.fmin.reduce(each), np.fmax.reduce(each)] for each in (rate, lost))
    return np.column_stack([*rates, high_days, *energies, collected])


class MonthTable:
    """The 20 TABLE_FEATURES of every customer, one month at a time."""

    def __init__(self, district: District, encoders: dict[str, Any], loss_threshold: float) -> None:
        self.district, self.loss_threshold = district, loss_threshold
        tables, attributes = district.tables, district.tables.attributes()
        capacity = tables.table("areas").set_index("area_id")["capacity_kva"].reindex(district.area_ids)
        self.fixed = np.column_stack(
            [
                *(encoded_category(category_values(attributes, name), encoders[name]) for name in CATEGORIES),
                attributes.reindex(columns=["urban", "contract_kva"]).to_numpy(float),
                capacity.to_numpy()[district.area],
            ]
        )
        cases = tables.records("cases")
        self.past_thefts = per_customer(tables, cases, day_column(cases) < first_days(district.periods))

    def __call__(self, period: int) -> np.ndarray:
        district = self.district
        # Those who were read that month, so that later arrivals change nothing.
        area_size = np.where(
            district.area_ids == "", np.nan, np.bincount(district.area, district.days_read[:, period] > 0)
        )
        alarms_from = district.day_numbers(first_days(district.periods[[period]] - (ALARM_MONTHS - 1)))[0]
        return np.column_stack(
            [
                self.fixed,
                area_size[district.area],
                self.past_thefts[:, period],
                loss_features(district, period, self.loss_threshold)[district.area],
                district.alarm_counts(alarms_from, district.month(period).stop),
            ]
        )


def paper_features(
    district: District, rows: pd.DataFrame, encoders: dict[str, Any], loss_threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """The series and the table. Training rows may ask for the one `reversed`, and the other of a `table_period`."""
    customer = rows["customer"].to_numpy()
    reverse = np.asarray(rows.get("reversed", np.zeros(len(rows), bool)))
    series = np.empty((len(rows), 3, MONTH_DAYS), np.float32)
    for period, index in rows.groupby("period").indices.items():
        series[index] = month_series(district, customer[index], period, reverse[index])

    table, month_table = (
        np.empty((len(rows), len(TABLE_FEATURES)), np.float32),
        MonthTable(district, encoders, loss_threshold),
    )
    for period, index in rows.groupby("table_period" if "table_period" in rows else "period").indices.items():
        table[index] = month_table(period)[customer[index]]
    return series, table


def series_summaries(series: np.ndarray) -> Columns:
    """[rows, 3, 31] → hand features that trees can use."""
    kwh = series[:, 0]
    mean = kwh.mean(1)
    relative = ratio(kwh, mean[:, None])
    return {
        "mean": mean,
        "quantile": np.sort(relative, axis=1)[:, [0, 3, 8, 15, 22, 27, 30]],
        "third": np.column_stack([third.mean(1) for third in np.array_split(relative, 3, axis=1)]),
        "roughness": np.abs(np.diff(relative)).mean(1),
        "zeros": (kwh == 0).mean(1),
        "peak_share": ratio(series[:, 1].mean(1), mean),
    }
