"""A paper's metrics beside ours, under its protocol and under our rules."""

import pandas as pd

from meterhound.evaluation.results import Results
from meterhound.reports.page import Page
from meterhound.reports.summary import headline_titles, metric_text

PAPER_TIERS = 6


def protocol_row(title: str, results: Results, names: list[str]) -> dict[str, str]:
    split, titles = results.first.final_split, headline_titles(results.settings)
    row = {"Protocol": title, **{titles[name]: metric_text(results.metrics, f"{split}/{name}") for name in names}}
    if results.settings.paper.tier_totals:
        tiers = results.tiers.head(PAPER_TIERS)
        hits = tiers["hits"].sum()
        row["Six tiers: hits, precision, recall"] = (
            f"{hits:.0f}, {hits / tiers['rows'].sum():.4f}, {tiers['recall'].iloc[-1]:.4f}"
        )
    return row


def add_protocols(page: Page, results: Results) -> None:
    paper = results.settings.paper
    if not paper.protocol:
        return
    rows = [*paper.reported, protocol_row(paper.protocol, results, paper.metrics)]
    for name, other in results.comparisons.items():
        rows.append(protocol_row(results.settings.comparisons[name].title, other, paper.metrics))
    page.heading("The paper, its protocol, and our rules").table(pd.DataFrame(rows))
    page.text("What departs from the paper:").bullets(paper.departures)
