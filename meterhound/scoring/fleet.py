"""A whole fleet, scored a partition at a time and ranked as one. Memory does not grow with the fleet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pandas as pd
from tqdm import tqdm

from datamodules.cleaning.gaps import with_gaps
from datamodules.cleaning.units import refuse_change_of_unit
from datamodules.errors import InputError
from datamodules.features.history import Usage
from datamodules.profile import Profile
from datamodules.scratch import scratch_folder
from datamodules.tables import Partition, Source, partitions
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.drift import input_drift, score_drift
from meterhound.scoring.options import ListOptions
from meterhound.scoring.partition import score_partition
from meterhound.scoring.rank import ranked_rows

DATABASE: dict[str, Any] = {
    "memory_limit": "600MB",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


@dataclass(frozen=True)
class Ranking:
    """The list, in order. It can be read while its `ranked_fleet` block lasts."""

    rows: duckdb.DuckDBPyRelation
    scratch: Path
    span: str  # the periods scored
    listed: int
    drift: list[str]
    notes: list[str]  # who is left off, and what was dropped or changed
    simulated: bool


class Scored(NamedTuple):
    """What a partition gives beside its rows."""

    notes: Counter[str]
    simulated: bool
    profile: Profile
    periods: pd.DataFrame  # customers scored, and likely to steal


def _score_to_file(saved: SavedModel, options: ListOptions, job: tuple[Partition, Path]) -> Scored:
    partition, path = job
    recorded, spec = partition.load(), saved.data.task.table
    refuse_change_of_unit(Usage(recorded, spec))
    tables = with_gaps(recorded, spec)
    rows = pd.concat(score_partition(saved, recorded, tables, options))
    rows[rows.pop("wanted")].to_parquet(path, index=False)
    counts = pd.DataFrame({"scored": rows["score"].notna(), "likely": rows["probability"] > 0.5})
    profile = Profile.of(recorded, spec, saved.data.missing(recorded))
    return Scored(Counter(tables.notes), tables.simulated, profile, counts.groupby(rows["period"].to_numpy()).sum())


@lru_cache(maxsize=1)
def _opened(folder: Path, token: str) -> SavedModel:
    return SavedModel.load(folder)


def _score_remotely(folder: Path, options: ListOptions, job: tuple[Partition, Path]) -> Scored:
    """A worker opens the model once for each scoring, which the scratch folder's name tells apart."""
    return _score_to_file(_opened(folder, job[1].parent.name), options, job)


def _left_off(scores: duckdb.DuckDBPyRelation) -> dict[str, int]:
    causes = scores.filter("not_listed IS NOT NULL").project("split_part(not_listed, ', on ', 1) AS cause")
    return dict(causes.aggregate("cause, count(*)").order("2 DESC").fetchall())


@contextmanager
def ranked_fleet(
    saved: SavedModel,
    source: Source,
    options: ListOptions,
    read: Sequence[str] = (),
    scratch_in: Path | None = None,
    ray: tuple[str, Path] | None = None,
    progress: bool = False,
) -> Iterator[Ranking]:
    """`ray` is a cluster's address and the run folder, which its nodes share along with `scratch_in`."""
    reading = saved.data.settings.read.for_scoring(read)
    with scratch_folder(scratch_in) as scratch:
        parts = partitions(source, saved.data.task.table, reading, scratch, progress=progress)
        jobs = [(part, scratch / f"scores-{number}.parquet") for number, part in enumerate(parts)]
        if ray:
            from sweeps.cluster import map_on_ray

            scoring = map_on_ray(ray[0], partial(_score_remotely, ray[1].resolve(), options), jobs)
        else:
            scoring = map(partial(_score_to_file, saved, options), jobs)
        done = list(tqdm(scoring, "Scoring", len(jobs), disable=not progress, unit="part"))
        simulated = any(part.simulated for part in done)
        periods = pd.concat([part.periods for part in done]).groupby(level=0).sum()
        drift = input_drift(saved.training_data, Profile.combined([part.profile for part in done]))
        drift += score_drift(periods, options.prevalence or saved.prevalence, saved.simulated and not simulated)

        with duckdb.connect(config={**DATABASE, "temp_directory": str(scratch / "sorting")}) as database:
            # A path is a pattern to DuckDB, so the brackets and stars of a user's folder name are escaped.
            files = ["".join(f"[{sign}]" if sign in "[*?" else sign for sign in str(path)) for _, path in jobs]
            scores = database.read_parquet(files)
            span, left_off = " to ".join(periods.index[[0, -1]].unique()), _left_off(scores)
            if not periods["scored"].any():
                raise InputError(
                    f"No customer could be scored in {span}: {next(iter(left_off))}. Choose another --period."
                )
            notes = Counter({f"not listed: {cause}": count for cause, count in left_off.items()})
            notes = sum((part.notes for part in done), notes)
            sizes = scores.aggregate("count(priority)", "period").fetchall()
            yield Ranking(
                rows=ranked_rows(scores, saved.tiers, options.top),
                scratch=scratch,
                span=span,
                listed=sum(min(size, options.top or size) for (size,) in sizes),
                drift=drift,
                notes=[f"{count:,}: {note}" for note, count in notes.items()],
                simulated=simulated,
            )
