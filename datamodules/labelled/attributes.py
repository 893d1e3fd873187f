"""A customer's other columns, as numbers."""

import re
from typing import Any

import pandas as pd

from datamodules.errors import InputError
from datamodules.features.categories import category_shares, encoded_category
from datamodules.features.named import Features

NEVER_FEATURES = ("label", "file_row", "site_id")
# Who a customer is must not count against them.
PERSONAL = re.compile(
    r"(^|_)(sur|first_?|last_?|family_?|given_?|full_?|(customer|client|holder|owner|user)_?)name|^name$"
    r"|address|phone|e_?mail|passport|iban|姓名|户名|用户名称|地址|电话|身份证"
)
COMMON_VALUES = 16  # the most values of one text column that get a feature each
MIN_CUSTOMERS = 5  # a rarer text teaches nothing, and is not saved with the model


def _texts(column: pd.Series) -> pd.Series:
    """A code reads the same whether or not the rest of its file's column is numbers."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    return column.astype("str").str.strip().str.casefold().where(numbers.isna(), numbers.astype("str"))


def fit_attributes(attributes: pd.DataFrame) -> dict[str, Any]:
    """For each usable column: None if it is numbers, and otherwise each text's share, commonest first."""
    encoders: dict[str, Any] = {}
    for name, column in attributes.drop(columns=list(NEVER_FEATURES), errors="ignore").items():
        if column.nunique(dropna=False) < 2 or PERSONAL.search(name):
            continue
        if pd.api.types.is_numeric_dtype(column):
            encoders[name] = None
        elif shares := category_shares(_texts(column), MIN_CUSTOMERS):
            encoders[name] = shares
    return encoders


def attribute_features(attributes: pd.DataFrame, encoders: dict[str, Any]) -> Features:
    if missing := [name for name in encoders if name not in attributes]:
        raise InputError(f"The model was trained with columns that this data lacks: {', '.join(missing)}. Add them.")
    return Features.of(
        {
            name: pd.to_numeric(attributes[name], errors="coerce").to_numpy(float)
            if shares is None
            else encoded_category(_texts(attributes[name]), shares, COMMON_VALUES)
            for name, shares in encoders.items()
        }
    )
