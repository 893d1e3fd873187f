"""The sections for tasks with real labels: traces of catches, shortcuts to the label, and the highest scores."""

import numpy as np
import pandas as pd

from datamodules.labelled.customers import CustomerData, TraceCheck
from meterhound.evaluation.results import Results
from meterhound.reports.page import Page, new_figure
from meterhound.reports.task_sections import add_task_sections

EXAMPLES = 3  # of each label
MOST_TRACES = 10


def add_traces(page: Page, check: TraceCheck) -> None:
    kinds = check.kinds.query("thieves > 0").sort_values(["telling", "thieves"], ascending=False).head(MOST_TRACES)
    table = {
        "Likely trace": kinds.index,
        "Thieves": kinds["thieves"].map("{:.1%}".format),
        "Honest": kinds["honest"].map("{:.1%}".format),
        "Cut away": kinds["telling"].map({True: "yes", False: "no"}),
    }
    page.heading("Traces of catches").table(pd.DataFrame(table))
    page.text(
        "The share of the training customers who show each. Those that are clearly commoner among thieves are cut "
        "away for the headline's figure. That is an estimate: a thief who pauses leaves like signs, shorter "
        "histories say less, and traces of other kinds are missed."
    )


@add_task_sections.register
def add_labelled_sections(data: CustomerData, page: Page, results: Results) -> None:
    fold, split = results.first, results.first.final_split
    if (check := data.trace_check()) is not None:
        add_traces(page, check)
    shortcuts = data.shortcuts()
    if len(shortcuts):
        table = shortcuts.assign(advice=shortcuts["advice"].astype(bool).map({True: "yes", False: "no"}))
        page.heading("Shortcuts to the label").table(table.set_axis(["Seen alone", "AUROC", "Worth checking"], axis=1))
        page.text("A small tree that sees nothing else, cross-validated within the training split. Chance is 0.5.")

    series, ranked = data.split(split).tables.series, fold.rows[split].sort_values("score", ascending=False)
    figure, axes = new_figure(2, EXAMPLES, height=1.8)
    for column, (theft, title, colour) in enumerate([(True, "Thief", "#c8402f"), (False, "Honest", "#3b6ea5")]):
        for axis, row in zip(axes[column::2], ranked[ranked["theft"] == theft].itertuples(), strict=False):
            seen = series.times <= np.datetime64(data.periods(data.tables)[row.period].end_time, "D")
            axis.plot(
                series.times[seen],
                series.values[row.customer, seen, 0],
                ".-",
                color=colour,
                linewidth=0.8,
                markersize=2,
            )
            axis.set_title(f"{title}: score {row.score:.3f}", fontsize=10)
            axis.set(xlim=series.times[[0, -1]], ylim=(0, None), ylabel="kWh")
            axis.set_xticks(
                series.times[[0, len(series.times) // 2, -1]], series.times[[0, len(series.times) // 2, -1]]
            )
    page.heading("Example series").figure(figure, f"The highest scores under each label in the {split} split.")
