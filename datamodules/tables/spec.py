"""What a task asks of the reader: which table, on which calendar, with which channels."""

from dataclasses import dataclass
from typing import Literal

from datamodules.tables.model import DAILY_CHANNELS, REGISTERS


@dataclass(frozen=True)
class TableSpec:
    name: str  # of the file or sheet that holds it
    unit: Literal["m", "D", "M"] | None  # half hours, days or months; None: days, or months where the files have those
    channels: tuple[str, ...]
    shortest: tuple[int, str]  # the fewest days that can be trained on, and that in words


READINGS_TABLE = TableSpec("readings", "m", ("kwh",), (7, "a week"))
DAILY_TABLE = TableSpec("daily", "D", DAILY_CHANNELS, (28, "a month"))
REGISTERS_TABLE = TableSpec("registers", "M", REGISTERS, (89, "three months"))
LABELLED_TABLE = TableSpec("labelled", None, ("kwh",), (1, "a day"))
