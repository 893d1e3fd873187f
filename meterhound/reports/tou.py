"""The time-of-use report's own sections: causes, self-faults, and the paired test against a plain rule."""

import numpy as np
import pandas as pd
import torch
from scipy.stats import ttest_rel

from datamodules.batch import CAUSES, VERDICTS
from datamodules.splits import sites
from datamodules.tou.change_rule import rule_verdicts
from datamodules.tou.module import TouData
from lightning_modules.metrics.verdicts import confusion, verdict_metrics
from meterhound.evaluation.evaluator import columns
from meterhound.evaluation.folds import FoldResult
from meterhound.evaluation.results import Results
from meterhound.reports.page import Page, new_figure
from meterhound.reports.summary import metric_text
from meterhound.reports.task_sections import add_task_sections

RULE_THRESHOLDS = np.arange(1.1, 3.01, 0.1)


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def best_rule_threshold(fold: FoldResult) -> float:
    """The rule is tuned as the model is: for macro F1 on validation."""
    split = fold.data.split("val")
    (labels,) = columns(split.rows, "label")
    scores = [verdict_metrics(torch.tensor(rule_verdicts(split, each)), labels)["macro_f1"] for each in RULE_THRESHOLDS]
    return float(RULE_THRESHOLDS[np.argmax(scores)])


def paired_test(right: pd.DataFrame) -> dict[str, float]:
    """`right` has `site`, and whether the `model` and the `rule` were right. A site's months are not independent,
    so the pairs are the sites' counts.
    """
    counts = right.groupby("site")[["model", "rule"]].sum()
    varies = (counts["model"] - counts["rule"]).nunique() > 1
    t, p = ttest_rel(counts["model"], counts["rule"]) if varies else (np.nan, np.nan)
    model, rule = right["model"].mean(), right["rule"].mean()
    return {"Months": len(right), "Model": model, "Rule": rule, "Difference": model - rule, "t": t, "p": p}


def add_rule_comparison(page: Page, fold: FoldResult) -> None:
    split, rows = fold.data.split(fold.final_split), fold.rows[fold.final_split]
    threshold, label = best_rule_threshold(fold), rows["label"]
    site, rule = sites(split.tables)[rows["customer"]], rule_verdicts(split, threshold)
    right = pd.DataFrame({"site": site, "model": rows["verdict"] == label, "rule": rule == label})
    groups = {title(cause): label == index for index, cause in enumerate(CAUSES, 1)}
    groups |= {"All events": label > 0, "Normal months": label == 0}
    page.heading("Against a change-threshold rule").table(
        pd.DataFrame({"Share named rightly": name, **paired_test(right[own])} for name, own in groups.items())
    )
    page.text(
        f"The rule calls a stopped register a fault, import above {threshold:.1f} times last month's a load change, "
        f"and import below 1/{threshold:.1f} of it theft. That factor did best on validation. The test is a paired "
        "t-test, with one pair for each site or lone meter."
    )


@add_task_sections.register
def add_tou_sections(data: TouData, page: Page, results: Results) -> None:
    fold, split = results.first, results.first.final_split
    metrics = [
        {"Cause": title(cause)}
        | {
            title(name): metric_text(results.metrics, f"{split}/{name}/{cause}")
            for name in ("sensitivity", "precision", "f1")
        }
        for cause in CAUSES
    ]
    page.heading("By cause").table(pd.DataFrame(metrics))

    counts = confusion(*columns(fold.rows[split], "verdict", "label")).numpy()
    names = [title(verdict) for verdict in VERDICTS]
    page.heading("Confusion matrix").table(pd.DataFrame(counts, names[: len(counts)], names).reset_index(names="Truth"))
    page.text(f"Months of the {split} split, by verdict. Undecided and conflict are self-faults, and count as misses.")

    history = fold.history
    if len(history) > 1:
        figure, (axis,) = new_figure(height=2.4)
        axis.plot(history["epoch"] + 1, 100 * history["val/self_fault_rate"], ".-")
        axis.axvline(fold.best_epoch + 1, color="grey", linestyle=":")
        axis.set(xlabel="Epoch", ylabel="Self-faults, % of months", ylim=0)
        page.heading("Self-faults over training").figure(figure, "On validation. The dotted line is the epoch kept.")
    add_rule_comparison(page, fold)
