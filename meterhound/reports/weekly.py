"""The weekly report's own section: weeks before and after tampering."""

import numpy as np

from datamodules.weekly.calendar import as_weeks
from datamodules.weekly.module import WeeklyData
from meterhound.evaluation.results import Results
from meterhound.reports.page import Page, new_figure
from meterhound.reports.task_sections import add_task_sections

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@add_task_sections.register
def add_weekly_sections(data: WeeklyData, page: Page, results: Results) -> None:
    fold, split = results.first, results.first.final_split
    honest, recorded = (as_weeks(each(split).tables.series) for each in (data.recorded_split, data.split))
    modes = fold.rows[split].query("theft and not confirmed").groupby("mode", observed=True)
    figure, axes = new_figure(2, (len(modes) + 1) // 2, height=2)
    days = np.arange(honest[0, 0].size) / honest.shape[-1]
    for axis, (mode, rows) in zip(axes, modes, strict=False):
        typical = rows.sort_values("score").iloc[len(rows) // 2]
        for weeks, colour, label in ((honest, "#b6bec9", "used"), (recorded, "#c8402f", "recorded")):
            axis.plot(days, weeks[typical["customer"], typical["period"]].ravel(), colour, linewidth=0.9, label=label)
        axis.set_title(f"{mode}: score {typical['score']:.3f}", fontsize=10)
        axis.set(xticks=np.arange(7) + 0.5, xticklabels=DAYS, ylabel="kWh")
    for spare in axes[len(modes) :]:
        spare.remove()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    page.heading("Example weeks").figure(figure, "For each mode, the tampered week with the median score.")
