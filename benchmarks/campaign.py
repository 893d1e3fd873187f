"""Twelve months of visits in a simulated rough district, in which a visit ends a theft and comes back as an outcome.

    python benchmarks/campaign.py OUT [--seeds 5] [--customers 2000] [--visits 20]

Every way of choosing starts from the same district, and makes the same number of visits. A catch recovers what the
thief had stolen since the readings began, and what they would have stolen until half a year after the campaign.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import meterhound
from datamodules.simulation.district import rough_district
from datamodules.simulation.rough import Thieves
from datamodules.tables.model import DAILY_CHANNELS
from meterhound.evaluation.review import sampled_prevalence

START, MONTHS = np.datetime64("2015-01-01"), pd.period_range("2015-09", periods=12, freq="M")
DAYS = 790
EXPLORE, RETRAINED_AFTER, REDRAWS = 0.1, 6, 100
TRAINING = "data.test_share=0 refit=false logger=none data.draws=6 model.trees=100"
# best_monthly as 0.3.0 had it.
EARLIER_MODEL = (
    "model=blend data=fujian_monthly data.features=context data.epoch_size=5000 data.case_weight=2.3 "
    "data.injection.rate=0.147 data.injection.alarm_rate=0.511 data.exam.min_cases=60 model.num_leaves=63 "
    "model.min_data_in_leaf=100 model.feature_fraction=0.2 model.learning_rate=0.08 model.unlabelled_share=0.0245"
)


def last_day(month):
    return np.datetime64(month.end_time, "D")


def export(tables):
    """The last 400 days, as a utility would hand them over."""
    series = tables.series
    times, values = series.times[-400:], series.values[:, -400:]
    daily = pd.DataFrame(values.reshape(-1, len(DAILY_CHANNELS)), columns=DAILY_CHANNELS).assign(
        customer_id=pd.Categorical.from_codes(np.arange(len(values)).repeat(len(times)), series.ids),
        date=np.tile(times.astype("datetime64[s]"), len(values)),
    )
    return {"daily": daily, **tables.side}


def usual_rule(tables, visits, relative):
    """The largest falls from the last half year to the last 30 days, in the quarter of areas that lost most then."""
    series, end = tables.series, tables.series.times[-1]
    kwh = pd.DataFrame(series.values[:, :, 0], series.ids)
    before, now = kwh.iloc[:, -210:-30].mean(axis=1), kwh.iloc[:, -30:].mean(axis=1)
    fall = 1 - now / before if relative else before - now
    loss = tables.table("line_loss")
    totals = loss[loss["date"] > end - 30].groupby("area_id")[["supplied_kwh", "billed_kwh"]].sum()
    rate = 1 - totals["billed_kwh"] / totals["supplied_kwh"]
    seen = pd.concat([tables.table("inspections"), tables.table("cases")])
    eligible = tables.attributes()["area_id"].isin(rate.index[rate >= rate.quantile(0.75)])
    eligible &= ~series.ids.isin(seen.loc[seen["date"] > end - 180, "customer_id"])
    return fall[eligible].nlargest(visits).index


def trained(overrides, tables, folder):
    if folder.exists():
        return meterhound.load_run(folder)
    return meterhound.train(*overrides.split(), *TRAINING.split(), data=export(tables), folder=folder)


class Campaign:
    """Ranks by expected energy, explores, corrects its probabilities by its visits, and is trained again."""

    def __init__(self, visits, folder):
        self.visits, self.folder, self.lists, self.listable = visits, folder, [], []

    def __call__(self, tables):
        if len(self.lists) % RETRAINED_AFTER == 0:
            self.run = trained("experiment=best_monthly", tables, self.folder / f"month-{len(self.lists)}")
        rows = self.run.score(export(tables), top=self.visits, rank_by="kwh", explore=EXPLORE, lists=self.lists)
        self.listable.append(~tables.series.ids.isin(rows.loc[rows["rank"].isna(), "customer_id"]))
        self.lists.append(rows.dropna(subset="rank"))
        return self.lists[-1]["customer_id"]


def play(world, choose):
    """The district at the end, and who would have been found stealing in each month."""
    thieves = []
    for month in MONTHS:
        day = last_day(month) + 3
        thieves.append(world.stealing[:, (day - START).astype(int)])
        world = world.visited(list(choose(world.tables.until(last_day(month)))), day)
    return world, thieves


def recovered(before, after):
    visits = after.inspections
    caught = after.tables.series.ids.isin(visits.loc[visits["outcome"] == "theft", "customer_id"])
    billed, whole = after.stolen_kwh[caught].sum(), before.stolen_kwh[caught].sum()
    figures = {"kwh_per_visit": whole, "back_billed": billed, "prevented": whole - billed, "hit_rate": caught.sum()}
    return {name: float(value) / len(visits) for name, value in figures.items()}


def stated(campaign, thieves, ids):
    """Each list's own estimates, beside the truth."""
    for rows, listable, thief in zip(campaign.lists, campaign.listable, thieves, strict=True):
        targeted = rows[~rows["random"]]
        yield {
            **rows.attrs["prevalence"],
            "truth": thief[listable].mean(),
            "forecast": targeted["probability"].sum(),
            "found": thief[ids.get_indexer(targeted["customer_id"])].sum(),
        }


