"""What the training customers of a group were like: its rate of theft, or its level of use.

A group is a category, a pair of them or a reading round. It is known by a number that hashes its texts.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from datamodules.features.categories import digest
from datamodules.features.named import Columns
from datamodules.labelled.attributes import MIN_CUSTOMERS, category_texts

NO_GROUP = -1
PRIOR = 20  # customers' worth of the overall mean in each group's
PER_CATEGORY = 20  # customers for each value, on average, that make a column of whole numbers a column of codes
MOST_PAIRED = 6
Groups = dict[str, np.ndarray]  # each [rows, groups that a row is in]


def category_columns(attributes: pd.DataFrame, encoders: dict[str, Any]) -> list[str]:
    """Those of the encoded columns that hold texts or codes, the one with the most values first."""
    counts = {name: attributes[name].nunique() for name in encoders}

    def are_codes(name: str) -> bool:
        return counts[name] * PER_CATEGORY <= len(attributes) and not (attributes[name] % 1 > 0).any()

    return sorted((name for name, shares in encoders.items() if shares or are_codes(name)), key=lambda n: -counts[n])


def category_keys(column: pd.Series) -> np.ndarray:
    """[rows, 1]. The customers with no value are a group too."""
    codes, texts = category_texts(column)
    return np.array([int(digest(text), 16) for text in (*texts, "")])[codes, None]


def joint_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * 1_000_003 ^ second) % 2**40


def category_groups(attributes: pd.DataFrame, names: list[str]) -> Groups:
    single = {name: category_keys(attributes[name]) for name in names}
    pairs = combinations(names[:MOST_PAIRED], 2)
    return single | {f"{one}_and_{other}": joint_keys(single[one], single[other]) for one, other in pairs}


def fit_group_means(keys: np.ndarray, values: np.ndarray) -> dict[str, list[float]]:
    """How far each group's mean is above the overall one. A small group is left out: it would tell of its members."""
    member = (keys != NO_GROUP) & ~np.isnan(values)[:, None]
    above = np.broadcast_to((values - np.nanmean(values))[:, None], keys.shape)
    groups = pd.Series(above[member]).groupby(keys[member]).agg(["sum", "size"]).query(f"size >= {MIN_CUSTOMERS}")
    return {"keys": groups.index.tolist(), "means": (groups["sum"] / (groups["size"] + PRIOR)).round(5).tolist()}


def group_means(keys: np.ndarray, fitted: Mapping[str, list[float]]) -> np.ndarray:
    """[rows]: over those of a row's groups that training knew; 0 if it knew none."""
    places = pd.Index(np.array(fitted["keys"], np.int64)).get_indexer(keys.ravel()).reshape(keys.shape)
    return np.append(fitted["means"], 0)[places].sum(1) / np.maximum((places >= 0).sum(1), 1)


def fit_theft_rates(groups: Groups, rows: pd.DataFrame) -> dict[str, Any]:
    return {name: fit_group_means(keys, rows["label"].to_numpy(float)) for name, keys in groups.items()}


def theft_rates(groups: Groups, fitted: dict[str, Any], rows: pd.DataFrame) -> Columns:
    """Training rows have a `fold`, and get the rates of the other folds: their own labels would give them away."""
    if "fold" not in rows:
        return {name: group_means(keys, fitted[name]) for name, keys in groups.items()}
    rates, label = {name: np.zeros(len(rows)) for name in groups}, rows["label"].to_numpy(float)
    for own in (rows["fold"].to_numpy() == fold for fold in rows["fold"].unique()):
        for name, keys in groups.items():
            rates[name][own] = group_means(keys[own], fit_group_means(keys[~own], label[~own]))
    return rates
