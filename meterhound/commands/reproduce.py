"""`meterhound reproduce weekly`: the weekly paper's comparison of models, and of its cascade's depths."""

from pathlib import Path

from omegaconf import DictConfig

from datamodules.errors import InputError
from datamodules.exam_keys import EXAM_SETTINGS
from meterhound.config.compose import Config, compose, plain
from meterhound.evaluation.leaderboard import FinishedRun, Leaderboard
from meterhound.reports.weekly_paper import comparison_table, weekly_paper_page
from meterhound.runs.folder import METRICS_FILE
from meterhound.runs.output_files import refuse_foreign, replacing
from meterhound.training.run import run_experiment

DEPTHS = {1: [48], 2: [192, 48], 3: [240, 144, 48], 4: [288, 192, 96, 48]}
BASELINES = {
    "svm": ["model=svm"],
    "hierarchical_nn": ["model=hierarchical_nn"],
    "os_elm_sigmoid": ["model=os_elm", "model.activation=sigmoid"],
    "os_elm_rbf": ["model=os_elm", "model.activation=rbf"],
    "decision_tree": ["model=decision_tree"],
    "fuzzy": ["model=fuzzy"],
}
FIXED = ("model", "data", "experiment", "search", "name", "model.widths", "hydra")


def cascade_name(depth: int) -> str:
    return f"lstm_wnn_depth_{depth}"


def planned_runs(overrides: list[str]) -> dict[str, Config]:
    """Every model under the paper's protocol. Overrides of `model.*` are the cascade's alone."""
    keys = [override.partition("=")[0].lstrip("+~") for override in overrides]
    for key in keys:
        if key in FIXED or key.startswith("hydra."):
            raise InputError(f"reproduce chooses the models and their folders itself. Leave out {key}=.")
    paper = plain(compose(["experiment=paper_weekly", *overrides]))
    protocol = {key: paper["data"][key] for key in (*EXAM_SETTINGS, "tampering")}
    shared = [override for override, key in zip(overrides, keys, strict=True) if not key.startswith("model.")]

    runs = {}
    for name, choice in BASELINES.items():
        config = plain(compose([*choice, *shared]))
        if config["trainer"]["max_epochs"] != 1 and config["data"]["batch_size"] is None:
            config["trainer"]["max_epochs"] = 1  # fitted in one step
        runs[name] = config | {"data": config["data"] | protocol, "threshold": paper["threshold"]}
    for depth, widths in DEPTHS.items():
        runs[cascade_name(depth)] = paper | {"model": paper["model"] | {"widths": widths}, "comparisons": {}}
    return {name: config | {"name": name} for name, config in runs.items()}


def reproduce_weekly(out: Path, overrides: list[str]) -> None:
    """Repeating the command keeps the runs that finished."""
    runs = planned_runs(overrides)
    finished = [name for name in runs if (out / name / METRICS_FILE).exists()]
    report, comparison = out / "report.html", out / "comparison.csv"
    if any(FinishedRun.read(out / name).config != runs[name] for name in finished):
        raise InputError(f"{out} holds results from other settings. Choose another folder.")
    for path in (report, comparison):
        refuse_foreign(path)
    for number, (name, config) in enumerate(runs.items(), 1):
        if name not in finished:
            print(f"Training {name}, {number} of {len(runs)}.", flush=True)
            run_experiment(DictConfig(config), out / name)

    entries = {name: FinishedRun.read(out / name) for name in runs}
    board = Leaderboard.ranked(list(entries.values()), "dr_at_fpr")  # BDR alone would reward flagging one sure case
    table = comparison_table(board)
    with replacing(comparison) as draft:
        table.to_csv(draft, index=False)
    weekly_paper_page(board, {depth: entries[cascade_name(depth)] for depth in DEPTHS}).write(report)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(f"Saved in {out}. Open report.html there.")
