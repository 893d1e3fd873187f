"""A whole fleet, scored a partition at a time and ranked as one. Memory does not grow with the fleet."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial, reduce
from operator import add
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from datamodules.cases import outcomes
from datamodules.errors import InputError
from datamodules.profile import Profile
from datamodules.scratch import scratch_folder
from datamodules.tables import Partition, Source, partitions
from meterhound.runs.provenance import Provenance, content_hash
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.drift import input_drift, score_drift
from meterhound.scoring.money import gain_curve, gain_text, with_gain
from meterhound.scoring.options import ListOptions, chosen_periods
from meterhound.scoring.partition import PeriodScores, Scorer
from meterhound.scoring.past_lists import PastLists
from meterhound.scoring.prevalence import Census, Prevalence, estimate
from meterhound.scoring.rank import ranked_rows
from meterhound.scoring.sql import connect, literal, quoted, read_files
from meterhound.scoring.visits import chosen_rows, plan_visits

COLUMNS = """customer_id period score rank tier verdict meter_fault load_change theft probability assumed_prevalence
start_date kwh_lost kwh_lost_in_period expected_gain reasons not_listed flagged random chance chart""".split()  # noqa: SIM905
AUDIT_COLUMNS = ["evidence", "prevalence_low", "prevalence_high", "prevalence_source", "readings_until"]
WORKING_COLUMNS = ["priority", "months", "lottery", "plan"]
PARTITIONS_AT_ONCE = 2  # one is read and described while the model, on all its threads, scores the other

Survey = Callable[[Scorer, PeriodScores], dict[str, pd.DataFrame]]


@dataclass(frozen=True)
class Ranking:
    """The list, in order. It can be read while its `ranked_fleet` block lasts."""

    rows: duckdb.DuckDBPyRelation
    database: duckdb.DuckDBPyConnection
    scratch: Path
    options: ListOptions
    details: list[str]  # the columns that come from the customers table
    plan: pd.DataFrame  # each period's numbers of visits
    prevalence: Prevalence  # of the last period, like the gain
    gain: pd.DataFrame | None
    provenance: Provenance
    drift: list[str]
    notes: list[str]  # who is left off, and what was dropped or changed
    simulation: str  # a sentence or two, if the readings or the model's were simulated
    surveyed: list[dict[str, pd.DataFrame]]

    @property
    def stamp(self) -> dict[str, str]:
        """The columns that every row ends with."""
        return asdict(self.provenance) | ({"source": "simulated"} if self.simulation else {})

    @property
    def span(self) -> str:
        return " to ".join(self.plan["period"].iloc[[0, -1]].unique())

    @property
    def listed(self) -> int:
        return int(self.plan[["targeted", "drawn"]].to_numpy().sum())

    @property
    def caption(self) -> str:
        options, last = self.options, self.plan.iloc[-1]
        order = "expected gain" if options.price else "expected kWh recovered" if options.by_energy else "score"
        sentences = [
            f"Ranked by {order}.",
            f"In {last['period']}:" * (len(self.plan) > 1),
            str(self.prevalence),
            "" if self.gain is None else gain_text(self.gain, last["targeted"]),
            f"{last['drawn']:,} more are drawn at random." * bool(last["drawn"]),
            self.simulation,
        ]
        return " ".join(filter(None, sentences))


class Scored(NamedTuple):
    """What a partition gives beside its rows."""

    notes: Counter[str]
    simulated: bool
    profile: Profile
    periods: pd.DataFrame  # customers scored, and likely to steal
    census: dict[str, Census]  # by period
    outcomes: pd.DataFrame
    details: list[str]
    content: int
    surveyed: list[dict[str, pd.DataFrame]]


def _score_to_file(
    saved: SavedModel, options: ListOptions, survey: Survey | None, job: tuple[Partition, Path]
) -> Scored:
    partition, path = job
    recorded = partition.load()
    scorer, periods, census, surveyed = Scorer(saved, recorded, options), {}, {}, []
    for scores in scorer.scores(chosen_periods(saved.data, scorer.tables, options.period)):
        periods[scores.name] = scorer.list_rows(scores)
        census[scores.name] = scorer.census(scores.period, periods[scores.name])
        surveyed += [survey(scorer, scores)] if survey else []
    rows = pd.concat(periods.values())
    rows.to_parquet(path, index=False)
    likely = saved.calibration.probability(rows["score"].to_numpy(), options.prevalence or saved.prevalence) > 0.5
    counts = pd.DataFrame({"scored": rows["score"].notna().to_numpy(), "likely": likely})
    return Scored(
        notes=Counter(scorer.tables.notes),
        simulated=recorded.simulated,
        profile=Profile.of(recorded, saved.data.task.table, saved.data.missing(recorded)),
        periods=counts.groupby(rows["period"].to_numpy()).sum(),
        census=census,
        outcomes=outcomes(recorded.table("inspections"), recorded.table("cases")),
        details=list(scorer.details),
        content=content_hash(recorded),
        surveyed=surveyed,
    )


def _score_here(
    saved: SavedModel, options: ListOptions, survey: Survey | None, jobs: list[tuple[Partition, Path]]
) -> Iterator[Scored]:
    score, threads = partial(_score_to_file, saved, options, survey), min(torch.get_num_threads(), len(jobs))
    if threads == 1:
        yield from map(score, jobs)
        return
    with ThreadPoolExecutor(PARTITIONS_AT_ONCE) as pool:
        yield from pool.map(score, jobs)


@lru_cache(maxsize=1)
def _opened(folder: Path, token: str) -> SavedModel:
    return SavedModel.load(folder)


def _score_remotely(folder: Path, options: ListOptions, survey: Survey | None, job: tuple[Partition, Path]) -> Scored:
    """A worker opens the model once for each scoring, which the scratch folder's name tells apart."""
    return _score_to_file(_opened(folder, job[1].parent.name), options, survey, job)


