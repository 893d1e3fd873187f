"""What a search's run keeps for the choice of the winner. Reading it needs no torch."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from meterhound.runs.output_files import whole_or_nothing

OUTPUTS_FILE, MEMBER_FILE = "validation.npz", "weights.safetensors"


class Member(NamedTuple):
    """A run as one of an ensemble's models."""

    folder: Path
    config: dict[str, Any]
    val_fold: int
    weight: float
    seconds: float

    @property
    def name(self) -> str:
        return self.folder.name.replace("-", "_")


class Validated(NamedTuple):
    """A run's validation rows. `customer` is a number, and no id."""

    customer: np.ndarray
    label: np.ndarray
    outputs: np.ndarray  # [rows, causes], with the theft score as a list would have it
    verdict: np.ndarray

    def save(self, folder: Path) -> None:
        with whole_or_nothing(folder / OUTPUTS_FILE) as draft, draft.open("wb") as file:
            np.savez(file, **self._asdict())

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / OUTPUTS_FILE) as arrays:
            return cls(**arrays)
