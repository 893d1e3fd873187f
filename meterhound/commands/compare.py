"""`meterhound compare`: a leaderboard, in the terminal and as a page."""

from pathlib import Path

from datamodules.errors import InputError
from meterhound.evaluation.leaderboard import FinishedRun, Leaderboard
from meterhound.reports.leaderboard import exam_line, leaderboard_page, ranking_table
from meterhound.runs.description import DESCRIPTION_FILE, find_run
from meterhound.runs.output_files import refuse_foreign


def runs_in(folder: Path) -> list[Path]:
    """A run, a search's winner, or each run of a plain grid or other folder of runs."""
    inside = sorted(path.parent for path in folder.glob(f"*/{DESCRIPTION_FILE}"))
    is_single = (folder / DESCRIPTION_FILE).exists() or folder / "best" in inside
    return [folder] if is_single or not inside else inside


def print_ranking(board: Leaderboard) -> None:
    print(exam_line(board))
    print(ranking_table(board).set_axis(range(1, len(board.entries) + 1)).to_string())


def compare(runs: list[Path], metric: str | None, out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The leaderboard is a page, so --out must end in .html, unlike {out}.")
    refuse_foreign(out, "leaderboard")
    folders = {find_run(run).resolve(): run for folder in runs for run in runs_in(folder)}
    entries = [FinishedRun.read(folder) for folder in folders.values()]
    goal = entries[0].settings.objective.metric
    metric = metric or (goal if isinstance(goal, str) else goal[0])
    board = Leaderboard.ranked(entries, metric.removeprefix(f"{entries[0].split}/"))
    print_ranking(board)
    out.parent.mkdir(parents=True, exist_ok=True)
    leaderboard_page(board).write(out, "leaderboard")
    print(f"Wrote {out}.")
