"""Which of the ranked customers get a visit: the first so many, and some of the others by lot."""

import duckdb
import numpy as np
import pandas as pd
import xxhash

from meterhound.scoring.options import ListOptions


def lottery(ids: pd.Index, period: str, seed: int) -> np.ndarray:
    """A number for each customer, of which the lowest are drawn. It does not depend on who else is in the data."""
    key = xxhash.xxh3_64_hexdigest(f"{seed} {period}".encode())
    return pd.util.hash_array(ids.to_numpy(object), hash_key=key, categorize=False) / 2.0**64


def visit_counts(listable: int, paying: int, options: ListOptions) -> tuple[int, int]:
    """The targeted visits, and the random ones. Those are `explore` of them all, and at least one."""
    most, share = min(options.top or listable, listable), options.explore
    if not share or not most:
        return min(most, paying), 0
    drawn = max(round(share * most), 1)
    if paying >= most - drawn:
        return most - drawn, drawn
    return paying, min(drawn, max(round(paying * share / (1 - share)), 1))


def plan_visits(ranked: duckdb.DuckDBPyRelation, options: ListOptions) -> pd.DataFrame:
    """For each period, the customers who are `listable`, `targeted` and `drawn`."""
    paying = "count(*) FILTER (expected_gain > 0)" if options.price else "count(priority)"
    sizes = ranked.aggregate(f"period, count(priority), {paying}", "period").order("period").fetchall()
    plan = [(period, listable, *visit_counts(listable, pays, options)) for period, listable, pays in sizes]
    return pd.DataFrame(plan, columns=["period", "listable", "targeted", "drawn"])


def chosen_rows(
    database: duckdb.DuckDBPyConnection, ranked: duckdb.DuckDBPyRelation, plan: pd.DataFrame, explore: bool
) -> duckdb.DuckDBPyRelation:
    """Those who get a visit, and those who have no rank."""
    rows = ranked.join(
        database.from_df(plan).project("period, struct_pack(listable, targeted, drawn) AS plan"), "period"
    )
    if not explore:
        return rows.filter("rank IS NULL OR rank <= plan.targeted")
    draw = "row_number() OVER (PARTITION BY period ORDER BY lottery, customer_id) <= plan.drawn AS won"
    won = rows.filter("rank > plan.targeted").project(f"period, customer_id, {draw}").filter("won").df()
    rows = rows.join(
        database.from_df(won.astype({"period": "str", "customer_id": "str"})), "period, customer_id", "left"
    )
    chance = "CASE WHEN won THEN plan.drawn / (plan.listable - plan.targeted) WHEN rank IS NOT NULL THEN 1.0 END"
    return rows.filter("rank IS NULL OR rank <= plan.targeted OR won").project(
        f"* EXCLUDE (won), coalesce(won, false) AS random, {chance} AS chance"
    )
