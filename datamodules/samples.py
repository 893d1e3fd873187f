"""Customer-periods, before and after they become tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from datamodules.batch import LABEL_KEYS, Batch
from datamodules.features.named import Features
from datamodules.tables.model import Series, Tables


def rows_of(mask: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    """One row for each true value of a [customers, periods] mask, with its value in each array of that shape."""
    customer, period = np.nonzero(mask)
    values = {name: np.broadcast_to(column, mask.shape)[customer, period] for name, column in columns.items()}
    return pd.DataFrame({"customer": customer, "period": period, **values})


class Inputs(dict[str, Tensor]):
    """A batch that knows the names of its features."""

    def __init__(self, **inputs: Features | np.ndarray | Tensor) -> None:
        self.names = {name: each.names for name, each in inputs.items() if isinstance(each, Features)}
        for name, each in inputs.items():
            self[name] = torch.as_tensor(each.values if isinstance(each, Features) else each)


def feature_list(inputs: Batch) -> dict[str, dict[str, list[Any]]]:
    """Each input's `shape` and, if its columns have them, their `names`."""
    names = inputs.names if isinstance(inputs, Inputs) else {}
    return {
        name: {"shape": list(values.shape[1:])} | ({"names": names[name]} if name in names else {})
        for name, values in inputs.items()
    }


def own_customers(tables: Tables, mask: np.ndarray) -> tuple[Tables, np.ndarray]:
    """The tables and the mask, cut down to the customers who are in the mask."""
    rows = np.flatnonzero(mask.any(axis=1))
    series = tables.series
    return replace(tables, series=Series(series.ids[rows], series.times, series.values[rows])), mask[rows]


def hiding(tables: Tables, hidden: np.ndarray) -> Tables:
    """The tables without the readings and records of these customers. The others keep their rows in the series."""
    if not hidden.any():
        return tables
    series = replace(tables.series, values=np.where(hidden[:, None, None], np.nan, tables.series.values))
    records = {name: table for name, table in tables.side.items() if name != "customers" and "customer_id" in table}
    others = {name: table[~table["customer_id"].isin(series.ids[hidden])] for name, table in records.items()}
    return replace(tables, series=series, side={**tables.side, **others})


@dataclass(frozen=True)
class Split:
    """Training, validation or test: the tables as it may know them, and its labelled rows.

    `rows` has `customer` (a row of the series), `period`, `label` and any columns to break results down by.
    """

    tables: Tables
    rows: pd.DataFrame


@dataclass(frozen=True)
class Samples:
    """Labelled rows, with any of the LABEL_KEYS as columns, and their inputs."""

    rows: pd.DataFrame
    inputs: Batch

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: np.ndarray) -> Self:
        chosen = torch.from_numpy(index)
        inputs = {name: values.index_select(0, chosen.to(values.device)) for name, values in self.inputs.items()}
        return type(self)(self.rows.iloc[index].reset_index(drop=True), inputs)

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        inputs = {name: torch.cat([piece.inputs[name] for piece in pieces]) for name in pieces[0].inputs}
        return cls(pd.concat([piece.rows for piece in pieces], ignore_index=True), inputs)

    def batch(self) -> Batch:
        given = {name: self.rows[name].to_numpy() for name in LABEL_KEYS if name in self.rows}
        labels = {
            name: torch.tensor(values, dtype=torch.long if name in ("label", "customer") else torch.float32)
            for name, values in ({"weight": np.ones(len(self))} | given).items()
        }
        return self.inputs | labels
