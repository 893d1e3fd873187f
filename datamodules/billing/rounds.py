"""Meters that are read on one day, in one region, are on one reader's round. That finds a street without an address."""

import numpy as np
import pandas as pd

from datamodules.labelled.groups import NO_GROUP, Groups, category_keys, joint_keys

ROUND_BILLS = 24  # the latest


def round_groups(days: np.ndarray, region: np.ndarray) -> Groups:
    """`days` is [rows, bills], with NaN for none. Sharing two readings in a row is rarer, and says more."""
    days = days[:, -ROUND_BILLS - 1 :]
    read = joint_keys(region, np.nan_to_num(days).astype(np.int64))
    twice = joint_keys(read[:, 1:], read[:, :-1])
    return {
        "round": np.where(np.isnan(days), NO_GROUP, read)[:, 1:],
        "round_twice": np.where(np.isnan(days[:, :-1]), NO_GROUP, twice),
    }


def region_keys(attributes: pd.DataFrame, name: str | None) -> np.ndarray:
    return np.zeros((len(attributes), 1), np.int64) if name is None else category_keys(attributes[name])


def find_region(days: np.ndarray, attributes: pd.DataFrame, names: list[str]) -> str | None:
    """The column whose customers most often share their reading days, against chance."""

    def sharing(name: str) -> float:
        keys = region_keys(attributes, name)
        shuffled = np.random.default_rng(0).permutation(keys)
        by_chance, found = (len(pd.unique(round_groups(days, each)["round"].ravel())) for each in (shuffled, keys))
        return by_chance / found

    return max(names, key=sharing, default=None)
