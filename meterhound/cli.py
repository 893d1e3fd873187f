"""The command line. Each command imports only what it uses, so that help and checks are quick."""

import argparse
import os
import sys
from pathlib import Path

from meterhound.loading import loading_libraries
from meterhound.signals import interruptible
from meterhound.threads import sharing_cores


def user_path(text: str) -> Path:
    return Path(text).expanduser()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("meterhound", description="Find electricity theft and faulty meters.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    reading = argparse.ArgumentParser(add_help=False)
    reading.add_argument("--read", action="append", default=[], metavar="KEY=VALUE", help="an option for reading DATA")

    commands.add_parser("train", help="train a detector, or search for one with -m; takes Hydra overrides")

    check = commands.add_parser("check", parents=[reading], help="show what is read from DATA, and what is dropped")
    check.add_argument("data", type=user_path, metavar="DATA")
    check.add_argument("--json", action="store_true")

    score = commands.add_parser("score", parents=[reading], help="rank the customers in DATA with a trained model")
    score.add_argument("run", type=user_path, metavar="RUN", help="a run or sweep folder")
    score.add_argument("data", type=user_path, metavar="DATA")
    score.add_argument("--out", type=user_path, default="suspects.csv", help=".csv, .parquet, .xlsx or .html")
    score.add_argument("--period", default="latest", help="latest, all, a month (2013-10) or a day of a week")
    score.add_argument("--top", type=int, metavar="N", help="only each period's first N suspects")
    score.add_argument("--rank-by", choices=["score", "kwh"], default="score", help="kwh: expected energy recovered")
    score.add_argument("--prevalence", type=float, help="the share of thieves that probabilities assume")
    score.add_argument("--hold-days", type=int, metavar="N", help="days off the list after a visit; by default 180")
    score.add_argument("--ray", metavar="ADDRESS", help="score partitions of the fleet on this Ray cluster")

    compare = commands.add_parser("compare", help="a leaderboard of runs evaluated on the same data")
    compare.add_argument("runs", type=user_path, nargs="+", metavar="RUN_OR_SWEEP")
    compare.add_argument("--metric", help="the metric to rank by; by default the first run's objective")
    compare.add_argument("--out", type=user_path, default="leaderboard.html")

    reproduce = commands.add_parser("reproduce", help="rebuild a paper's comparison table and plots")
    reproduce.add_argument("paper", choices=["weekly"])
    reproduce.add_argument("out", type=user_path, metavar="OUT")
    reproduce.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for train, such as data.path=DATA")

    simulate = commands.add_parser("simulate", help="write simulated example files")
    simulate.add_argument("task", metavar="TASK", help="weekly, monthly, tou, labelled, or one of your own")
    simulate.add_argument("out", type=user_path, metavar="OUT")
    simulate.add_argument("--customers", type=int)
    simulate.add_argument("--days", type=int, help="weekly, monthly and labelled")
    simulate.add_argument("--months", type=int, help="tou")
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
