"""Transformer areas, ranked by the energy that nothing innocent explains, and how much of it their suspects do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from datamodules.errors import InputError
from datamodules.features.neighbours import area_codes
from datamodules.monthly.accounts import area_accounts
from datamodules.monthly.work_orders import work_orders
from datamodules.tables import Source
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.fleet import Ranking, ranked_fleet
from meterhound.scoring.options import ListOptions
from meterhound.scoring.partition import PeriodScores, Scorer

SUSPECT = 0.5  # the probability from which a customer is named
BY_AREA = f"""period, area_id, count(*) AS customers,
    count(*) FILTER (probability >= {SUSPECT} AND rank IS NOT NULL) AS suspects,
    coalesce(sum(probability * kwh_lost_in_period) FILTER (rank IS NOT NULL), 0) AS suspects_kwh,
    coalesce(sum(kwh_lost_in_period) FILTER (not_listed LIKE 'already caught%' AND probability >= {SUSPECT}), 0)
        AS caught_kwh,
    string_agg(customer_id, ', ' ORDER BY rank) FILTER (probability >= {SUSPECT} AND rank IS NOT NULL) AS suspect_ids"""
COLUMNS = """area_id period unexplained_kwh rank suspects_kwh left_over_kwh suspects suspect_ids customers
supplied_kwh lost_kwh unread_kwh misfiled_kwh technical_kwh caught_kwh faults"""


class SurveyedAreas(NamedTuple):
    areas: pd.DataFrame
    work_orders: pd.DataFrame
    ranking: Ranking  # of the customers


def survey_areas(scorer: Scorer, scores: PeriodScores) -> dict[str, pd.DataFrame]:
    """Each area's accounts, and the faults in the records, as work orders."""
    tables, period = scorer.tables, scores.period
    if not area_codes(tables)[1].any():  # a partition of customers who have no area
        return {}
    found = {
        "accounts": area_accounts(tables, period).reset_index(names="area_id"),
        "faults": work_orders(tables, period),
    }
    return {name: table.assign(period=scores.name) for name, table in found.items()}


def _surveyed(ranking: Ranking, name: str) -> pd.DataFrame:
    tables = [each[name] for each in ranking.surveyed if each]
    if not tables:
        raise InputError("No customer has an area. Add a customers table with area_id, and a line_loss table.")
    return pd.concat(tables, ignore_index=True).assign(**ranking.stamp)


def area_table(ranking: Ranking, top: int | None) -> pd.DataFrame:
    """An area without a meter of its own has no rank."""
    areas = _surveyed(ranking, "accounts")
    if areas["unexplained_kwh"].isna().all():
        raise InputError(f"No area has its supply measured in {ranking.span}. Add a line_loss table that covers it.")
    areas = areas.merge(ranking.rows.aggregate(BY_AREA, "period, area_id").df(), on=["period", "area_id"])
    unexplained = areas["unexplained_kwh"].clip(lower=0)
    areas["caught_kwh"] = areas["caught_kwh"].clip(upper=unexplained)
    areas["suspects_kwh"] = areas["suspects_kwh"].clip(upper=unexplained - areas["caught_kwh"])
    areas["left_over_kwh"] = unexplained - areas["caught_kwh"] - areas["suspects_kwh"]
    areas = areas.sort_values(
        ["period", "unexplained_kwh", "area_id"], ascending=[True, False, True], ignore_index=True
    )
    areas["rank"] = (areas.groupby("period").cumcount() + 1).where(areas["unexplained_kwh"].notna()).astype("Int64")
    areas = areas[[*COLUMNS.split(), *ranking.stamp]].round(1)
    return areas if top is None else areas[areas["rank"].le(top).fillna(False)].reset_index(drop=True)


@contextmanager
def surveyed_areas(
    saved: SavedModel, source: Source, options: ListOptions, *args: Any, **kwargs: Any
) -> Iterator[SurveyedAreas]:
    """The arguments are those of `ranked_fleet`."""
    if saved.data.task.name != "monthly":
        raise InputError("`areas` sets daily readings against the line loss, so it needs a model of the monthly task.")
    everyone = replace(options, top=None, columns=(), reasons=False)
    with ranked_fleet(saved, source, everyone, *args, **kwargs, survey=survey_areas) as ranking:  # type: ignore[misc]
        orders = _surveyed(ranking, "faults").sort_values(
            ["period", "kwh_a_day"], ascending=[True, False], ignore_index=True
        )
        yield SurveyedAreas(area_table(ranking, options.top), orders, ranking)
