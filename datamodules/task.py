"""What is known of a task before torch is imported."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from datamodules.tables.model import Tables
from datamodules.tables.spec import TableSpec


@dataclass(frozen=True)
class Task:
    name: str
    table: TableSpec
    data_module: str  # as module:name, like `simulator`, so that naming it imports nothing
    simulator: str
    overrides: tuple[str, ...]  # what `check` suggests to train with
    models: tuple[str, ...]  # what `check` lists
    advice: Callable[[int], list[str]] = lambda days: []  # more overrides, for data that spans this many days

    def simulate(self, **sizes: Any) -> Tables:
        return resolve_name(self.simulator)(**sizes)
