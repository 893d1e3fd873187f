"""`meterhound compare`: a leaderboard, in the terminal and as a page."""

from pathlib import Path
from typing import Any

from datamodules.errors import InputError
from meterhound.evaluation.leaderboard import Leaderboard, run_folders
from meterhound.loading import loading_libraries
from meterhound.reports.leaderboard import exam_line, leaderboard_page, ranking_table
from meterhound.runs.output_files import prepare_page
from meterhound.threads import sharing_cores


def print_ranking(board: Leaderboard) -> None:
    print(exam_line(board))
    print(ranking_table(board).set_axis(range(1, len(board.entries) + 1)).to_string())


def compare(runs: list[Path], metric: str | None, out: Path, on: Path | None, **later: Any) -> None:
    if on is None and (given := [name for name, value in later.items() if value not in (None, [])]):
        raise InputError(f"--{given[0]} goes with --on DATA.")
    prepare_page(out, "leaderboard")
    if on is None:
        board = Leaderboard.of(runs, metric)
        print_ranking(board)
        page = leaderboard_page(board)
    else:
        with loading_libraries():  # torch, which runs that are only read do without
            from meterhound.evaluation.later_outcomes import LaterComparison
            from meterhound.reports.later_outcomes import comparison_page, comparison_text

        with sharing_cores():
            found = LaterComparison.of(run_folders(runs), on, metric, **later, scratch_in=out.parent, progress=True)
        print(comparison_text(found))
        page = comparison_page(found)
    page.write(out, "leaderboard")
    print(f"Wrote {out}.")
