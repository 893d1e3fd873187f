"""The command line. Each command imports only what it uses, so that help and checks are quick."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from meterhound.loading import loading_libraries
from meterhound.signals import interruptible
from meterhound.threads import sharing_cores


def user_path(text: str) -> Path:
    return Path(text).expanduser()


def names(text: str) -> list[str]:
    return [name for name in text.split(",") if name.strip()]


def add_campaign(commands: Any, reading: argparse.ArgumentParser) -> None:
    scoring = argparse.ArgumentParser(add_help=False, parents=[reading])
    scoring.add_argument("run", type=user_path, metavar="RUN", help="a run or sweep folder")
    scoring.add_argument("data", type=user_path, metavar="DATA")
    scoring.add_argument("--period", default="latest", help="latest, all, a month (2013-10) or a day of a week")
    scoring.add_argument("--prevalence", type=float, help="the share of thieves; by default it is estimated")
    scoring.add_argument("--hold-days", type=int, metavar="N", help="days off the list after a visit; by default 180")
    scoring.add_argument(
        "--lists", type=user_path, action="append", metavar="PATH", help="earlier lists, whose visits correct the odds"
    )
    scoring.add_argument("--ray", metavar="ADDRESS", help="score partitions of the fleet on this Ray cluster")

    score = commands.add_parser("score", parents=[scoring], help="rank the customers in DATA with a trained model")
    score.add_argument("--out", type=user_path, default="suspects.csv", help=".csv, .parquet, .xlsx or .html")
    score.add_argument("--top", type=int, metavar="N", help="at most N visits in each period")
    score.add_argument("--rank-by", choices=["score", "kwh"], help="kwh: expected energy recovered")
    score.add_argument("--price", type=float, help="of one kWh; ranks by expected gain, and lists the visits that pay")
    score.add_argument("--visit-cost", type=float, metavar="COST", help="of one visit, in the same money")
    score.add_argument(
        "--recovery-months", type=float, metavar="N", help="of loss that a catch recovers; by default 12"
    )
    score.add_argument("--explore", type=float, metavar="SHARE", help="of the visits, drawn at random")
    score.add_argument("--seed", type=int, help="of that draw")
    score.add_argument("--columns", type=names, metavar="A,B", help="of the customers table, in place of all")
    score.add_argument("--split-by", metavar="COLUMN", help="also write a list for each value, such as each office")

    areas = commands.add_parser("areas", parents=[scoring], help="rank transformer areas by their unexplained energy")
    areas.add_argument("--out", type=user_path, default="areas.csv", help=".csv, .parquet, .xlsx or .html")
    areas.add_argument("--faults", type=user_path, metavar="FILE", help="also write the faults found, as work orders")
    areas.add_argument("--top", type=int, metavar="N", help="only each period's first N areas")

    review = commands.add_parser("review", parents=[reading], help="set past lists against what their visits found")
    review.add_argument("lists", type=user_path, nargs="+", metavar="LIST", help="a list, or a folder of them")
    review.add_argument("data", type=user_path, metavar="DATA")
    review.add_argument("--by", type=names, action="extend", metavar="A,B", help="columns of the customers table")
    review.add_argument("--out", type=user_path, help="also write a page, as .html")
    review.add_argument("--json", action="store_true", dest="as_json")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("meterhound", description="Find electricity theft and faulty meters.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    reading = argparse.ArgumentParser(add_help=False)
    reading.add_argument("--read", action="append", default=[], metavar="KEY=VALUE", help="an option for reading DATA")

    commands.add_parser("train", help="train a detector, or search for one with -m; takes Hydra overrides")

    check = commands.add_parser("check", parents=[reading], help="show what is read from DATA, and what is dropped")
    check.add_argument("data", type=user_path, metavar="DATA")
    check.add_argument("--json", action="store_true")

    add_campaign(commands, reading)

    compare = commands.add_parser("compare", parents=[reading], help="a leaderboard of runs on the same data")
    compare.add_argument("runs", type=user_path, nargs="+", metavar="RUN_OR_SWEEP")
    compare.add_argument("--metric", help="the metric to rank by; by default the first run's objective")
    compare.add_argument("--on", type=user_path, metavar="DATA", help="judge the saved models on later outcomes")
    compare.add_argument("--since", metavar="DATE", help="with --on: only the outcomes from this day on")
    compare.add_argument("--top", type=int, metavar="N", help="with --on: the length of a list; by default 100")
    compare.add_argument("--out", type=user_path, default="leaderboard.html")

    reproduce = commands.add_parser("reproduce", help="rebuild a paper's comparison table and plots")
    reproduce.add_argument("paper", choices=["weekly"])
    reproduce.add_argument("out", type=user_path, metavar="OUT")
    reproduce.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for train, such as data.path=DATA")

    simulate = commands.add_parser("simulate", help="write simulated example files")
    simulate.add_argument("task", metavar="TASK", help="weekly, monthly, tou, billing, labelled, or one of your own")
    simulate.add_argument("out", type=user_path, metavar="OUT")
    simulate.add_argument("--customers", type=int)
    simulate.add_argument("--days", type=int, help="weekly, monthly and labelled")
    simulate.add_argument("--months", type=int, help="tou and billing")
    simulate.add_argument("--rough", action="store_true", default=None, help="monthly: with the faults of real records")
    simulate.add_argument("--seed", type=int)

    dashboard = commands.add_parser("dashboard", help="create a saved W&B dashboard for searches")
    dashboard.add_argument("--entity", default=os.environ.get("WANDB_ENTITY"), help="a W&B user or team")
    dashboard.add_argument("--project", default=os.environ.get("WANDB_PROJECT"), help="by default, meterhound")
    dashboard.add_argument("--spec", action="store_true", help="print the dashboard; send nothing")
    return parser


def dispatch(arguments: list[str]) -> None:
    if arguments[:1] == ["train"]:
        from meterhound.commands.train import train

        return train(arguments[1:])

    options = vars(build_parser().parse_args(arguments))
    match options.pop("command"):
        case "check":
            from meterhound.commands.check import check

            check(options["data"], options["read"], options["json"])
        case "score":
            with loading_libraries():
                from meterhound.commands.score import score

            with sharing_cores():
                score(**options)
        case "areas":
            with loading_libraries():
                from meterhound.commands.areas import areas

            with sharing_cores():
                areas(**options)
        case "review":
            from meterhound.commands.review import review

            review(**options)
        case "compare":
            with loading_libraries():
                from meterhound.commands.compare import compare

            compare(**options)
        case "reproduce":
            with loading_libraries():
                from meterhound.commands.reproduce import reproduce_weekly

            with sharing_cores():
                reproduce_weekly(options["out"], options["overrides"])
        case "simulate":
            from meterhound.commands.simulate import simulate

            simulate(**options)
        case "dashboard":
            from meterhound.commands.dashboard import create_dashboard

            create_dashboard(options["entity"], options["project"], options["spec"])


def main(arguments: list[str] | None = None) -> None:
    try:
        with interruptible():
            dispatch(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from meterhound.errors import explanation

        if (message := explanation(error)) is None:
            raise
        sys.exit(f"meterhound: {message}")
