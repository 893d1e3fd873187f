"""Saved models side by side, on outcomes that came after all of them were trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from datamodules.cases import first_days, last_days, outcomes
from datamodules.errors import InputError
from datamodules.profile import Profile
from datamodules.scratch import scratch_folder
from datamodules.tables import Source, partitions
from datamodules.tables.model import Tables
from meterhound.evaluation.intervals import RESAMPLES
from meterhound.evaluation.leaderboard import distinct_names
from meterhound.runs.description import read_training
from meterhound.runs.provenance import Provenance, content_hash
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.drift import input_drift
from meterhound.scoring.options import ListOptions
from meterhound.scoring.partition import Scorer

METRICS = ("average_precision", "auroc", "top_n")
LATEST_VISIT = np.timedelta64(62, "D")  # after a period's end, for its outcome to speak of that period
AS_LISTED = ListOptions(period="all")


def first_unseen_day(models: dict[Path, SavedModel], since: str | None) -> np.datetime64:
    """The first day whose outcomes no model was trained on, or `since` if that is later."""
    days = []
    if since is not None:
        try:
            days.append(np.datetime64(since).astype("datetime64[D]"))
        except ValueError:
            raise InputError(f"--since {since}: write a date with the year first, such as 2013-10-01.") from None
    for folder, saved in models.items():
        last = saved.trained_on.last_outcome if saved.trained_on else read_training(folder)["config"]["data"]["until"]
        if last is None and since is None:
            raise InputError(f"{folder} does not record when its training ended. Give the day after, as --since DATE.")
        days += [] if last is None else [np.datetime64(pd.Period(str(last)).end_time, "D") + 1]
    return max(days)


def _later_outcomes(tables: Tables, periods: pd.PeriodIndex, since: np.datetime64) -> pd.DataFrame:
    """Each with the `period` that it speaks of: the last to end before the visit, or an event's own month."""
    visits = outcomes(tables.records("inspections"), tables.records("cases"))
    days, ends = visits["date"].to_numpy("datetime64[D]"), last_days(periods)
    period = np.searchsorted(ends, days) - 1
    visits = visits.assign(period=period)[(days >= since) & (period >= 0) & (days <= ends[period] + LATEST_VISIT)]
    events = tables.records("events")
    months = events["month"].to_numpy("datetime64[D]")
    events = events.assign(period=pd.Index(first_days(periods)).get_indexer(months), outcome=events["cause"])
    found = pd.concat([visits, events[(months >= since) & (events["period"] >= 0)]])
    return found.assign(theft=found["outcome"] == "theft").groupby(["period", "customer"])["theft"].max().reset_index()


def _calendar(saved: SavedModel, tables: Tables) -> pd.PeriodIndex:
    """A task with one sample for a whole series can be scored at the end of any month."""
    if saved.data.task.table.period:
        return saved.data.periods(tables)
    return pd.period_range(str(tables.series.times[0]), str(tables.series.times[-1]), freq="M")


def _listable_scores(saved: SavedModel, tables: Tables, wanted: np.ndarray) -> np.ndarray:
    """[periods, customers]: NaN for those whom that period's list would have left off."""
    if saved.data.task.table.period:
        scored = list(Scorer(saved, tables, AS_LISTED).scores(wanted))
    else:
        cut = (tables.until(day) for day in last_days(_calendar(saved, tables))[wanted])
        scored = [next(Scorer(saved, each, AS_LISTED).scores(np.array([0]))) for each in cut]
    return np.array([each.rows["score"].where(each.rows["not_listed"].isna()) for each in scored], np.float32)


class Judged(NamedTuple):
    """Customer-periods that every model could have listed."""

    customer: np.ndarray
    period: np.ndarray
    theft: np.ndarray
    visited: np.ndarray
    scores: np.ndarray  # [rows, models]

    def where(self, kept: np.ndarray) -> "Judged":
        return Judged(*(column[kept] for column in self))


def _judged(models: list[SavedModel], tables: Tables, found: pd.DataFrame, wanted: np.ndarray, offset: int) -> Judged:
    scores = np.stack([_listable_scores(saved, tables, wanted) for saved in models], axis=-1)
    theft, visited = np.zeros((2, *scores.shape[:2]), bool)
    at = np.searchsorted(wanted, found["period"]), found["customer"].to_numpy()
    theft[at], visited[at] = found["theft"], True
    caught_later = np.logical_or.accumulate(theft[::-1])[::-1] & ~visited  # so not safely honest before that
    period, customer = kept = np.nonzero(~np.isnan(scores).any(axis=2) & ~caught_later)
    return Judged(
        (customer + offset).astype(np.int32), period.astype(np.int16), theft[kept], visited[kept], scores[kept]
    )


