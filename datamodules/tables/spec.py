"""What a task asks of the reader."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from datamodules.tables.model import DAILY_CHANNELS, REGISTERS, SLOTS_PER_DAY

Unit = Literal["m", "D", "M"]  # half hours, days, months


@dataclass(frozen=True)
class TableSpec:
    name: str  # of the file or sheet that holds it
    units: tuple[Unit, ...]  # finest first; the series has the first that the readings can fill
    channels: tuple[str, ...] = ("kwh",)
    tariff: Literal["tariff", "daily_tariff"] | None = None  # the option whose hours split intervals into channels
    dtype: type = np.float32
    row_per_customer: bool = False  # written with a column per period, and read with each customer's `file_row`
    keeps_bills: bool = False  # each row is a bill, and they are kept beside their monthly series
    period: Literal["W", "M"] | None = None  # what one sample or list covers; None: the whole series

    # What training needs, which `check` reports on.
    min_days: int = 1
    min_readings: int = 1  # in one period
    min_periods: int = 1  # in a row
    needs_label: bool = False


READINGS_TABLE = TableSpec("readings", ("m",), period="W", min_days=7, min_readings=7 * SLOTS_PER_DAY // 2)
DAILY_TABLE = TableSpec("daily", ("D",), DAILY_CHANNELS, "daily_tariff", period="M", min_days=28, min_readings=10)
REGISTERS_TABLE = TableSpec(
    "registers", ("M",), REGISTERS, "tariff", np.float64, period="M", min_days=89, min_periods=2
)
BILLS_TABLE = TableSpec("bills", ("M",), keeps_bills=True, needs_label=True)
LABELLED_TABLE = TableSpec("labelled", ("D", "M"), row_per_customer=True, needs_label=True)
