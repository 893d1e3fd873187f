"""Rows in any order into an array of meters and times."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from datamodules.errors import InputError
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.axis import TimeAxis
from datamodules.tables.series.clock_changes import NIGHT_HOURS, split_night
from datamodules.tables.series.rows import keep

REPEATS = "rows repeated exactly, counted once"
CONFLICTS = "readings replaced by a later row with another value"
COMMON_CONFLICTS = 0.1

Chunks = Callable[[], Iterator[np.ndarray]]


@dataclass(frozen=True)
class Schema:
    """What is true of all the readings of a source."""

    where: str
    axis: TimeAxis
    channels: tuple[str, ...]
    dtype: type
    cumulative: bool
    power: bool
    options: ReadOptions

    @property
    def width(self) -> int:
        """A dial is read at both ends of every period."""
        return self.axis.count + self.cumulative


def _first_passes(chunks: Chunks, axis: TimeAxis, second: list[np.ndarray]) -> Iterator[np.ndarray]:
    """All rows but those of a repeated hour's second pass, which are put into `second`."""
    unsure = np.zeros(2 * axis.count + 2, bool)
    for midnight in axis.long_nights:
        unsure[midnight : midnight + NIGHT_HOURS * 60 // axis.step] = True
    held = unsure | (np.arange(len(unsure)) > axis.count)
    night = []
    for rows in chunks():
        aside = held.take(rows["time"])
        night.append(rows.compress(aside))
        yield keep(rows, ~aside)
    if night and len(rows := np.concatenate(night)):
        first, again = split_night(rows[unsure[rows["time"]]], axis.step)
        marked = rows[rows["time"] > axis.count]
        marked["time"] -= axis.count + 1
        second[:] = [again, marked]
        yield first


def fill_grid(chunks: Chunks, meters: int, schema: Schema, notes: Counter[str]) -> np.ndarray:
    """[meters, times, channels]. The later row wins, and an empty cell replaces nothing."""
    grid: np.ndarray = np.full((meters, schema.width, len(schema.channels)), np.nan, schema.dtype)
    cells, written = grid.reshape(-1, len(schema.channels)), np.zeros(len(schema.channels), np.int64)
    second: list[np.ndarray] = []

    def readings(parts: Iterator[np.ndarray]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for rows in parts:
            places = rows["meter"].astype(np.int64) * schema.width + rows["time"]
            for channel, name in enumerate(schema.channels):
                given = ~np.isnan(rows[name])
                yield channel, keep(places, given), keep(rows[name], given)

    for channel, places, values in readings(_first_passes(chunks, schema.axis, second)):
        cells[:, channel][places] = values
        written[channel] += len(values)
    blocks = np.array_split(cells, 1 + len(cells) // 2**20)
    filled = np.array(
        [sum(np.count_nonzero(~np.isnan(block[:, at])) for block in blocks) for at in range(len(written))]
    )
    if (written > filled).any():  # only then is a second look needed
        replaced = np.zeros_like(written)
        for channel, places, values in readings(_first_passes(chunks, schema.axis, second)):
            replaced[channel] += np.count_nonzero(cells[:, channel][places] != values)
        _count_repeats(int((written - filled).max()), int(replaced.max()), int(filled.max()), schema, notes)
    for channel, places, values in readings(iter(second)):
        cells[:, channel][places] = np.nan_to_num(cells[:, channel][places]) + values
        if channel == 0:
            notes["readings of the hour that a clock change repeats, added to that hour"] += len(np.unique(places))
    return grid


def _count_repeats(extra: int, replaced: int, filled: int, schema: Schema, notes: Counter[str]) -> None:
    if schema.options.conflicts == "rare" and replaced > max(COMMON_CONFLICTS * filled, 5):
        raise InputError(
            f"{schema.where}: {filled:,} readings come with {replaced:,} more values that differ, as if two channels "
            f"were mixed. Name the column that tells them apart with {option('columns.channel=NAME')}, or let later "
            "rows win with conflicts=last."
        )
    notes[REPEATS] += extra - replaced
    notes[CONFLICTS] += replaced