class WeightedRanking:
    """One model's metrics under any weights of the rows. It sorts once, so that a fleet can be resampled."""

    def __init__(self, rows: Judged, model: int, top: int) -> None:
        score, self.theft = rows.scores[:, model], rows.theft
        levels = np.unique(score[rows.theft])
        # Even bins lie between the thieves' scores, and odd ones at them.
        self.bin = np.searchsorted(levels, score) + np.searchsorted(levels, score, "right")
        self.bins = 2 * len(levels) + 1
        by_period = pd.Series(-score).groupby(rows.period)
        first, last = by_period.rank(method="min").to_numpy(), by_period.rank(method="max").to_numpy()
        self.top = np.flatnonzero(first <= top)
        self.within = ((top - first + 1) / (last - first + 1)).clip(max=1)[self.top]  # tied rows share the last places

    def metrics(self, weights: np.ndarray) -> list[float]:
        thieves = np.bincount(self.bin[self.theft], weights[self.theft], self.bins)[::-1]
        everyone = np.bincount(self.bin, weights, self.bins)[::-1]
        honest, listed = everyone - thieves, self.within * weights[self.top]
        with np.errstate(invalid="ignore"):  # a resample may lack a class
            return [
                thieves @ (thieves.cumsum() / everyone.cumsum().clip(1)) / thieves.sum(),
                honest @ (thieves.cumsum() - thieves / 2) / (thieves.sum() * honest.sum()),
                listed @ self.theft[self.top] / listed.sum(),
            ]


def _weights(customer: np.ndarray) -> Iterator[np.ndarray]:
    """The rows as they are, and then the same resamples of whole customers for every model."""
    rng, (codes, known) = np.random.default_rng(0), pd.factorize(customer)
    yield np.ones(len(codes))
    for _ in range(RESAMPLES):
        yield np.bincount(rng.integers(len(known), size=len(known)), minlength=len(known))[codes].astype(float)


def _standings(rows: Judged, names: list[str], metric: str, top: int) -> pd.DataFrame:
    rankings = [WeightedRanking(rows, model, top) for model in range(len(names))]
    values = np.array([[each.metrics(weights) for each in rankings] for weights in _weights(rows.customer)])
    chosen = values[:, :, METRICS.index(metric)]
    gaps = chosen - chosen[:, [chosen[0].argmax()]]
    table = pd.DataFrame(values[0], columns=METRICS).assign(gap=gaps[0])
    table[["low", "high"]] = np.nanquantile(chosen[1:], [0.025, 0.975], axis=0).T
    table[["gap_low", "gap_high"]] = np.nanquantile(gaps[1:], [0.025, 0.975], axis=0).T
    table["top_visited"] = [np.average(rows.visited[each.top], weights=each.within) for each in rankings]
    table.insert(0, "run", names)
    return table.sort_values("gap", ascending=False, kind="stable", ignore_index=True)


@dataclass(frozen=True)
class LaterComparison:
    """A table has a row for each run, best first: its metrics, and the chosen one's interval and paired gap."""

    everyone: pd.DataFrame  # a customer who was not visited counts as honest
    visited: pd.DataFrame | None  # only if visits found honest customers too
    metric: str
    top: int
    since: str
    thefts: int
    visits: int
    notes: list[str]
    provenance: list[Provenance]
    simulated: bool

    @classmethod
    def of(
        cls,
        folders: Sequence[Path],
        source: Source,
        metric: str | None = None,
        since: str | None = None,
        top: int | None = None,
        read: Sequence[str] = (),
        scratch_in: Path | None = None,
        progress: bool = False,
    ) -> Self:
        metric, top = metric or METRICS[0], ListOptions(top=top).top or 100
        if metric not in METRICS:
            raise InputError(f"With --on, choose a --metric from: {', '.join(METRICS)}.")
        by_folder = {folder: SavedModel.load(folder) for folder in folders}
        models = list(by_folder.values())
        if len(tasks := {saved.data.task.name for saved in models}) > 1:
            raise InputError(f"These models are for different tasks: {', '.join(sorted(tasks))}. Compare those of one.")
        first_day, first = first_unseen_day(by_folder, since), models[0]
        spec, reading = first.data.task.table, first.data.settings.read.for_scoring(read)

        with scratch_folder(scratch_in) as scratch:
            parts = partitions(source, spec, reading, scratch, progress=progress)
            # Every partition must be scored in every period that any has an outcome for.
            calendar = _calendar(first, parts[0].load())
            found = [_later_outcomes(part.load(), calendar, first_day) for part in parts]
            wanted = np.unique(np.concatenate([each["period"] for each in found])).astype(int)
            if not any(each["theft"].any() for each in found):
                raise InputError(
                    f"The data has no theft found on or after {first_day}, and the models may have seen earlier ones. "
                    "Add later inspections or cases, or train the newest model with an earlier data.until."
                )
            pieces, profiles, content, offset = [], [], 0, 0
            for part, own in zip(tqdm(parts, "Scoring", disable=not progress, unit="part"), found, strict=True):
                tables = part.load()
                pieces.append(_judged(models, tables, own, wanted, offset))
                profiles.append(Profile.of(tables, spec, first.data.missing(tables)))
                content, offset = content + content_hash(tables), offset + part.customers

        rows = Judged(*map(np.concatenate, zip(*pieces, strict=True)))
        if not rows.theft.any():
            raise InputError(f"None of the thieves found since {first_day} could have been listed by all these models.")
        names = distinct_names([saved.name for saved in models], list(by_folder))
        drift = (input_drift(saved.training_data, Profile.combined(profiles)) for saved in models)
        visited = rows.where(rows.visited)
        return cls(
            everyone=_standings(rows, names, metric, top),
            visited=None
            if visited.theft.all()
            else _standings(visited, names, "auroc", top).drop(columns=["top_n", "top_visited"]),
            metric=metric,
            top=top,
            since=str(first_day),
            thefts=int(rows.theft.sum()),
            visits=int(rows.visited.sum()),
            notes=list(dict.fromkeys(note for notes in drift for note in notes)),
            provenance=[saved.provenance(content) for saved in models],
            simulated=parts[0].simulated,
        )
