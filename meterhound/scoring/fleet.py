"""A whole fleet, scored a partition at a time and ranked as one. Memory does not grow with the fleet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from tqdm import tqdm

from datamodules.errors import InputError
from datamodules.scratch import scratch_folder
from datamodules.tables import Partition, ReadOptions, Source, partitions
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.partition import Request, score_partition

FIRST_COLUMNS = ("customer_id", "period", "score")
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
    left_off: dict[str, int]  # by cause
    notes: dict[str, int]  # from reading
    simulated: bool


def _score_to_file(saved: SavedModel, request: Request, job: tuple[Partition, Path]) -> tuple[dict[str, int], bool]:
    partition, path = job
    tables = partition.load()
    pd.concat(score_partition(saved, tables, request)).to_parquet(path, index=False)
    return dict(tables.notes), tables.simulated


@lru_cache(maxsize=1)
def _opened(folder: Path, token: str) -> SavedModel:
    return SavedModel.load(folder)


def _score_remotely(folder: Path, request: Request, job: tuple[Partition, Path]) -> tuple[dict[str, int], bool]:
    """A worker opens the model once for each scoring, which the scratch folder's name tells apart."""
    return _score_to_file(_opened(folder, job[1].parent.name), request, job)


def _ranked(scores: duckdb.DuckDBPyRelation, tiers: list[int], top: int | None) -> duckdb.DuckDBPyRelation:
    """Equal priorities go by a hash of the id: the same every time, and blind to the order of the file."""
    place = "row_number() OVER (PARTITION BY period ORDER BY priority DESC NULLS LAST, score DESC, md5(customer_id))"
    ranked = scores.project(f"*, CASE WHEN priority IS NOT NULL THEN {place} END AS rank")
    tier = " + ".join(["sign(rank)::INTEGER", *(f"(rank > {end:d})::INTEGER" for end in tiers)])
    rest = f"* EXCLUDE ({', '.join(FIRST_COLUMNS)}, rank, priority) REPLACE (start_date::DATE AS start_date)"
    if top is not None:
        ranked = ranked.filter(f"rank IS NULL OR rank <= {top:d}")
    return ranked.project(f"{', '.join(FIRST_COLUMNS)}, rank, {tier} AS tier, {rest}").order(
        "period, rank NULLS LAST, customer_id"
    )


@contextmanager
def ranked_fleet(
    saved: SavedModel,
    source: Source,
    request: Request,
    options: ReadOptions,
    scratch_in: Path | None = None,
    ray: tuple[str, Path] | None = None,
    progress: bool = False,
) -> Iterator[Ranking]:
    """`ray` is a cluster's address and the run folder, which its nodes share along with `scratch_in`."""
    with scratch_folder(scratch_in) as scratch:
        parts = partitions(source, saved.data.task.table, options, scratch, progress=progress)
        jobs = [(part, scratch / f"scores-{number}.parquet") for number, part in enumerate(parts)]
        if ray:
            from sweeps.cluster import map_on_ray

            done = map_on_ray(ray[0], partial(_score_remotely, ray[1].resolve(), request), jobs)
        else:
            done = map(partial(_score_to_file, saved, request), jobs)
        notes, simulated = zip(*tqdm(done, "Scoring", len(jobs), disable=not progress, unit="part"), strict=True)

        with duckdb.connect(config={**DATABASE, "temp_directory": str(scratch / "sorting")}) as database:
            # A path is a pattern to DuckDB, so the brackets and stars of a user's folder name are escaped.
            files = ["".join(f"[{sign}]" if sign in "[*?" else sign for sign in str(path)) for _, path in jobs]
            scores = database.read_parquet(files)
            first, last, scored = scores.aggregate("min(period), max(period), count(score)").fetchall()[0]
            span = first if first == last else f"{first} to {last}"
            causes = scores.filter("not_listed IS NOT NULL").project("split_part(not_listed, ', on ', 1) AS cause")
            left_off = dict(causes.aggregate("'not listed: ' || cause, count(*)").order("2 DESC").fetchall())
            if not scored:
                cause = next(iter(left_off)).removeprefix("not listed: ")
                raise InputError(f"No customer could be scored in {span}: {cause}. Choose another --period.")
            sizes = scores.aggregate("count(priority)", "period").fetchall()
            yield Ranking(
                rows=_ranked(scores, saved.config["tiers"], request.top),
                scratch=scratch,
                span=span,
                listed=sum(min(size, request.top or size) for (size,) in sizes),
                left_off=left_off,
                notes=pd.DataFrame(list(notes)).sum().astype(int).to_dict(),
                simulated=any(simulated),
            )
