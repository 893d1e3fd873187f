"""The order of a list: within one partition, and then across the fleet."""

import duckdb
import numpy as np
import pandas as pd

FIRST_COLUMNS = ("customer_id", "period", "score")


def within_reach(priority: pd.Series, top: int | None) -> np.ndarray:
    """Beyond a partition's own top, nobody can reach the list."""
    return (priority.rank(method="min", ascending=False) <= (top or np.inf)).to_numpy()


def ranked_rows(scores: duckdb.DuckDBPyRelation, tiers: list[int], top: int | None) -> duckdb.DuckDBPyRelation:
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
