"""Customer-periods, before and after they become tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch

from datamodules.batch import LABEL_KEYS, Batch
from datamodules.tables.model import Tables


def rows_of(cells: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    """One row for each true cell of a [customers, periods] mask, with its value in each array of that shape."""
    customer, period = np.nonzero(cells)
    values = {name: np.broadcast_to(column, cells.shape)[customer, period] for name, column in columns.items()}
    return pd.DataFrame({"customer": customer, "period": period, **values})


@dataclass(frozen=True)
class Split:
    """One side of a split: the tables as that side may know them, and its labelled rows.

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
