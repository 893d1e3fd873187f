"""The order of a list: within one partition, and then across the fleet."""

import heapq
from collections.abc import Mapping

import duckdb
import numpy as np
import pandas as pd

from meterhound.scoring.options import ListOptions
from meterhound.scoring.prevalence import PROBABILITY, Prevalence

PLACE = "row_number() OVER (PARTITION BY period ORDER BY priority DESC NULLS LAST, score DESC, md5(customer_id))"


def within_reach(score: pd.Series, kwh: pd.Series | None, top: int | None) -> np.ndarray:
    """Who in a partition may be in the fleet's top, by score or by probability × kwh. A NaN score is off the list.

    Probabilities are not known until the whole fleet is scored, but they rise with the score. So anyone whom `top`
    others beat on both counts is out of reach.
    """
    reach = (score.rank(method="min", ascending=False) <= (top or np.inf)).to_numpy(copy=True)
    if kwh is None or top is None:
        return reach
    largest: list[float] = []  # the `top` greatest losses among those with a higher score
    order = np.argsort(-score.to_numpy(), kind="stable")[: score.count()]
    for row, lost in zip(order.tolist(), kwh.fillna(0).to_numpy()[order].tolist(), strict=True):
        if len(largest) < top:
            heapq.heappush(largest, lost)
        elif lost >= largest[0]:
            heapq.heapreplace(largest, lost)
            reach[row] = True
    return reach


def ranked_rows(
    database: duckdb.DuckDBPyConnection,
    scores: duckdb.DuckDBPyRelation,
    prevalences: Mapping[str, Prevalence],
    tiers: list[int],
    options: ListOptions,
) -> duckdb.DuckDBPyRelation:
    """Equal priorities go by a hash of the id: the same every time, and blind to the order of the file."""
    by_period = pd.DataFrame(
        {
            "period": period,
            "assumed_prevalence": each.share,
            "prevalence_low": each.low,
            "prevalence_high": each.high,
            "prevalence_source": each.source,
            "curve": each.curve._asdict(),
        }
        for period, each in prevalences.items()
    )
    rows = scores.join(database.from_df(by_period), "period")
    rows = rows.project(f"* EXCLUDE (curve), CASE WHEN evidence IS NOT NULL THEN {PROBABILITY} END AS probability")
    worth = "probability * coalesce(kwh_lost_in_period, 0)" if options.by_energy else "score"
    rows = rows.project(f"*, CASE WHEN not_listed IS NULL THEN {worth} END AS priority")
    rows = rows.project(f"*, CASE WHEN priority IS NOT NULL THEN {PLACE} END AS rank")
    tier = " + ".join(["sign(rank)::INTEGER", *(f"(rank > {end:d})::INTEGER" for end in tiers)])
    return rows.project(f"*, {tier} AS tier")
