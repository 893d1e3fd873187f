"""A customer's other columns, as numbers."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.features.categories import category_shares, encoded_category
from datamodules.features.named import Features

NEVER_FEATURES = ("label", "file_row", "site_id")
# Who a customer is must not count against them, nor the numbers that they are filed under.
PERSONAL = re.compile(
    r"(^|_)(sur|first_?|last_?|family_?|given_?|full_?|(customer|client|holder|owner|user)_?)name|^name$"
    r"|address|phone|e_?mail|passport|iban|姓名|户名|用户名称|地址|电话|身份证"
    r"|(^|_)(meter|counter|account|contract|invoice|bill|client|customer)_?(id|no|nr|num|number|ref)\.?$|serial|表号|表编号"
)
COMMON_VALUES = 16  # the most values of one text column that get a feature each
MIN_CUSTOMERS = 5  # a rarer text teaches nothing, and is not saved with the model


def _texts(column: pd.Series) -> pd.Series:
    """A code reads the same whether or not the rest of its file's column is numbers."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    return column.astype("str").str.strip().str.casefold().where(numbers.isna(), numbers.astype("str"))


def category_texts(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among the column's texts, or -1, and those texts."""
    codes, values = pd.factorize(column)
    places, texts = pd.factorize(_texts(pd.Series(np.asarray(values))))
    return np.append(places, -1)[codes], texts


def is_personal(name: str) -> bool:
    return bool(PERSONAL.search(name))


def refuse_missing(names: Iterable[str], table: pd.DataFrame) -> None:
    if missing := [name for name in names if name not in table]:
        raise InputError(f"The model was trained with columns that this data lacks: {', '.join(missing)}. Add them.")


def fit_attributes(attributes: pd.DataFrame) -> dict[str, Any]:
    """For each usable column: None if it is numbers, and otherwise each text's share, commonest first."""
    encoders: dict[str, Any] = {}
    for name, column in attributes.drop(columns=list(NEVER_FEATURES), errors="ignore").items():
        if column.nunique(dropna=False) < 2 or is_personal(name):
            continue
        if pd.api.types.is_numeric_dtype(column):
            encoders[name] = None
        elif shares := category_shares(_texts(column), MIN_CUSTOMERS):
            encoders[name] = shares
    return encoders


def attribute_features(attributes: pd.DataFrame, encoders: dict[str, Any]) -> Features:
    refuse_missing(encoders, attributes)
    return Features.of(
        {
            name: pd.to_numeric(attributes[name], errors="coerce").to_numpy(float)
            if shares is None
            else encoded_category(_texts(attributes[name]), shares, COMMON_VALUES)
            for name, shares in encoders.items()
        }
    )
