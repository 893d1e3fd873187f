"""Features carry their names, so that a saved model can tell whether it is given the columns that it learned from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

Columns = dict[str, np.ndarray]  # each [rows], or [rows, n] for NAME_0 to NAME_n-1


def prefixed(prefix: str, columns: Mapping[str, np.ndarray]) -> Columns:
    return {f"{prefix}_{name}": values for name, values in columns.items()}


class Features(NamedTuple):
    values: np.ndarray  # [rows, features]
    names: list[str]

    @classmethod
    def of(cls, columns: Mapping[str, np.ndarray], dtype: type = np.float32) -> Self:
        names = [
            name if values.ndim == 1 else f"{name}_{at}"
            for name, values in columns.items()
            for at in range(1 if values.ndim == 1 else values.shape[1])
        ]
        blocks = [values[:, None] if values.ndim == 1 else values for values in columns.values()]
        return cls(np.concatenate(blocks, axis=1, dtype=dtype), names)

    @classmethod
    def of_blocks(cls, blocks: Sequence[Self], keys: np.ndarray | None = None) -> Self:
        """Blocks of rows, end to end. With `keys`, there is a block for each in turn, and the rows follow `keys`."""
        values = np.concatenate([block.values for block in blocks])
        return cls(values if keys is None else values[np.argsort(np.argsort(keys, kind="stable"))], blocks[0].names)
