"""Rows in any order into an array of meters and times."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from datamodules.errors import InputError
from datamodules.tables.notes import Notes, listed
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.axis import TimeAxis
from datamodules.tables.series.clock_changes import NIGHT_HOURS, split_night
from datamodules.tables.series.rows import IMPORTS, VERSION, Chunk, channels_of, keep

REPEATS = "rows repeated exactly, counted once"
CONFLICTS = "readings replaced by a later row with another value"
REVISED = "readings replaced by a newer version"
COMMON_CONFLICTS = 0.1
NAMED_OVERRIDES = 10

Chunks = Callable[[], Iterator[Chunk]]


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
    sheets: tuple[str, ...]  # their names
    unused: tuple[str, ...]  # columns

    @property
    def width(self) -> int:
        """A register is read at both ends of every period."""
        return self.axis.count + self.cumulative


class _Readings:
    """Passes over the rows, one channel of one chunk at a time."""

    def __init__(self, chunks: Chunks, schema: Schema) -> None:
        self._chunks, self._schema = chunks, schema
        self.second_pass: list[Chunk] = []  # through a repeated hour; known after a pass over the others

    def _first_pass(self) -> Iterator[Chunk]:
        axis = self._schema.axis
        unsure = np.zeros(2 * axis.count + 2, bool)
        for midnight in axis.long_nights:
            unsure[midnight : midnight + NIGHT_HOURS * 60 // axis.step] = True
        held = unsure | (np.arange(len(unsure)) > axis.count)
        night = []
        for sheet, rows in self._chunks():
            aside = held.take(rows["time"])
            night.append(rows.compress(aside))
            yield sheet, keep(rows, ~aside)
        if night and len(rows := np.concatenate(night)):
            first, again = split_night(rows[unsure[rows["time"]]], axis.step, axis.ends)
            marked = rows[rows["time"] > axis.count]
            marked["time"] -= axis.count + 1
            self.second_pass = [(-1, np.concatenate([again, marked]))]
            yield -1, first

    def each(self, chunks: list[Chunk] | None = None) -> Iterator[tuple[int, int, np.ndarray, np.ndarray, np.ndarray]]:
        """The sheet and the channel, and for the cells that are given their places, values and versions."""
        for sheet, rows in self._first_pass() if chunks is None else chunks:
            places = rows["meter"].astype(np.int64) * self._schema.width + rows["time"]
            for channel, name in enumerate(self._schema.channels):
                given = ~np.isnan(rows[name])
                versions = keep(rows[VERSION], given) if VERSION in channels_of(rows) else np.zeros(())
                yield sheet, channel, keep(places, given), keep(rows[name], given), versions


class _Replaced:
    """Counts the values that did not reach the grid, and their energy."""

    def __init__(self, schema: Schema, exports: np.ndarray) -> None:
        self._width, self._exports = schema.width, exports
        names = ("kwh",) if "kwh" in schema.channels else IMPORTS
        self._is_use = [name in names for name in schema.channels]
        self.counts = {cause: np.zeros(len(schema.channels), np.int64) for cause in (REPEATS, CONFLICTS, REVISED)}
        self.kwh = dict.fromkeys(self.counts, 0.0)

    def add(self, cause: str, channel: int, places: np.ndarray, values: np.ndarray, sign: int = 1) -> None:
        self.counts[cause][channel] += sign * len(values)
        if self._is_use[channel]:
            used = (values > 0) & ~self._exports[places // self._width]
            self.kwh[cause] += sign * float(values[used].sum(dtype=np.float64))


def fill_grid(chunks: Chunks, exports: np.ndarray, schema: Schema, notes: Notes) -> np.ndarray:
    """[meters, times, channels]. The newer version wins, or else the later row; an empty cell replaces nothing."""
    grid: np.ndarray = np.full((len(exports), schema.width, len(schema.channels)), np.nan, schema.dtype)
    cells, readings, replaced = grid.reshape(-1, grid.shape[2]), _Readings(chunks, schema), _Replaced(schema, exports)
    written, versioned, overrides = 0, False, []
    for _, channel, places, values, versions in readings.each():
        cells[:, channel][places] = values
        written, versioned = written + len(values), bool(versions.ndim)
    blocks = np.array_split(cells, 1 + len(cells) // 2**20)
    filled = [sum(np.count_nonzero(~np.isnan(block[:, at])) for block in blocks) for at in range(grid.shape[2])]
    if written > sum(filled):  # only then is a second look needed
        _count_replaced(cells, readings, _keep_newest(cells, readings) if versioned else None, replaced)
        if len(schema.sheets) > 1 and (replaced.counts[CONFLICTS].any() or replaced.counts[REVISED].any()):
            overrides = _overrides(cells, readings, schema.sheets)
    for _, channel, places, values, _ in readings.each(readings.second_pass):
        before = np.nan_to_num(cells[:, channel][places])
        replaced.add(REPEATS, channel, places, values)
        last = len(places) - 1 - np.unique(places[::-1], return_index=True)[1]
        replaced.add(REPEATS, channel, places[last], values[last], -1)
        cells[:, channel][places] = before + values
        if channel == 0:
            notes["readings of the hour that a clock change repeats, added to that hour"] += len(last)
    _refuse_common_conflicts(int(replaced.counts[CONFLICTS].max()), int(max(filled)), overrides, schema)
    for cause, counts in replaced.counts.items():
        notes.drop(cause, counts.max(), replaced.kwh[cause] if counts.any() else 0)
    for pair, count in overrides:
        notes[f"readings {pair}"] += count
    return grid


def _keep_newest(cells: np.ndarray, readings: _Readings) -> np.ndarray:
    newest = np.zeros(cells.shape, np.float32)
    for _, channel, places, _, versions in readings.each():
        np.maximum.at(newest[:, channel], places, versions)
    for _, channel, places, values, versions in readings.each():
        current = versions == newest[:, channel][places]
        cells[:, channel][places[current]] = values[current]
    return newest


def _count_replaced(cells: np.ndarray, readings: _Readings, newest: np.ndarray | None, replaced: _Replaced) -> None:
    for _, channel, places, values, versions in readings.each():
        same = cells[:, channel][places] == values
        older = np.zeros_like(same) if newest is None else versions < newest[:, channel][places]
        for cause, mask in {REPEATS: same, REVISED: ~same & older, CONFLICTS: ~same & ~older}.items():
            replaced.add(cause, channel, keep(places, mask), keep(values, mask))
    for first in range(0, len(cells), 2**20):  # one of each reading's equal values is the reading itself
        for channel, block in enumerate(cells[first : first + 2**20].T):
            places = np.flatnonzero(~np.isnan(block))
            replaced.add(REPEATS, channel, first + places, block[places], -1)


def _overrides(cells: np.ndarray, readings: _Readings, sheets: tuple[str, ...]) -> list[tuple[str, int]]:
    """The pairs of sheets in which one most often replaces the other's values."""
    owner = np.full(len(cells), -1, np.min_scalar_type(-len(sheets)))
    for sheet, channel, places, values, _ in readings.each():
        if channel == 0:
            owner[places[cells[:, 0][places] == values]] = sheet
    pairs: Counter[str] = Counter()
    for sheet, channel, places, values, _ in readings.each():
        winners = owner[places[cells[:, channel][places] != values]]
        for winner, count in zip(*np.unique(winners, return_counts=True), strict=True):
            if sheet != winner and min(sheet, winner) >= 0:
                pair = f"of {sheets[sheet]} replaced by those of {sheets[winner]}"
                pairs[pair] += int(count) if channel == 0 else 0
    return pairs.most_common(NAMED_OVERRIDES)


def _refuse_common_conflicts(count: int, filled: int, overrides: list[tuple[str, int]], schema: Schema) -> None:
    if schema.options.conflicts == "last" or count <= max(COMMON_CONFLICTS * filled, 5):
        return
    found = f"{schema.where}: its {filled:,} readings come with {count:,} more values that differ"
    found += f", mostly those {overrides[0][0]}" if overrides else ""
    among = f", perhaps one of {listed(schema.unused)}" if schema.unused else ""
    if count > 1.5 * filled:  # letting later rows win would lose most of the energy
        raise InputError(
            f"{found}, so a column that tells the rows apart is not known{among}. Name a time of day with "
            f"{option('columns.timestamp=NAME')} and its day with columns.date, or set columns.customer_id, "
            "columns.meter_id or columns.channel."
        )
    raise InputError(
        f"{found}, as if two channels were mixed. Name the column that tells them apart{among}, with "
        f"{option('columns.channel=NAME')}. If the later rows are corrections, set conflicts=last."
    )
