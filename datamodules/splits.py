"""Which customer-periods train, validate and test."""

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.settings import DataSettings
from datamodules.tables.model import Tables

SPLITS = ("train", "val", "test")
TRAIN, VAL, TEST = range(3)


def shuffled_positions(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A place in [0, 1) for each item, evenly spaced within its stratum, so that any range is a stratified sample."""
    by_stratum = pd.Series(rng.random(len(strata))).groupby(strata)
    ranks = by_stratum.rank(method="first") - 1
    return ((ranks + by_stratum.transform("first")) / by_stratum.transform("size")).to_numpy()


def sites(tables: Tables) -> np.ndarray:
    """A number for each customer. Meters that share a site share it."""
    codes = np.arange(len(tables.series.ids))
    attributes = tables.attributes()
    if "site_id" in attributes:
        shared = pd.factorize(attributes["site_id"])[0]
        codes = np.where(shared >= 0, shared + len(codes), codes)
    return np.unique(codes, return_inverse=True)[1]


def first_test_period(evaluable: np.ndarray, test_share: float) -> int:
    periods = np.flatnonzero(evaluable.any(axis=0))
    if len(periods) < 2:
        raise InputError("Too few periods can be evaluated to split by time. Set data.split=customer.")
    return int(periods[-np.clip(round(len(periods) * test_share), 1, len(periods) - 1)])


def _test_customers(settings: DataSettings) -> float:
    return 0 if settings.split == "time" else 1 / settings.folds if settings.folds > 1 else settings.test_share


def val_fold_count(settings: DataSettings) -> int:
    return max(int((1 - _test_customers(settings)) / settings.val_share + 1e-9), 1)


def assign_splits(
    site: np.ndarray,
    strata: np.ndarray,
    periods: int,
    test_start: int,
    settings: DataSettings,
    fold: int,
    val_fold: int = 0,
) -> np.ndarray:
    """TRAIN, VAL or TEST for each of [customers, periods]. `strata` has that shape, or one column.

    Each `val_fold` validates on other customers, and has the same test split.
    """
    repeat, fold = divmod(fold, settings.folds)
    rng = np.random.default_rng([settings.exam.seed, repeat])
    shape = (len(site), periods)
    if settings.split == "rows":
        position = shuffled_positions(np.broadcast_to(strata, shape).ravel(), rng).reshape(shape)
    else:
        site_strata = pd.Series(strata.max(axis=1)).groupby(site).max().to_numpy()
        position = np.broadcast_to(shuffled_positions(site_strata, rng)[site, None], shape)

    test_share = _test_customers(settings)
    position = (position - fold * test_share) % 1
    val_start = test_share + val_fold * settings.val_share
    validated = (val_start <= position) & (position < val_start + settings.val_share)
    splits = np.select([position < test_share, validated], [TEST, VAL], TRAIN)
    splits[:, test_start:] = TEST
    return splits.astype(np.int8)
