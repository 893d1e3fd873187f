"""The bills' other columns, such as the tariff and the reader's remark, and the dates among the customer's."""

from typing import Any

import numpy as np
import pandas as pd

from datamodules.billing.features import YEAR
from datamodules.billing.histories import Bills, Histories
from datamodules.features.categories import digest
from datamodules.features.named import Columns
from datamodules.features.statistics import mean, spread, steps
from datamodules.labelled.attributes import MIN_CUSTOMERS, category_texts, is_personal, refuse_missing
from datamodules.tables.model import BILL_COLUMNS
from datamodules.tables.values.dates import read_date

MOST_CODES = 50  # a column of numbers with more values holds amounts
COMMON_CODES = 6  # of one column, that get features of their own
LATER_DATES = 0.01  # of the customers: with more dated after their history's end, a column is kept up to date


def fit_bill_attributes(histories: Histories) -> dict[str, list[str] | None]:
    """For each usable column: None if it holds amounts, and otherwise its commonest codes, as digests."""
    table, encoders = histories.bills.table, dict[str, list[str] | None]()
    for name in table.columns.difference(list(BILL_COLUMNS)):
        codes, texts = category_texts(table[name])
        shown = np.append(codes, -1)[histories.places]
        counts = np.bincount(shown[shown >= 0], minlength=len(texts))
        if is_personal(name) or len(np.unique(shown[histories.given])) < 2:
            continue
        numeric = counts[pd.to_numeric(texts, errors="coerce").notna()].sum() >= 0.95 * counts.sum()
        if numeric and np.count_nonzero(counts) > MOST_CODES:
            encoders[name] = None
            continue
        common = sorted(np.flatnonzero(counts), key=lambda code: (-counts[code], texts[code]))[:COMMON_CODES]
        encoders[name] = [digest(texts[code]) for code in common if (shown == code).any(1).sum() >= MIN_CUSTOMERS]
    return encoders


class BillAttributes:
    """Each encoded column as numbers, by bill: an amount, or a code's place among the commonest, or one beyond."""

    def __init__(self, bills: Bills, encoders: dict[str, list[str] | None]) -> None:
        refuse_missing(encoders, bills.table)
        self.encoders, self.values, self.texts = encoders, {}, {}
        for name, common in encoders.items():
            codes, texts = category_texts(bills.table[name])
            self.texts[name] = pd.Categorical.from_codes(np.append(codes, -1), texts)
            if common is None:
                numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)
            else:
                numbers = pd.Index(common).get_indexer(list(map(digest, texts))) % (len(common) + 1)
            self.values[name] = bills.padded(np.append(numbers, np.nan)[codes])

    def latest(self, places: np.ndarray) -> pd.DataFrame:
        """The codes of the bills at these places, such as each customer's present tariff."""
        return pd.DataFrame(
            {f"bill_{name}": self.texts[name][places] for name, codes in self.encoders.items() if codes}
        )

    def features(self, histories: Histories) -> Columns:
        columns: Columns = {}
        for name, common in self.encoders.items():
            values = self.values[name][histories.places]
            own = {"last": values[:, -1]}
            if common is None:
                highest, of_kwh = np.fmax.reduce(values, axis=1), mean(values) / (np.abs(mean(histories["kwh"])) + 1)
                own |= {"mean": mean(values), "spread": spread(values), "highest": highest, "per_kwh": of_kwh}
            else:
                own |= {"changes": (np.abs(steps(values)) > 0).sum(1), "blank": histories.share(np.isnan(values))}
                for code in range(len(common) + 1):
                    own[f"share_{code}"] = histories.share(values == code)
                for code in range(min(len(common), 3)):
                    own[f"recent_{code}"] = histories.share(values == code, histories.age < 2 * YEAR)
                    own[f"since_{code}"] = histories.since(values == code)
            columns |= {f"{name}_{part}": each for part, each in own.items()}
        return columns


def _days(column: pd.Series, day_first: bool) -> np.ndarray:
    codes, texts = pd.factorize(column.astype("str"))
    dates = [written and (written.day_first if day_first else written.month_first) for written in map(read_date, texts)]
    return np.array([*dates, None], float)[codes]


def fit_date_columns(attributes: pd.DataFrame, ends: np.ndarray) -> dict[str, bool | None]:
    """Whether each column of dates has the day first. None: it is not used, since it knows of later events."""
    found: dict[str, bool | None] = {}
    for name, column in attributes.select_dtypes(exclude="number").items():
        sample = column.dropna()[:200]
        if len(sample) and max((~np.isnan(_days(sample, order))).mean() for order in (True, False)) > 0.9:
            days = {order: _days(column, order) for order in (True, False)}
            day_first = bool(np.isnan(days[True]).sum() <= np.isnan(days[False]).sum())
            found[name] = None if (days[day_first] > ends + YEAR / 12).mean() > LATER_DATES else day_first
    return found


def with_ages(attributes: pd.DataFrame, dates: dict[str, Any], ends: np.ndarray) -> pd.DataFrame:
    """Each column of dates as the years from then to the history's end."""
    used = {name: order for name, order in dates.items() if order is not None}
    refuse_missing(used, attributes)
    ages = {name: ((ends - _days(attributes[name], order)) / YEAR).clip(0) for name, order in used.items()}
    return attributes.drop(columns=list(dates), errors="ignore").assign(**ages)
