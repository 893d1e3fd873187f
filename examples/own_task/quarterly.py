"""A whole task from outside the package: which customers steal in each quarter, learned from caught thieves."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from quarterly_task import TASK

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.cases import case_labels
from datamodules.features.named import Features
from datamodules.samples import Inputs, Split, rows_of
from datamodules.settings import DataSettings
from datamodules.simulation.district import simulate_district
from datamodules.tables import Tables


def simulate(**sizes: Any) -> Tables:
    tables = simulate_district(**sizes)
    return replace(tables, series=replace(tables.series, values=tables.series.values[:, :, :1]))


def quarterly_use(tables: Tables) -> np.ndarray:
    """[customers, quarters], in kWh a day."""
    days = pd.DataFrame(tables.series.values[:, :, 0].T, pd.DatetimeIndex(tables.series.times))
    return days.resample("QS").mean().to_numpy().T


class QuarterlyData(MeterDataModule[DataSettings]):
    task = TASK
    settings_type = DataSettings

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return pd.period_range(tables.series.times[0], tables.series.times[-1], freq="Q")

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        return {"no readings in the quarter": np.isnan(quarterly_use(tables))}

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        use, at = np.log(quarterly_use(tables) + 0.1), (rows["customer"], rows["period"])
        columns = {"use": use, "change": np.diff(use, prepend=np.nan), "below_peak": use - np.fmax.accumulate(use, 1)}
        return Inputs(features=Features.of({name: values[at] for name, values in columns.items()}))

    def make_split(self, name: str) -> Split:
        tables, mask = self.known_to(name)
        cases = case_labels(tables, self.periods(tables), horizon_days=90)
        return Split(tables, rows_of(mask & self.scorable(tables) & ~cases.catch, label=cases.stealing.astype(int)))
