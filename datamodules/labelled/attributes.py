"""A customer's other columns, as numbers."""

from typing import Any

import numpy as np
import pandas as pd

from datamodules.errors import InputError

NEVER_FEATURES = ("label", "file_row", "site_id")
COMMON_VALUES = 16  # the most values of one text column that get a feature each
MIN_CUSTOMERS = 5  # a rarer text, such as a name, is not saved with the model


def _texts(column: pd.Series) -> pd.Series:
    """A code reads the same whether or not the rest of its file's column is numbers."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    return column.astype("str").str.strip().str.casefold().where(numbers.isna(), numbers.astype("str"))


def fit_attributes(attributes: pd.DataFrame) -> dict[str, Any]:
    """For each usable column: None if it is numbers, and otherwise each text's share, commonest first."""
    encoders: dict[str, Any] = {}
    for name, column in attributes.drop(columns=list(NEVER_FEATURES), errors="ignore").items():
        if column.nunique(dropna=False) < 2:
            continue
        if pd.api.types.is_numeric_dtype(column):
            encoders[name] = None
        elif len(common := _texts(column).value_counts().loc[lambda counts: counts >= MIN_CUSTOMERS]):
            encoders[name] = (common / len(column)).to_dict()
    return encoders


def attribute_features(attributes: pd.DataFrame, encoders: dict[str, Any]) -> np.ndarray:
    """[customers, features]. An unseen text is simply the rarest."""
    if missing := [name for name in encoders if name not in attributes]:
        raise InputError(f"The model was trained with columns that this data lacks: {', '.join(missing)}. Add them.")
    columns = []
    for name, shares in encoders.items():
        if shares is None:
            columns.append(pd.to_numeric(attributes[name], errors="coerce"))
        else:
            texts = _texts(attributes[name])
            columns += [texts.map(shares).fillna(0), *(texts == text for text in list(shares)[:COMMON_VALUES])]
    return np.column_stack(columns).astype(np.float32)
