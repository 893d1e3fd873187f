"""Where a result comes from, so that it can be traced and made again."""

from dataclasses import dataclass, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xxhash

from datamodules.cases import outcomes
from datamodules.tables.model import Tables
from datamodules.tables.side.attributes import AS_WRITTEN
from meterhound.runs.description import read_description, read_training

UNKNOWN = "unknown"


def content_hash(tables: Tables) -> int:
    """Of what was read, whatever the files' format and order. The hashes of a fleet's parts add up to the fleet's."""
    series = tables.series
    start = xxhash.xxh3_64_intdigest(str(series.times[0]).encode())
    total = sum(
        xxhash.xxh3_64_intdigest(name.encode() + values.tobytes(), start)
        for name, values in zip(series.ids.tolist(), series.values, strict=True)
    )
    for table in tables.side.values():
        read = [name for name in table if name != "file_row" and not name.startswith(AS_WRITTEN)]
        total += int(pd.util.hash_pandas_object(table[read], index=False).to_numpy().sum())
    return total


def hash_text(total: int) -> str:
    return f"x{total % 2**64:016x}"  # the letter keeps a spreadsheet from taking it for a number


def last_day_read(tables: Tables) -> np.datetime64:
    return (tables.series.times[-1] + 1 - np.timedelta64(1, "m")).astype("datetime64[D]")


@dataclass(frozen=True)
class TrainedOn:
    """What a model has seen."""

    first_day: str
    last_day: str
    last_outcome: str  # visits can be later than the readings

    @classmethod
    def of(cls, known: Tables) -> Self:
        first, last = known.series.times[0].astype("datetime64[D]"), last_day_read(known)
        visits = outcomes(known.records("inspections"), known.records("cases"))["date"].to_numpy("datetime64[D]")
        return cls(str(first), str(last), str(visits.max(initial=last)))

    @classmethod
    def saved_in(cls, description: dict[str, Any]) -> Self | None:
        return (
            cls(*(description["trained_on"][each.name] for each in fields(cls)))
            if description.get("trained_on")
            else None
        )

    @property
    def period(self) -> str:
        return f"{self.first_day} to {self.last_day}"


@dataclass(frozen=True)
class Provenance:
    run: str  # its name, and the start of its weights' checksum
    trained_on: str
    data_hash: str
    version: str = version("meterhound")

    @classmethod
    def of(cls, name: str, checksum: str, trained_on: TrainedOn | None, data_hash: str) -> Self:
        return cls(f"{name} {checksum[:12]}".strip(), trained_on.period if trained_on else UNKNOWN, data_hash)

    @classmethod
    def of_training(cls, folder: Path) -> Self:
        """Of a run's own results, on the data that it was trained on."""
        saved = read_description(folder)
        trained_on, name = TrainedOn.saved_in(saved), saved.get("name") or saved["config"]["name"]
        return cls.of(
            name, saved.get("weights_sha256", ""), trained_on, read_training(folder)["facts"].get("data_hash", UNKNOWN)
        )

    def __str__(self) -> str:
        trained = "an unknown period" if self.trained_on == UNKNOWN else self.trained_on
        return f"Run {self.run}, trained on {trained}. Data {self.data_hash}. meterhound {self.version}."
