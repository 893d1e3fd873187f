"""Scores, estimates and reasons for the customers of one partition."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.batch import VERDICTS
from datamodules.cases import first_days, last_days
from datamodules.errors import InputError
from datamodules.monthly.district import District
from datamodules.samples import rows_of
from datamodules.tables.model import TARIFF_PERIODS, Tables
from meterhound.evaluation.evaluator import predict
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.charts import chart_column
from meterhound.scoring.history import Fall, Usage
from meterhound.scoring.reasons import reasons
from meterhound.scoring.records import already_caught, explanations, lowered

END_OF_TIME = np.datetime64("9999-12-31")


@dataclass(frozen=True)
class Request:
    period: str = "latest"
    top: int | None = None
    rank_by: str = "score"
    prevalence: float | None = None
    charts: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise InputError(f"--top {self.top}: give a number of suspects, 1 or more.")
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(f"--prevalence {self.prevalence:g}: give a share between 0 and 1, such as 0.02.")
        if self.rank_by not in ("score", "kwh"):
            raise InputError(f"--rank-by {self.rank_by}: choose score or kwh.")


def period_names(periods: pd.PeriodIndex) -> pd.Index:
    return periods.start_time.strftime("%Y-%m-%d" if periods.freqstr.startswith("W") else "%Y-%m")


def chosen_periods(data: MeterDataModule, tables: Tables, wanted: str) -> np.ndarray:
    periods = data.periods(tables)
    if wanted.lower() == "all":
        return np.arange(len(periods))
    if wanted.lower() == "latest":
        return np.array([max(data.latest_period(tables), 0)])
    names = period_names(periods)
    try:
        span = pd.Period(wanted) if wanted[:4].isdigit() else None
    except ValueError:
        span = None
    if span is None:
        raise InputError(f"--period {wanted}: give latest, all, or a date with the year first, such as {names[-1]}.")
    # A day picks the period that holds it; a longer span, the periods that start in it.
    holds = (periods.start_time <= span.start_time) & (span.end_time <= periods.end_time)
    starts = (span.start_time <= periods.start_time) & (periods.start_time <= span.end_time)
    if not (holds | starts).any():
        raise InputError(f"--period {wanted} is outside the data, which runs from {names[0]} to {names[-1]}.")
    return np.flatnonzero(holds | starts)


def model_outputs(saved: SavedModel, tables: Tables, cells: np.ndarray) -> pd.DataFrame:
    """A row for each true cell, with the model's own columns."""
    rows, causes = rows_of(cells), saved.spec.causes
    several = len(causes) > 1
    if rows.empty:
        return rows.assign(score=np.nan, **({"verdict": "", **dict.fromkeys(causes, np.nan)} if several else {}))
    outputs = predict(saved.model, saved.data.inputs(tables, rows))
    rows["score"] = outputs[:, -1].numpy()
    if several:
        rows["verdict"] = np.array(VERDICTS)[saved.model.verdicts(outputs).numpy()]
        rows[list(causes)] = outputs.numpy()
    return rows


def score_partition(saved: SavedModel, tables: Tables, request: Request) -> Iterator[pd.DataFrame]:
    """For each period asked for, a row for each customer. `priority` orders the list; it is NaN for those off it."""
    data, periods = saved.data, saved.data.periods(tables)
    wanted = chosen_periods(data, tables, request.period)
    exclusions = data.exclusions(tables)
    cells = ~np.logical_or.reduce(list(exclusions.values())) & np.isin(np.arange(len(periods)), wanted)
    outputs = model_outputs(saved, tables, cells)
    by_period = outputs.groupby("period").indices

    usage = Usage.of(tables, slice(len(TARIFF_PERIODS) if data.task.name == "tou" else 1))
    district = District(tables) if data.task.name == "monthly" else None
    prevalence = request.prevalence or saved.config["prevalence"]
    everyone, place = pd.RangeIndex(len(cells)), tables.attributes().filter(["area_id"]).reset_index(drop=True)
    for period in wanted:
        first_day, last_day = first_days(periods)[period], last_days(periods)[period]
        fall = Fall(usage, first_day, last_day, starts_now=data.task.name == "tou")
        found = outputs.iloc[by_period.get(period, [])].set_index("customer").drop(columns="period").reindex(everyone)

        explained = explanations(tables, fall, last_day)
        found.loc[explained.index, "score"] = lowered(found.loc[explained.index, "score"].to_numpy())
        probability = saved.calibration.probability(found["score"].to_numpy(), prevalence)
        period_loss = fall.kwh_lost(fall.period_start)
        priority = pd.Series(probability * period_loss if request.rank_by == "kwh" else found["score"])

        # Today's list takes in every catch so far. An earlier period's knows only what was known then.
        caught = already_caught(tables, fall, END_OF_TIME if request.period.lower() == "latest" else last_day)
        cause = np.select([mask[:, period] for mask in exclusions.values()], list(exclusions), "")
        left_off = pd.Series(cause, dtype="str").where(cause != "").fillna(caught.reindex(everyone))
        priority = priority.where(left_off.isna())
        # Beyond this partition's own top, nobody can reach the list.
        listed = (priority.rank(method="min", ascending=False) <= (request.top or np.inf)).to_numpy()

        why = pd.Series(reasons(tables, fall, usage.area, listed, district), dtype="str")
        scored = cells[:, period]
        frame = found.assign(
            customer_id=tables.series.ids,
            period=period_names(periods)[period],
            priority=priority,
            probability=probability,
            assumed_prevalence=prevalence,
            start_date=np.where(scored, fall.start_date, np.datetime64("NaT")),
            kwh_lost=np.where(scored, fall.kwh_lost(0), np.nan).astype(float).round(1),
            kwh_lost_in_period=np.where(scored, period_loss, np.nan).astype(float).round(1),
            reasons=(explained.reindex(everyone).fillna("") + why).str.strip().where(listed),
            not_listed=left_off,
        ).join(place)
        if request.charts:
            frame["chart"] = chart_column(fall, usage.area, priority)
        yield frame[listed | left_off.notna()]
