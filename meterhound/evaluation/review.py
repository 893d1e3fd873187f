"""Past lists against what their visits found."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from datamodules.cases import outcomes
from datamodules.errors import InputError
from datamodules.tables import ReadOptions, Source
from datamodules.tables.catalog import open_catalog
from datamodules.tables.notes import Notes
from datamodules.tables.side.joining import places_in, restore_zeros
from datamodules.tables.side.records import read_side_tables
from meterhound.runs.provenance import UNKNOWN, Provenance
from meterhound.scoring.customers import PRIVATE, known_columns, written_columns
from meterhound.scoring.past_lists import ListSource, PastLists, empty_table

MOST_GROUPS = 20  # values of a column that is shown without being asked for
CUSTOMERS_PER_GROUP = 3  # on average: fewer are names or addresses, and no groups
DRAWS = 20_000
LIST_KEY = ["period", "run", "data_hash"]
Figures = dict[str, Any]


def hit_rates(rows: pd.DataFrame, by: pd.Series) -> pd.DataFrame:
    """The interval is Clopper-Pearson's. The forecast is for the same customers: those who were visited."""
    visited, theft = rows["outcome"].notna(), rows["outcome"] == "theft"
    each = {
        "listed": 1,
        "visited": visited,
        "open": ~visited & ~rows["relisted"],
        "thefts": theft,
        "meter_faults": rows["outcome"] == "meter_fault",
        "kwh_recovered": rows["kwh_lost"].where(theft),
        "kwh_per_period": rows["kwh_lost_in_period"].where(theft),
    }
    table = pd.DataFrame(each).groupby(by).sum()
    hits, visits = table["thefts"], table["visited"].where(table["visited"] > 0)
    rates = {
        "hit_rate": hits / visits,
        "hit_rate_low": betaincinv(hits, visits - hits + 1, 0.025).mask(visits.notna() & (hits == 0), 0),
        "hit_rate_high": betaincinv(hits + 1, visits - hits, 0.975).mask(hits == visits, 1),
        "forecast": rows["probability"].where(visited).groupby(by).mean(),
    }
    return pd.concat([table.iloc[:, :5], pd.DataFrame(rates), table.iloc[:, 5:]], axis=1).reset_index()


def sampled_prevalence(rows: pd.DataFrame) -> Figures | None:
    """The share of thieves among all who could be listed, by Horvitz and Thompson's estimator. No model is involved.

    Each random visit stands for 1 / chance customers. Open visits are taken to be like their list's closed ones.
    The interval is Jeffreys', on Kish's effective number of visits.
    """
    key, closed = rows.groupby(LIST_KEY, dropna=False).ngroup(), rows["outcome"].notna()
    sampled = (closed & rows["random"]).groupby(key).transform("any")
    if not sampled.any():
        return None
    rng, customers = np.random.default_rng(0), (1 / rows["chance"]).where(sampled, 0)
    thieves, possible = 0.0, np.zeros(DRAWS)
    for stratum in (sampled & rows["random"], sampled & ~rows["random"]):
        seen, size = stratum & closed, customers[stratum].sum()
        theft, share_closed = (rows["outcome"] == "theft")[seen], closed[stratum].groupby(key).mean()
        weights = customers[seen] / key[seen].map(share_closed)
        rate = np.average(theft, weights=weights) if seen.any() else rows["probability"][stratum].mean()
        visits = weights.sum() ** 2 / (weights**2).sum() if seen.any() else 0
        if unseen := size - seen.sum():
            thieves += rate * unseen
            possible += unseen * rng.beta(rate * visits + 0.5, (1 - rate) * visits + 0.5, DRAWS)
        thieves, possible = thieves + theft.sum(), possible + theft.sum()
    share, (low, high) = thieves / customers.sum(), np.quantile(possible / customers.sum(), [0.025, 0.975])
    source = (
        f"{(closed & rows['random']).sum():,} random visits and {(sampled & closed & ~rows['random']).sum():,} others"
    )
    return {"share": share, "low": min(low, share), "high": max(high, share), "source": source}


def _stated_prevalence(rows: pd.DataFrame) -> Figures:
    last = rows.loc[rows["readings_until"].idxmax()]
    figures = {"share": last["assumed_prevalence"], "low": last["prevalence_low"], "high": last["prevalence_high"]}
    return figures | {"source": f"the list of {last['period']} itself; no random visit has come back to check it"}


def _by_list(rows: pd.DataFrame) -> pd.DataFrame:
    table = hit_rates(rows[~rows["random"]], rows["period"]).set_index("period")
    stated = rows.groupby("period")["assumed_prevalence"].last()
    sampled = {period: sampled_prevalence(own) or {} for period, own in rows.groupby("period")}
    found = pd.DataFrame(sampled.values(), list(sampled)).reindex(columns=["share", "low", "high"])
    found.columns = ["prevalence", "prevalence_low", "prevalence_high"]
    return pd.concat([table, stated, found], axis=1).sort_index().reset_index(names="period")


