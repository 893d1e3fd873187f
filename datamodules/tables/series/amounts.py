"""A sheet's readings as numbers in kWh, or in kW where they are power."""

import numpy as np

from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.notes import Notes
from datamodules.tables.options import ReadOptions
from datamodules.tables.values.numbers import NumberReader
from datamodules.tables.values.units import KWH_PER_UNIT, unit_in


class Amounts:
    def __init__(self, sheet: Sheet, channels: dict[str, list[int]], options: ReadOptions, notes: Notes) -> None:
        self._sheet, self._channels, self._notes = sheet, channels, notes
        self._options = options.model_copy(update={"unit": None}) if sheet.standard == "NEM12" else options
        self.numbers = NumberReader(options, notes, sheet.comma_separated)
        self._scales = {name: [KWH_PER_UNIT[self.unit(place)] for place in places] for name, places in channels.items()}

    def unit(self, place: int, in_rows: str | None = None) -> str:
        sheet, given = self._sheet, self._options.unit
        stated = in_rows or (None if sheet.standard else unit_in(sheet.header.names[place]) or sheet.unit_above())
        unit = self._options.choose("unit", stated) or "kwh"
        if given not in (None, unit):
            self._notes[f"the run's unit, {given}, set aside where a file states {unit}"] = 1
        return unit

    def as_written(self, cells: Cells) -> dict[str, np.ndarray]:
        """By channel, [rows, readings in a row]."""
        places = [place for places in self._channels.values() for place in places]
        columns = dict(zip(places, self.numbers.read((self._sheet.where(at), cells[at]) for at in places), strict=True))
        width, values = max(map(len, self._channels.values())), {}
        for name, places in self._channels.items():
            own = [columns[place] for place in places]
            own += [np.full(len(own[0]), np.nan) for _ in range(width - len(own))]
            values[name] = own[0][:, None] if width == 1 else np.stack(own, axis=1)
        return values

    def scaled(self, channel: str, values: np.ndarray, by_row: np.ndarray) -> np.ndarray:
        """`by_row` is the scale of the unit that each row states, or NaN."""
        scale = np.resize(self._scales[channel], values.shape[1])
        if by_row.ndim and (self._options.unit is None or self._options.is_saved("unit")):
            scale = np.where(np.isnan(by_row[:, None]), scale, by_row[:, None])
        return values if (scale == 1).all() else values * scale


def summary_rows(values: np.ndarray, worded: np.ndarray) -> np.ndarray:
    """Which `worded` rows of [rows, periods] hold the sums or the means of the others, in whatever language."""
    others = values[~worded]
    if len(others) < 2 or values.shape[1] < 2 or not worded.any():
        return np.zeros(len(values), bool)
    sums, own = np.nansum(others, axis=0), np.nan_to_num(values)
    means = sums / np.maximum((~np.isnan(others)).sum(axis=0), 1)
    is_sum, is_mean = (np.isclose(own, figures, 1e-3).all(axis=1) for figures in (sums, means))
    alike = np.isclose(np.nan_to_num(others), means, 1e-3).all(axis=1).any()  # then the mean may be a customer too
    return worded & (is_sum | (is_mean & ~alike)) & own.any(axis=1)
