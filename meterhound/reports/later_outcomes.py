"""A comparison on later outcomes, in words and as a page."""

from collections.abc import Iterator

import pandas as pd

from meterhound.evaluation.later_outcomes import LaterComparison
from meterhound.reports.leaderboard import behind, draw_gaps
from meterhound.reports.page import Page

EVERYONE = (
    "Whoever was not visited counts as honest. That favours the model that chose the visits, usually the older one: "
    "its suspects were checked, and another's were not. So a challenger that leads here is better, and one that "
    "trails may still be."
)
VISITED = (
    "Every outcome here is known, but the model that chose the visits already liked all these customers, so it has "
    "little left to tell them apart by. That favours its challengers. Trust a change of model when both tables agree. "
    "Random visits, from `score --explore`, lessen both biases."
)


def opening(found: LaterComparison) -> str:
    return "Simulated data. " * found.simulated + (
        f"Judged on {found.visits:,} outcomes from {found.since} on, {found.thefts:,} of them thefts, which no model "
        "was trained on. Each is set against the scores of the period before it. Brackets are 95% intervals, "
        "resampled by customer."
    )


def _titles(found: LaterComparison) -> dict[str, str]:
    return {"average_precision": "Average precision", "auroc": "AUROC", "top_n": f"Found in the top {found.top}"}


def _shown(table: pd.DataFrame, metric: str, titles: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Run": row["run"],
            titles[metric]: f"{row[metric]:.3f} ({row['low']:.3f} to {row['high']:.3f})",
            **behind(row["gap"], row["gap_low"], row["gap_high"], is_leader=not place),
            **{title: f"{row[name]:.3f}" for name, title in titles.items() if name != metric and name in row},
            **({"Of that top, visited": f"{row['top_visited']:.0%}"} if "top_visited" in row else {}),
        }
        for place, row in table.iterrows()
    )


def _sections(found: LaterComparison) -> Iterator[tuple[str, pd.DataFrame, str, str]]:
    yield "Among all customers", found.everyone, found.metric, EVERYONE
    if found.visited is not None:
        yield "Among those who were visited", found.visited, "auroc", VISITED


def comparison_text(found: LaterComparison) -> str:
    tables = [
        f"\n{title}\n{_shown(table, metric, _titles(found)).to_string(index=False)}\n{bias}"
        for title, table, metric, bias in _sections(found)
    ]
    return "\n".join([opening(found), *found.notes, *tables])


def comparison_page(found: LaterComparison) -> Page:
    page = Page("Models on later outcomes", found.simulated, found.provenance).text(opening(found)).bullets(found.notes)
    for title, table, metric, bias in _sections(found):
        page.heading(title).text(bias).table(_shown(table, metric, _titles(found)))
        own, gaps = table[[metric, "low", "high"]], table[["gap", "gap_low", "gap_high"]]
        draw_gaps(page, list(table["run"]), _titles(found)[metric], own, gaps)
    return page
