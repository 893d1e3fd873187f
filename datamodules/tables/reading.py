"""From files to the canonical tables."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.model import DAILY_CHANNELS, REGISTERS, SIDE_TABLES, Series, Tables, Task
from datamodules.tables.options import ReadOptions

Source = str | Path | pd.DataFrame | Mapping[str, pd.DataFrame]
MAIN = {
    "weekly": ("readings", "timestamp", "m", 30, ("kwh",)),
    "monthly": ("daily", "date", "D", 1, DAILY_CHANNELS),
    "tou": ("registers", "month", "M", 1, REGISTERS),
    "labelled": ("labelled", "", "D", 1, ("kwh",)),
}


def read_tables(source: Source, task: Task, options: ReadOptions = ReadOptions()) -> Tables:  # noqa: B008
    name, clock, unit, step, channels = MAIN[task]
    if isinstance(source, pd.DataFrame):
        frames = {name: source}
    elif isinstance(source, Mapping):
        frames = dict(source)
    else:
        path = Path(source)
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        parts: dict[str, list[pd.DataFrame]] = {}
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            stem = file.name.split(".")[0]
            text = dict.fromkeys(("customer_id", "CONS_NO", "area_id", "site_id"), "str")
            frame = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file, dtype=text)
            parts.setdefault(stem if stem in SIDE_TABLES else name, []).append(frame)
        frames = {key: pd.concat(value, ignore_index=True) for key, value in parts.items()}
    main = frames.pop(name).rename(columns={"CONS_NO": "customer_id", "FLAG": "label"})
    side = {
        key: frame.assign(**{c: None for c in SIDE_TABLES[key] if c not in frame}).astype(dict(SIDE_TABLES[key]))
        for key, frame in frames.items()
    }
    rows, ids = pd.factorize(main["customer_id"].astype("str"), sort=True)
    if task == "labelled":
        days = {c: np.datetime64(pd.Timestamp(c), "D") for c in main if c[0].isdigit()}
        times = np.arange(min(days.values()), max(days.values()) + 1)
        values = np.full((len(ids), len(times), 1), np.nan, np.float32)
        for column, day in days.items():
            values[rows, (day - times[0]).astype(int), 0] = main[column]
        side["customers"] = main.drop(columns=list(days)).assign(file_row=np.arange(len(main), dtype=float))
        return Tables(Series(pd.Index(ids), times, values), side)
    stamps = pd.to_datetime(main[clock]).to_numpy().astype(f"datetime64[{unit}]")
    first, last = stamps.min(), stamps.max() + 1
    if task == "weekly":
        first, last = first.astype("datetime64[D]").astype(stamps.dtype), stamps.max().astype("datetime64[D]") + 1
    times = np.arange(first, last.astype(stamps.dtype), step)
    values = np.full((len(ids), len(times), len(channels)), np.nan, np.float64 if task == "tou" else np.float32)
    values[rows, (stamps - first).astype(int) // step] = main.reindex(columns=list(channels)).to_numpy()
    if "site_id" in main:
        side["customers"] = main[["customer_id", "site_id"]].drop_duplicates("customer_id").reset_index(drop=True)
    return Tables(Series(pd.Index(ids), times, values), side)


def fingerprint(path: str | Path) -> str:
    digest, path = hashlib.sha256(), Path(path)
    for file in sorted(path.rglob("*.*")) if path.is_dir() else [path]:
        digest.update(file.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Partition:
    source: Source
    task: Task
    options: ReadOptions

    def load(self) -> Tables:
        return read_tables(self.source, self.task, self.options)


def partitions(
    source: Source, task: Task, options: ReadOptions, scratch: Path, progress: bool = False
) -> list[Partition]:
    return [Partition(source, task, options)]


def write_tables(tables: Tables, task: Task, folder: Path) -> None:
    name, clock, _, _, channels = MAIN[task]
    series = tables.series
    rows, times = np.nonzero(~np.isnan(series.values).all(axis=2))
    main = pd.DataFrame({"customer_id": series.ids[rows], clock: series.times[times].astype("datetime64[s]")})
    main[list(channels)] = series.values[rows, times]
    folder.mkdir(parents=True, exist_ok=True)
    for key, frame in {name: main, **tables.side}.items():
        frame.to_parquet(folder / f"{key}.parquet", index=False)
