"""Headline metrics in words, for the terminal and the report."""

from collections.abc import Mapping

import pandas as pd

from meterhound.config.settings import EvaluationSettings, RunSettings


def headline_titles(settings: EvaluationSettings) -> dict[str, str]:
    goal = settings.objective
    return {
        "macro_f1": "Macro F1",
        "self_fault_rate": "Self-fault rate",
        "dr": "Detection rate (DR)",
        "fpr": "False-positive rate (FPR)",
        "bdr": f"BDR at a prior of {goal.prior:g}",
        "false_visits_per_thief": f"False visits per thief, if {settings.prevalence * 100:g}% steal",
        "dr_at_fpr": f"DR at {goal.fpr * 100:g}% FPR",
        "auroc": "AUROC",
        "average_precision": "Average precision",
        "top_n": f"Precision in the top {goal.n}",
        "top_n_ceiling": "… its ceiling",
        "map_at_100": "MAP@100",
        "map_at_200": "MAP@200",
    }


def metric_text(metrics: Mapping[str, float], key: str) -> str:
    text = f"{metrics[key]:.3f}"
    if f"{key}_std" in metrics:
        text += f" ± {metrics[f'{key}_std']:.3f}"
    if f"{key}_low" in metrics:
        text += f" ({metrics[f'{key}_low']:.3f} to {metrics[f'{key}_high']:.3f})"
    return text


def headline_table(settings: EvaluationSettings, metrics: Mapping[str, float]) -> pd.DataFrame:
    splits = {title: split for split, title in (("val", "Validation"), ("test", "Test")) if f"{split}/dr" in metrics}
    titles = {}
    for name, title in headline_titles(settings).items():
        titles[name] = title
        if name in ("macro_f1", "dr", "dr_at_fpr", settings.objective.metric):
            titles[f"{name}/unseen"] = "… on kinds left out of training"
        if name == "auroc":
            titles["auroc/traces"] = "… of which likely traces of past catches"
    return pd.DataFrame(
        {"Metric": title, **{column: metric_text(metrics, f"{split}/{name}") for column, split in splits.items()}}
        for name, title in titles.items()
        if all(f"{split}/{name}" in metrics for split in splits.values())
    )


def closing_summary(settings: RunSettings, source: str, metrics: Mapping[str, float]) -> str:
    table = headline_table(settings, metrics)
    width = table["Metric"].str.len().max()
    lines = [f"  {row[0]:<{width}}  {row[-1]}" for row in table.itertuples(index=False)]
    return "\n".join([f"{settings.name} on {source}: {table.columns[-1].lower()} split, with 95% intervals", *lines])
