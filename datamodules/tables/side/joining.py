"""The side tables made to speak of the same customers and areas as the readings."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from datamodules.tables.side.attributes import one_row_each

SAME_CATCH = np.timedelta64(31, "D")


def places_in(ids: pd.Series, known: pd.Series) -> np.ndarray:
    """Each id's place among the known, or -1. pandas would make a Python object of every id of a fleet."""
    return np.asarray(pc.index_in(pa.array(ids), pa.array(known)).fill_null(-1))


def among(ids: pd.Series, known: pd.Series) -> np.ndarray:
    return places_in(ids, known) >= 0


def restore_zeros(ids: pd.Series, known: pd.Series, notes: Counter[str]) -> pd.Series:
    """Spreadsheets drop leading zeros. An unknown id that differs from just one known id in those alone is that id."""
    strangers = ids[~among(ids, known)].dropna()
    if strangers.empty:
        return ids
    known = known.dropna().drop_duplicates()
    bare = pd.Series(known.array, known.str.lstrip("0").array)
    matched = strangers.str.lstrip("0").map(bare[~bare.index.duplicated(keep=False)]).dropna().astype("str")
    notes["ids that differed only in leading zeros, matched"] += len(matched)
    return ids.mask(ids.index.isin(matched.index), matched)


def _add_caught_thieves(tables: dict[str, pd.DataFrame]) -> None:
    """A theft found at an inspection is a case, unless the cases already hold that catch."""
    if "inspections" not in tables:
        return
    found = tables["inspections"].query("outcome == 'theft'")[["customer_id", "date"]].drop_duplicates()
    found["start_date"] = np.full(len(found), np.datetime64("NaT", "s"))
    if "cases" in tables:
        pairs = found.reset_index().merge(tables["cases"], on="customer_id", suffixes=("", "_case"))
        found = found.drop(pairs["index"][(pairs["date"] - pairs["date_case"]).abs() <= SAME_CATCH])
    if len(found):
        tables["cases"] = pd.concat([tables.get("cases"), found], ignore_index=True)


def all_cases_were_inspections(side: Mapping[str, pd.DataFrame]) -> bool:
    """Whether the inspections are a whole record of who was looked at, and so of who could have been caught."""
    if "inspections" not in side or "cases" not in side:
        return False
    visits = side["inspections"]
    from_visits = among(side["cases"]["customer_id"], visits.query("outcome == 'theft'")["customer_id"])
    return bool((visits["outcome"] == "clean").any() and from_visits.sum() >= 0.9 * len(from_visits))


def join_tables(side: dict[str, pd.DataFrame], lifted: list[pd.DataFrame], ids: pd.Series, notes: Counter[str]) -> None:
    """Change `side` in place. `lifted` are attributes that stood beside the readings of the customers `ids`."""
    if "customers" in side:
        listed = side["customers"]["customer_id"]
        unread = ~among(listed, ids)
        matched = restore_zeros(listed[unread], ids[~among(ids, listed)], notes)
        lifted = [*lifted, side["customers"].assign(customer_id=listed.mask(unread, matched))]
    if lifted:
        side["customers"] = one_row_each(lifted)
        ids = pd.concat([ids, side["customers"]["customer_id"]], ignore_index=True)
    known = {"customer_id": ids, "area_id": side.get("customers", {}).get("area_id")}
    for name, table in side.items():
        key = table.columns[0]
        if name != "customers" and known[key] is not None:
            table[key] = restore_zeros(table[key], known[key], notes)
            notes[f"{name} rows with an unknown {key}, not used"] += int((~among(table[key], known[key])).sum())
    _add_caught_thieves(side)
