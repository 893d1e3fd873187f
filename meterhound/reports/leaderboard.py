"""A leaderboard in words, and as a page."""

from typing import Any

import pandas as pd

from meterhound.evaluation.leaderboard import FinishedRun, Leaderboard
from meterhound.reports.page import Page, new_figure
from meterhound.reports.summary import headline_titles, metric_text
from meterhound.runs.provenance import Provenance

COLOUR = "#3b6ea5"


def metric_title(board: Leaderboard, metric: str) -> str:
    return headline_titles(board.leader.settings).get(metric, metric)


def exam_line(board: Leaderboard) -> str:
    leader = board.leader
    source = "simulated data" if leader.facts["simulated"] else leader.config["data"]["path"] or "DataFrames"
    split = (
        "the test split" if leader.split == "test" else "validation, which also chose the models and so is optimistic"
    )
    return f"Ranked on {source}, by {split}. Brackets are 95% intervals, resampled by customer."


def behind(gap: float, low: float, high: float, is_leader: bool) -> dict[str, str]:
    return {
        "Less the leader, paired": "" if is_leader else f"{gap:+.3f} ({low:+.3f} to {high:+.3f})",
        "Behind": "" if is_leader else "not shown" if low <= 0 <= high else "yes",
    }


def ranking_table(board: Leaderboard) -> pd.DataFrame:
    rows = []
    for (name, entry), (gap, low, high) in zip(board.entries.items(), board.gaps().to_numpy(), strict=True):
        rows.append(
            {
                "Run": name,
                metric_title(board, board.metric): metric_text(entry.metrics, f"{entry.split}/{board.metric}"),
                **behind(gap, low, high, entry is board.leader),
                "Training": f"{entry.facts['seconds']:,.1f} s",
            }
        )
    return pd.DataFrame(rows)


def interval(entry: FinishedRun, metric: str) -> list[float]:
    return [entry.value(metric + suffix) for suffix in ("", "_low", "_high")]


def _draw_intervals(axis: Any, names: list[str], values: pd.DataFrame) -> None:
    middle, low, high = values.to_numpy().T
    axis.hlines(range(len(names)), low, high, COLOUR)
    axis.plot(middle, range(len(names)), "o", color=COLOUR)
    axis.set_yticks(range(len(names)), names, parse_math=False)
    axis.set_ylim(len(names) - 0.5, -0.5)


def add_ranking(page: Page, board: Leaderboard) -> None:
    page.text(exam_line(board)).table(ranking_table(board))
    values = pd.DataFrame([interval(entry, board.metric) for entry in board.entries.values()])
    draw_gaps(page, list(board.entries), metric_title(board, board.metric), values, board.gaps())


def draw_gaps(page: Page, names: list[str], title: str, values: pd.DataFrame, gaps: pd.DataFrame) -> None:
    figure, (own, paired) = new_figure(2, height=1 + 0.3 * len(names))
    _draw_intervals(own, names, values)
    _draw_intervals(paired, [""] * len(names), gaps)
    paired.axvline(0, color="grey", linestyle=":")
    own.set(xlabel=title)
    paired.set(xlabel="Less the leader, paired")
    page.figure(
        figure,
        "A run is shown to be behind when its paired interval excludes zero. "
        "The intervals cover the choice of customers, and not the training seed.",
    )


def leaderboard_page(board: Leaderboard) -> Page:
    page = Page(
        "Leaderboard",
        board.leader.facts["simulated"],
        [Provenance.of_training(each.folder) for each in board.entries.values()],
    )
    add_ranking(page, board)
    reported = {
        name: title for name, title in headline_titles(board.leader.settings).items() if name in board.leader.resamples
    }
    alike = {name: title for name, title in reported.items() if board.measured_alike(name)}
    rows = [
        {"Run": run, **{title: entry.value(name) for name, title in alike.items()}}
        for run, entry in board.entries.items()
    ]
    page.heading("All metrics").table(pd.DataFrame(rows))
    if unlike := [name for name in reported if name not in alike]:
        page.text(f"Left out, because these runs measure them differently: {', '.join(unlike)}.")
    return page.heading("Folders").bullets([f"{name}: {entry.folder}" for name, entry in board.entries.items()])
