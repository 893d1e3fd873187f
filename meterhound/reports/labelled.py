"""The labelled report's own sections: shortcuts to the label, and the series that score highest."""

from datamodules.labelled.module import LabelledData
from meterhound.evaluation.results import Results
from meterhound.reports.page import Page, new_figure
from meterhound.reports.task_sections import add_task_sections

EXAMPLES = 3  # of each label


@add_task_sections.register
def add_labelled_sections(data: LabelledData, page: Page, results: Results) -> None:
    fold, split = results.first, results.first.final_split
    shortcuts = data.shortcuts()
    if len(shortcuts):
        table = shortcuts.assign(advice=shortcuts["advice"].astype(bool).map({True: "yes", False: "no"}))
        page.heading("Shortcuts to the label").table(table.set_axis(["Seen alone", "AUROC", "Worth checking"], axis=1))
        page.text("A small tree that sees nothing else, cross-validated within the training split. Chance is 0.5.")

    series, ranked = data.tables.series, fold.rows[split].sort_values("score", ascending=False)
    figure, axes = new_figure(2, EXAMPLES, height=1.8)
    for column, (theft, title, colour) in enumerate([(True, "Thief", "#c8402f"), (False, "Honest", "#3b6ea5")]):
        for axis, row in zip(axes[column::2], ranked[ranked["theft"] == theft].itertuples(), strict=False):
            axis.plot(series.times, series.values[row.customer, :, 0], ".-", color=colour, linewidth=0.8, markersize=2)
            axis.set_title(f"{title}: score {row.score:.3f}", fontsize=10)
            axis.set(xlim=series.times[[0, -1]], ylim=(0, None), ylabel="kWh")
            axis.set_xticks(
                series.times[[0, len(series.times) // 2, -1]], series.times[[0, len(series.times) // 2, -1]]
            )
    page.heading("Example series").figure(figure, f"The highest scores under each label in the {split} split.")
