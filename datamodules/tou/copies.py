"""Altered copies of a split: with events injected, or with the meters' early months hidden."""

from dataclasses import replace

import numpy as np
import pandas as pd

from datamodules.samples import Split
from datamodules.simulation.injection import KIND_LABELS, KINDS, EventMix, inject_events
from datamodules.tables.options import Tariff
from datamodules.tou.labels import aftermath


def where(split: Split, kept: pd.Series | np.ndarray) -> Split:
    return Split(split.tables, split.rows[kept].reset_index(drop=True))


def _holding(split: Split, values: np.ndarray, rows: pd.DataFrame) -> Split:
    return Split(replace(split.tables, series=replace(split.tables.series, values=values)), rows)


def with_events(split: Split, eligible: np.ndarray, mix: EventMix, tariff: Tariff, rng: np.random.Generator) -> Split:
    """Events start in some of the `eligible` rows, and the rows of their aftermath go."""
    series, rows = split.tables.series, split.rows
    index = rows["customer"].to_numpy(), rows["period"].to_numpy()
    starts = np.zeros(series.values.shape[:2], bool)
    starts[index] = eligible
    values, kinds = inject_events(series, starts, mix, rng, tariff)
    kind = pd.Categorical.from_codes(kinds[index] - 1, KINDS)
    rows = rows.assign(label=rows["label"] + KIND_LABELS[kinds[index]], injected=True, kind=kind)
    return where(_holding(split, values, rows), ~aftermath(kinds)[index])


def with_short_histories(split: Split, rng: np.random.Generator) -> Split:
    """As if each meter had been installed in a month drawn at random."""
    values, rows = split.tables.series.values, split.rows
    installed = rng.integers(values.shape[1] - 1, size=len(values))
    hidden = np.arange(values.shape[1]) < installed[:, None]
    shortened = _holding(split, np.where(hidden[:, :, None], np.nan, values), rows)
    return where(shortened, rows["period"] > installed[rows["customer"]])