def _usual_groups(details: pd.DataFrame) -> list[str]:
    most = min(MOST_GROUPS, len(details) // CUSTOMERS_PER_GROUP)
    return [name for name, column in details.items() if 1 < column.nunique() <= most and not PRIVATE.search(name)]


def _records(data: Source, options: ReadOptions) -> tuple[dict[str, pd.DataFrame], bool]:
    """The tables that a review needs, and whether they are simulated. The readings are not read."""
    with ExitStack() as opened:
        catalog = open_catalog(data, options, opened)
        if not catalog.sheets:
            raise InputError(f"{catalog.where} holds no tables. Give the folder with the inspections.")
        wanted = catalog.sheets.keys() & {"customers", "inspections", "cases"}
        side = read_side_tables({name: catalog.sheets[name] for name in wanted}, options, False, catalog.notes)
    return {name: empty_table(name) for name in ("customers", "inspections", "cases")} | side, catalog.simulated


@dataclass(frozen=True)
class Review:
    """Every table but `tiers` and `open` is of the targeted visits alone."""

    summary: Figures
    prevalence: Figures
    lists: pd.DataFrame
    tiers: pd.DataFrame  # with a last row for the random visits
    groups: dict[str, pd.DataFrame]
    open: pd.DataFrame
    notes: list[str]
    provenance: list[Provenance]
    simulated: bool

    @classmethod
    def of(cls, lists: Sequence[ListSource], data: Source, by: Sequence[str] | None, read: Sequence[str]) -> Self:
        options = ReadOptions().for_scoring(read)
        past = PastLists.read(lists, options)
        if past.rows.empty:
            raise InputError("These lists have no suspects to review.")
        side, simulated = _records(data, options)
        found = outcomes(side["inspections"], side["cases"])
        rows = past.with_outcomes(found)

        customers = side["customers"]
        ids = restore_zeros(rows["customer_id"], customers["customer_id"], Notes())
        details = written_columns(customers).reindex(places_in(ids, customers["customer_id"])).set_axis(rows.index)
        names = _usual_groups(details) if by is None else known_columns(by, list(details), "--by")

        targeted, waiting = rows[~rows["random"]], rows["outcome"].isna() & ~rows["relisted"]
        tier = rows["tier"].fillna(1).mask(rows["random"], np.inf).rename("tier")
        tiers = hit_rates(rows, tier)
        total = hit_rates(targeted, pd.Series(0, targeted.index, name="all")).reindex([0]).drop(columns="all")
        provenance = rows[["run", "trained_on", "data_hash", "version"]].fillna(UNKNOWN).drop_duplicates()
        return cls(
            summary=total.to_dict("records")[0],
            prevalence=sampled_prevalence(rows) or _stated_prevalence(rows),
            lists=_by_list(rows),
            tiers=tiers.assign(tier=tiers["tier"].map("{:g}".format).replace("inf", "random")),
            groups={name: hit_rates(targeted, details[name].fillna("not given")) for name in names},
            open=rows.loc[waiting, ["customer_id", "period"]].sort_values(["period", "customer_id"], ignore_index=True),
            notes=_notes(rows, side["inspections"]),
            provenance=[Provenance(*each) for each in provenance.itertuples(index=False)],
            simulated=simulated or bool((rows["source"] == "simulated").any()),
        )

    def to_json(self) -> str:
        def records(table: pd.DataFrame) -> list[Figures]:
            return json.loads(table.to_json(orient="records"))

        content = {
            **{name: records(pd.DataFrame([getattr(self, name)]))[0] for name in ("summary", "prevalence")},
            **{name: records(getattr(self, name)) for name in ("lists", "tiers", "open")},
            "groups": {name: records(table) for name, table in self.groups.items()},
            "notes": self.notes,
            "provenance": list(map(vars, self.provenance)),
            "simulated": self.simulated,
        }
        return json.dumps(content, indent=2, ensure_ascii=False)


def _notes(rows: pd.DataFrame, inspections: pd.DataFrame) -> list[str]:
    closed, notes = rows["outcome"].dropna(), []
    if closed.empty:
        notes.append("No visit has come back. Add the filled-in sheets, or an inspections table, to the data.")
    elif (closed == "theft").all() and rows["outcome"].isna().any():
        notes.append("Only thefts have come back. Record the clean visits too, or the hit rates are too high.")
    since = inspections[inspections["date"] > rows["readings_until"].min()]
    if others := int((~since["customer_id"].str.lstrip("0").isin(rows["customer_id"].str.lstrip("0"))).sum()):
        notes.append(f"{others:,} visits since the first list were to customers on none of these, and are left out.")
    if relisted := int(rows["relisted"].sum()):
        notes.append(f"{relisted:,} suspects were listed again before any visit. A visit counts for the last list.")
    return notes
