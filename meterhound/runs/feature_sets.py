"""A saved model's features: the code that computes them, its encoders, and their names."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.errors import InputError
from datamodules.samples import feature_list
from datamodules.tables.model import Tables
from lightning_modules.registry import find_class
from meterhound.tasks import task_named, tasks


@dataclass(frozen=True)
class FeatureSet:
    data: MeterDataModule
    listed: dict[str, Any]  # each input's shape and names

    @classmethod
    def of(cls, data: MeterDataModule) -> Self:
        return cls(data, feature_list(data.samples("val").inputs))

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        """The same features as in training, and in the same order."""
        inputs = self.data.inputs(tables, rows)
        given = feature_list(inputs)
        for name in sorted(given | self.listed):
            if name not in self.listed or not self.listed[name].items() <= given.get(name, {}).items():
                raise InputError(
                    f"The model's input {name!r} is not what data.features={self.data.settings.features} gives now: "
                    "its features or their order differ. Score with the code that trained it, or train again."
                )
        return inputs

    def describe(self) -> dict[str, Any]:
        kind = type(self.data)
        path = f"{kind.__module__}:{kind.__qualname__}"
        registered = kind.task.name in tasks() and task_named(kind.task.name).data_module == path
        return {
            "task": kind.task.name,
            "data_module": None if registered else path,
            "settings": self.data.settings.for_scoring(),
            "inputs": self.listed,
            "encoders": self.data.encoders,
        }

    @classmethod
    def rebuild(cls, saved: dict[str, Any]) -> Self:
        target = saved["data_module"] or task_named(saved["task"]).data_module
        kind = find_class({"_target_": target}, MeterDataModule)[0]
        return cls(kind.for_scoring(saved["settings"], saved["encoders"]), saved["inputs"])
