"""A model and a data set from outside the package.

PYTHONPATH=examples/own_detector meterhound train --config-dir examples/own_detector/conf model=logistic
"""

from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from datamodules.batch import Batch, InputSpec
from datamodules.simulation.households import simulate_households
from datamodules.tables import Tables
from datamodules.weekly.module import WeeklyData
from lightning_modules.layers.standardise import Standardise
from lightning_modules.network import NetworkDetector


class LogisticNetwork(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(Standardise(features), nn.Linear(features, 2))

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(batch["features"])


class Logistic(NetworkDetector):
    tasks = ("weekly", "monthly")
    needs = ("features",)

    def __init__(self, spec: InputSpec, **training: Any) -> None:
        super().__init__(LogisticNetwork(*spec.shapes["features"]), **training)


class CoarseMeters(WeeklyData):
    """Households whose meters count in steps of 10 Wh."""

    def simulate(self) -> Tables:
        tables = simulate_households(customers=120, days=84)
        return replace(tables, series=replace(tables.series, values=tables.series.values.round(2)))