def redrawn(campaign, thieves, ids, rng):
    """`review`'s estimate for the year, had the random visits fallen on others."""
    lists = pd.concat(campaign.lists, ignore_index=True)
    months = [
        (thief, listable & ~ids.isin(rows.loc[~rows["random"], "customer_id"]), rows)
        for rows, listable, thief in zip(campaign.lists, campaign.listable, thieves, strict=True)
    ]
    truth = np.concatenate([thief[listable] for listable, thief in zip(campaign.listable, thieves, strict=True)]).mean()
    for _ in range(REDRAWS):
        found = []
        for thief, others, rows in months:
            visited = ids.get_indexer(rows["customer_id"])
            visited[rows["random"]] = rng.choice(np.flatnonzero(others), rows["random"].sum(), replace=False)
            found += list(np.where(thief[visited], "theft", "clean"))
        yield sampled_prevalence(lists.assign(outcome=found)) | {"truth": truth}


def one_district(seed, customers, visits, out):
    first_visit = int((last_day(MONTHS[0]) - START).astype(int))
    world = rough_district(customers, DAYS, str(START), seed, thieves=Thieves(catches_until=first_visit))
    earlier = trained(EARLIER_MODEL, world.tables.until(last_day(MONTHS[0])), out / "earlier")
    campaign, ids = Campaign(visits, out), world.tables.series.ids

    def earlier_list(**options):
        return lambda tables: earlier.score(export(tables), top=visits, prevalence=0.01, **options).dropna(
            subset="rank"
        )["customer_id"]

    ways = {
        "usual rule, falls in kWh": lambda tables: usual_rule(tables, visits, relative=False),
        "usual rule, falls in percent": lambda tables: usual_rule(tables, visits, relative=True),
        "0.3.0's model, by score": earlier_list(),
        "0.3.0's model, by kWh": earlier_list(rank_by="kwh"),
        "campaign": campaign,
    }
    played = {name: play(world, choose) for name, choose in ways.items()}
    thieves = played["campaign"][1]
    return {
        "energy": [{"way": name, **recovered(world, after)} for name, (after, _) in played.items()],
        "score": list(stated(campaign, thieves, ids)),
        "review": list(redrawn(campaign, thieves, ids, np.random.default_rng(seed))),
    }


def report(out):
    energy, score, review = (
        pd.concat(map(pd.read_csv, out.glob(f"*/{name}.csv"))) for name in ("energy", "score", "review")
    )
    print("Simulated. Means and spreads over the districts.")
    print(energy.groupby("way", sort=False).agg(["mean", "std"]).round(2).to_string())
    print(f"The lists forecast {score['forecast'].sum():,.0f} thieves, and found {score['found'].sum():,}.")
    for name, table in {"score": score, "review": review}.items():
        covered, mean = table["truth"].between(table["low"], table["high"]).mean(), table.mean(numeric_only=True)
        print(
            f"{name}: the interval covers the prevalence in {covered:.0%} of {len(table)} draws. On average "
            f"{mean['share']:.1%} ({mean['low']:.1%} to {mean['high']:.1%}), against a true {mean['truth']:.1%}."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--customers", type=int, default=2000)
    parser.add_argument("--visits", type=int, default=20, help="each month")
    given = parser.parse_args()
    for seed in range(1, given.seeds + 1):  # the prevalence's interval was designed on seed 0
        folder = given.out / f"seed-{seed}"
        if not (folder / "review.csv").exists():
            for name, rows in one_district(seed, given.customers, given.visits, folder).items():
                pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
    report(given.out)
