"""The weekly paper's comparison table and its plots of depth, from our own runs."""

import numpy as np
import pandas as pd

from meterhound.evaluation.leaderboard import FinishedRun, Leaderboard
from meterhound.reports.leaderboard import COLOUR, add_ranking, interval, metric_title
from meterhound.reports.page import Page, new_figure

METRICS = ("dr", "fpr", "bdr", "dr_at_fpr")


def comparison_table(board: Leaderboard) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": name,
            "Data": "simulated" if entry.facts["simulated"] else "real load",
            "Features": entry.config["data"]["features"],
            **{metric_title(board, metric): entry.value(metric) for metric in METRICS},
        }
        for name, entry in board.entries.items()
    )


def weekly_paper_page(board: Leaderboard, depths: dict[int, FinishedRun]) -> Page:
    page = Page("The weekly paper's comparison", board.leader.facts["simulated"])
    paper = depths[min(depths)].settings.paper
    page.text(
        f"{paper.protocol}. A customer's weeks are then on both sides of the split, so these are not field metrics."
    )
    page.heading("Models").table(comparison_table(board).drop(columns="Data"))
    page.text("The cascade reads raw readings, as published. Each baseline has its own default features.")

    figure, axes = new_figure(2)
    for axis, metric in zip(axes, ("dr", "fpr"), strict=True):
        middle, low, high = np.transpose([interval(entry, metric) for entry in depths.values()])
        axis.plot(list(depths), middle, "o-", color=COLOUR)
        axis.vlines(list(depths), low, high, COLOUR, alpha=0.5)
        axis.set(xticks=list(depths), xlabel="LSTMs in the cascade", ylabel=metric_title(board, metric))
    page.heading("Depth").figure(
        figure, "With 95% intervals. In the paper DR keeps rising with depth, and FPR falls until it turns up at 4."
    )
    add_ranking(page.heading("Ranking"), board)
    return page.heading("What departs from the paper").bullets(paper.departures)
