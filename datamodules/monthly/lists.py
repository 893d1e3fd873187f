"""Which customer-months are examples of theft and of honesty."""

import numpy as np
import pandas as pd

from datamodules.cases import CaseLabels
from datamodules.samples import rows_of


def published_lists(mask: np.ndarray, cases: CaseLabels, whitelist: np.ndarray) -> pd.DataFrame:
    """The paper's: catch months, reversed, against low-loss areas. Line loss alone gives these labels away."""
    never_caught = ~cases.catch.any(axis=1, keepdims=True)
    return rows_of(
        mask & (cases.catch | (whitelist & never_caught)), label=cases.catch.astype(int), reversed=cases.catch
    )


def field_lists(
    mask: np.ndarray,
    labelled: np.ndarray,
    cases: CaseLabels,
    whitelist: np.ndarray,
    unlisted_weight: float,
    trusted_weight: float,
) -> pd.DataFrame:
    """Ours: the months before a catch, against uncaught customers of every area.

    The whitelist and the reversed catch months shape `series_weight` alone, so no stage that sees line loss can
    learn the labels from it. `labelled` marks the months whose horizon has passed.
    """
    trusted = cases.cleared & ~cases.stealing & ~cases.catch
    recorded = ~cases.catch & (trusted | (labelled & (cases.stealing | ~cases.doubtful)))
    period = np.arange(mask.shape[1])
    catch = cases.catch & (period > 0)
    listed = whitelist | cases.stealing | catch | (not whitelist.any())
    weight = np.where(trusted, trusted_weight, 1.0)
    return rows_of(
        mask & (recorded | catch),
        label=(cases.stealing | catch).astype(int),
        reversed=catch,
        table_period=period - catch,  # as it stood before the catch
        trusted=trusted,
        weight=weight * ~catch,
        series_weight=np.where(listed | trusted, weight, unlisted_weight),
    )


def companions(rows: pd.DataFrame, theft_rate: float, rng: np.random.Generator) -> pd.Series:
    """Marks enough rows of each month for its thefts to be about `theft_rate` of them.

    Alone, real cases would teach that their months, and so a short history, mean theft.
    """
    return rows["label"].groupby(rows["period"]).transform("mean") / theft_rate > rng.random(len(rows))
