"""Altered copies of a part: with events injected, or with the meters' early months hidden."""

from dataclasses import replace

import numpy as np
import pandas as pd

from datamodules.samples import Split
from datamodules.simulation.injection import KIND_LABELS, EventMix, inject_events
from datamodules.tables.options import Tariff
from datamodules.tou.labels import aftermath


def where(part: Split, kept: pd.Series | np.ndarray) -> Split:
    return Split(part.tables, part.rows[kept].reset_index(drop=True))


def _holding(part: Split, values: np.ndarray, rows: pd.DataFrame) -> Split:
    return Split(replace(part.tables, series=replace(part.tables.series, values=values)), rows)


def with_events(part: Split, eligible: np.ndarray, mix: EventMix, tariff: Tariff, rng: np.random.Generator) -> Split:
    """Events start in some of the `eligible` rows, and the rows of their aftermath go."""
    series, rows = part.tables.series, part.rows
    cells = rows["customer"].to_numpy(), rows["period"].to_numpy()
    starts = np.zeros(series.values.shape[:2], bool)
    starts[cells] = eligible
    values, kinds = inject_events(series, starts, mix, rng, tariff)
    rows = rows.assign(label=rows["label"] + KIND_LABELS[kinds[cells]], injected=True)
    return where(_holding(part, values, rows), ~aftermath(kinds)[cells])


def with_short_histories(part: Split, rng: np.random.Generator) -> Split:
    """As if each meter had been installed in a month drawn at random."""
    values, rows = part.tables.series.values, part.rows
    installed = rng.integers(values.shape[1] - 1, size=len(values))
    hidden = np.arange(values.shape[1]) < installed[:, None]
    shortened = _holding(part, np.where(hidden[:, :, None], np.nan, values), rows)
    return where(shortened, rows["period"] > installed[rows["customer"]])