def _left_off(scores: duckdb.DuckDBPyRelation) -> dict[str, int]:
    causes = scores.filter("not_listed IS NOT NULL").project("split_part(not_listed, ', on ', 1) AS cause")
    return dict(causes.aggregate("cause, count(*)").order("2 DESC").fetchall())


def _prevalences(
    saved: SavedModel, options: ListOptions, done: list[Scored], visits: pd.DataFrame, ends: dict[str, np.datetime64]
) -> dict[str, Prevalence]:
    """Today's list takes in every visit so far. An earlier period's knows only those up to its end."""
    if options.prevalence:
        return dict.fromkeys(ends, Prevalence.fixed(options.prevalence, "as given"))
    found = {}
    for period, end in ends.items():
        known = visits if options.for_today else visits[visits["date"] <= end]
        known = known.assign(age_days=(end - known["date"]).dt.days.clip(lower=0))
        census = reduce(add, (part.census[period] for part in done))
        found[period] = estimate(census, saved.prevalence, saved.calibration.prevalence, known)
    return found


def _in_order(rows: duckdb.DuckDBPyRelation, details: list[str], stamp: dict[str, str]) -> duckdb.DuckDBPyRelation:
    first = [name for name in COLUMNS if name in rows.columns]
    causes = [name for name in rows.columns if name not in (*first, *details, *AUDIT_COLUMNS, *WORKING_COLUMNS)]
    kept = [
        f"{name}::DATE AS {name}" if name in ("start_date", "readings_until") else quoted(name)
        for name in (*first, *causes, *details, *AUDIT_COLUMNS)
    ]
    kept += [f"{literal(text)} AS {name}" for name, text in stamp.items()]
    return rows.project(", ".join(kept)).order("period, rank NULLS LAST, customer_id")


@contextmanager
def ranked_fleet(
    saved: SavedModel,
    source: Source,
    options: ListOptions,
    read: Sequence[str] = (),
    scratch_in: Path | None = None,
    ray: tuple[str, Path] | None = None,
    progress: bool = False,
    survey: Survey | None = None,
) -> Iterator[Ranking]:
    """`ray` is a cluster's address and the run folder, which its nodes share along with `scratch_in`.

    `survey` takes what else the caller needs from each partition and period, while it is in memory.
    """
    reading = saved.data.settings.read.for_scoring(read)
    past = PastLists.read(options.lists, reading)
    with scratch_folder(scratch_in) as scratch, connect(scratch) as database:
        parts = partitions(source, saved.data.task.table, reading, scratch, progress=progress)
        jobs = [(part, scratch / f"scores-{number}.parquet") for number, part in enumerate(parts)]
        asked = replace(options, lists=())
        if ray:
            from sweeps.cluster import map_on_ray

            scoring = map_on_ray(ray[0], partial(_score_remotely, ray[1].resolve(), asked, survey), jobs)
        else:
            scoring = _score_here(saved, asked, survey, jobs)
        done = list(tqdm(scoring, "Scoring", len(jobs), disable=not progress, unit="part"))
        simulated = any(part.simulated for part in done)
        periods = pd.concat([part.periods for part in done]).groupby(level=0).sum()
        drift = input_drift(saved.training_data, Profile.combined([part.profile for part in done]))
        drift += score_drift(periods, options.prevalence or saved.prevalence, saved.simulated and not simulated)

        scores = read_files(database, (path for _, path in jobs))
        left_off = _left_off(scores)
        if not periods["scored"].any():
            span = " to ".join(periods.index[[0, -1]].unique())
            raise InputError(f"No customer could be scored in {span}: {next(iter(left_off))}. Choose another --period.")
        notes = Counter({f"not listed: {cause}": count for cause, count in left_off.items()})
        notes = sum((part.notes for part in done), notes)

        found = pd.concat([part.outcomes for part in done], ignore_index=True)
        visits = past.with_outcomes(found).dropna(subset=["outcome", "evidence"])
        if not options.lists and not options.prevalence and (found["outcome"] != "theft").any():
            notes["visits that could correct the probabilities, if --lists gave the lists that led to them"] = len(
                found
            )
        ends = dict(scores.aggregate("period, max(readings_until)", "period").order("period").fetchall())
        prevalences = _prevalences(saved, options, done, visits, ends)

        ranked = ranked_rows(database, scores, prevalences, saved.tiers, options)
        ranked = with_gain(ranked, options) if options.price else ranked
        plan = plan_visits(ranked, options)
        last, provenance = plan.iloc[-1], saved.provenance(sum(part.content for part in done))
        ranking = Ranking(
            rows=chosen_rows(database, ranked, plan, bool(options.explore)),
            database=database,
            scratch=scratch,
            options=options,
            details=done[0].details,
            plan=plan,
            prevalence=prevalences[last["period"]],
            gain=gain_curve(ranked, last["period"], last["targeted"]) if options.price else None,
            provenance=provenance,
            drift=drift,
            notes=[f"{count:,}: {note}" for note, count in notes.items()],
            simulation=(
                "The model was trained on simulated data. " * saved.simulated
                + "The readings are simulated." * simulated
            ).strip(),
            surveyed=[table for part in done for table in part.surveyed],
        )
        yield replace(ranking, rows=_in_order(ranking.rows, ranking.details, ranking.stamp))
