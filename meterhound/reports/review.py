"""A review in words, for the terminal and as a page."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from meterhound.evaluation.review import Review

SHOWN_OPEN = 500
ENERGY = "Energy is the lists' own estimate for the thefts found: lost up to the list, and in its last period."


def _percent(share: float, low: float = float("nan"), high: float = float("nan"), digits: int = 0) -> str:
    text = "–" if pd.isna(share) else f"{share:.{digits}%}"
    return text if pd.isna(low) else f"{text} ({low:.{digits}%} to {high:.{digits}%})"


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    def counts(*names: str) -> dict[str, pd.Series]:
        return {name: table[name].fillna(0).map("{:,.0f}".format) for name in names}

    def percent(*names: str, digits: int = 0) -> list[str]:
        return [_percent(*row, digits=digits) for row in table[list(names)].to_numpy(float)]  # type: ignore[misc]

    columns = {
        **counts("visited", "open", "thefts", "meter_faults"),
        "hit rate": percent("hit_rate", "hit_rate_low", "hit_rate_high"),
        **{"forecast": percent("forecast")},
        **counts("kwh_recovered", "kwh_per_period"),
    }
    shown = pd.concat([table.iloc[:, :1], pd.DataFrame(columns)], axis=1)
    return shown.rename(columns=lambda name: name.replace("_", " ").capitalize().replace("Kwh", "kWh"))


def headline(review: Review) -> list[str]:
    total, prevalence, lines = review.summary, review.prevalence, []
    if total["visited"] > 0:
        rate = _percent(total["hit_rate"], total["hit_rate_low"], total["hit_rate_high"])
        lines += [
            f"{total['visited']:,} targeted visits found {total['thefts']:,} thefts: {rate}, "
            f"against a forecast of {_percent(total['forecast'])}.",
            f"Those thieves had taken an estimated {total['kwh_recovered']:,.0f} kWh: "
            f"{total['kwh_recovered'] / total['visited']:,.0f} for each visit.",
        ]
    share = _percent(prevalence["share"], prevalence["low"], prevalence["high"], 1)
    lines += [f"Prevalence: {share}, from {prevalence['source']}.", f"{len(review.open):,} visits are still open."]
    return [*lines, *review.notes]


def sections(review: Review) -> Iterator[tuple[str, pd.DataFrame]]:
    lists = review.lists
    yield "By list", _shown(lists)
    if lists["prevalence"].notna().any():
        sampled = lists[["prevalence", "prevalence_low", "prevalence_high"]].to_numpy(float)
        columns = {
            "Period": lists["period"],
            "As the list estimated": [_percent(share, digits=1) for share in lists["assumed_prevalence"]],
            "As its visits show": [_percent(share, low, high, 1) for share, low, high in sampled],
        }
        yield "Prevalence", pd.DataFrame(columns)
    yield "By tier", _shown(review.tiers)
    for name, table in review.groups.items():
        yield f"By {name}", _shown(table)


def review_text(review: Review) -> str:
    simulated = ["Simulated data, or a model of it."] * review.simulated
    tables = [f"\n{title}\n{table.to_string(index=False)}" for title, table in sections(review)]
    ending = [f"\nBrackets are 95% intervals. {ENERGY}", *map(str, review.provenance)]
    return "\n".join([*simulated, *headline(review), *tables, *ending])


def write_review(review: Review, path: Path) -> None:
    from meterhound.reports.page import Page, new_figure  # only a page needs the plotting library

    page = Page("Review of the visits", review.simulated, review.provenance).bullets(headline(review))
    figure, axes = new_figure(2)
    for axis, table in zip(axes, (review.lists, review.tiers), strict=True):
        places = range(len(table))
        axis.vlines(places, table["hit_rate_low"], table["hit_rate_high"])
        axis.plot(places, table["hit_rate"], "o", label="found")
        axis.plot(places, table["forecast"], "x", label="forecast")
        axis.set_xticks(places, table.iloc[:, 0], rotation=45 * (len(table) > 6), parse_math=False)
        axis.set(xlabel=table.columns[0].capitalize(), xlim=(-0.5, len(table) - 0.5), ylim=(-0.03, 1.03))
    axes[0].set(ylabel="Hit rate")
    axes[0].legend()
    page.figure(figure, f"Bars and brackets are 95% intervals. {ENERGY}")
    for title, table in sections(review):
        page.heading(title).table(table)
    if count := len(review.open):
        page.heading(f"Still open: {count:,}" + f", of which the oldest {SHOWN_OPEN}" * (count > SHOWN_OPEN))
        page.table(review.open.head(SHOWN_OPEN).set_axis(["Customer", "Period"], axis=1))
    page.write(path, "review")
