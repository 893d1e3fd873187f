"""What a model sees of the data: batch types and label names."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import TypeVar

import numpy as np
from torch import Tensor

from datamodules.tables.model import CAUSES

Value = TypeVar("Value")
# Row-aligned tensors: the inputs that InputSpec names and, outside scoring, the LABEL_KEYS.
Batch = dict[str, Tensor]
# `series_weight` is for a stage that sees a customer's series but not their area's line loss.
# `trusted` marks honest rows that are known to be so, where the rest are merely not known to steal.
# `injected` marks rows of a copy of the data that events were injected into.
# `history_label` and `history_weight` are the label and weight of each period in a training row's `history`.
LABEL_KEYS = ("label", "customer", "weight", "series_weight", "trusted", "injected", "history_label", "history_weight")

# A label is an index into ("normal", *InputSpec.causes). Theft is always the last cause.
VERDICTS = ("normal", *CAUSES, "undecided", "conflict")

SCORING_BATCH = 2048


@dataclass(frozen=True)
class InputSpec:
    """What a model is built from."""

    shapes: dict[str, tuple[int, ...]]  # of one sample of each input
    causes: tuple[str, ...]  # one output for each

    @property
    def size(self) -> int:
        """The values in one sample, over all its inputs."""
        return sum(map(prod, self.shapes.values()))


def feature_matrix(arrays: dict[str, np.ndarray]) -> np.ndarray:
    """Every input side by side, [rows, features]."""
    inputs = [values.reshape(len(values), -1) for name, values in sorted(arrays.items()) if name not in LABEL_KEYS]
    return inputs[0] if len(inputs) == 1 else np.hstack(inputs)


def in_feature_set(inputs: dict[str, Value], number: int) -> dict[str, Value]:
    """Named so that several sets' inputs can share a batch. The first set's keep their names."""
    return {f"{number}:{name}" if number else name: value for name, value in inputs.items()}


def of_feature_set(inputs: dict[str, Value], number: int) -> dict[str, Value]:
    """The inverse."""
    named = [(*name.rpartition(":"), value) for name, value in inputs.items()]
    return {name: value for prefix, _, name, value in named if int(prefix or 0) == number}


class Batches:
    """Slices of tensors that are already in memory: no per-row indexing and no collation, unlike a DataLoader."""

    def __init__(self, whole: Batch, size: int | None) -> None:
        self.whole = whole
        rows = len(next(iter(whole.values())))
        self.starts = range(0, rows, size or max(rows, 1))

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Batch]:
        for start in self.starts:
            yield {name: values[start : start + self.starts.step] for name, values in self.whole.items()}
