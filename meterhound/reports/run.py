"""A run's report.html."""

from pathlib import Path

import numpy as np
import pandas as pd
from omegaconf import OmegaConf
from sklearn.metrics import precision_recall_curve, roc_curve

from datamodules.cases import visit_findings
from meterhound.config.compose import Config
from meterhound.evaluation.evaluator import headline_rows
from meterhound.evaluation.results import Results
from meterhound.evaluation.tiers import WORTH_A_VISIT
from meterhound.reports import labelled, tou, weekly  # noqa: F401  # they register their sections
from meterhound.reports.page import Page, new_figure
from meterhound.reports.protocols import add_protocols
from meterhound.reports.summary import headline_table, headline_titles
from meterhound.reports.task_sections import add_task_sections
from meterhound.runs.provenance import Provenance


def write_run_report(results: Results, config: Config, path: Path) -> None:
    data = results.first.data
    page = Page(f"{results.settings.name}: run report", data.tables.simulated, [Provenance.of_training(path.parent)])
    add_headline(page, results)
    add_protocols(page, results)
    add_curves(page, results)
    add_tiers(page, results)
    for column in data.breakdowns:
        add_breakdown(page, results, column, f"By {column}")
    add_unseen_kinds(page, results)
    add_task_sections(data, page, results)
    page.heading("Settings").code(OmegaConf.to_yaml(config)).write(path)


def add_headline(page: Page, results: Results) -> None:
    settings, fold = results.settings, results.first
    data, series = fold.data, fold.data.tables.series
    first, last = np.datetime_as_string(series.times[[0, -1]].astype("datetime64[D]"))
    sizes = ", ".join(f"{len(rows):,} {split} rows" for split, rows in fold.rows.items())
    page.text(f"{len(series.ids):,} customers, {first} to {last}, split by {data.settings.split}: {sizes}.")
    page.table(headline_table(settings, results.metrics))
    origin = (
        f"reaches DR {settings.objective.min_dr:g} on validation, and is then frozen"
        if settings.threshold is None
        else "was set in the config"
    )
    notes = [
        f"The threshold, {fold.evaluator.threshold:.4g}, {origin}.",
        "Brackets are 95% intervals, resampled by customer.",
    ]
    if len(results.folds) > 1:
        notes.append(
            f"Metrics are the mean ± spread of {len(results.folds)} splits. Plots and the saved model are the first's."
        )
    if fold.final_split == "val":
        notes.append(
            "There is no test split. Validation chose the weights and the threshold, so its metrics are optimistic."
        )
    notes += results.notes + data.findings() + visit_findings(data.tables, data.known_to("train")[1].sum(axis=1) > 0)
    notes += [f"On reading: {note}: {count:,}." for note, count in data.tables.notes.items()]
    page.bullets(notes)


def add_curves(page: Page, results: Results) -> None:
    fold = results.first
    rows, history = headline_rows(fold.rows[fold.final_split]), fold.history
    figure, (roc, precision_recall, *learning) = new_figure(3 if len(history) > 1 else 2)
    fpr, dr, _ = roc_curve(rows["theft"], rows["score"])
    roc.plot(fpr, dr)
    flagged = rows["score"] >= fold.evaluator.threshold
    roc.plot(flagged[~rows["theft"]].mean(), flagged[rows["theft"]].mean(), "o", label="threshold")
    roc.set(xscale="log", xlim=(1e-3, 1), ylim=(0, 1.02), xlabel="False-positive rate", ylabel="Detection rate")
    roc.legend(loc="lower right")
    precision, recall, _ = precision_recall_curve(rows["theft"], rows["score"], drop_intermediate=True)
    precision_recall.step(recall, precision, where="post")
    precision_recall.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
    for axis in learning:
        for name in history.columns.intersection(["train/loss", f"val/{results.settings.monitor}"]):
            known = history.dropna(subset=name)
            axis.plot(known["epoch"] + 1, known[name], ".-", label=name)
        axis.axvline(fold.best_epoch + 1, color="grey", linestyle=":", label="kept")
        axis.set(xlabel="Epoch")
        axis.legend()
    page.heading("Curves").figure(figure, f"Detection on the {fold.final_split} split.")


def add_tiers(page: Page, results: Results) -> None:
    table = results.tiers.assign(
        hits=results.tiers["hits"].map("{:g}".format),
        worth_a_visit=results.tiers["worth_a_visit"].map({True: "yes", False: "not shown"}),
    )
    page.heading("Tiers").table(table.rename(columns=lambda name: name.replace("_", " ").capitalize()))
    page.text(
        f"Each customer counts once, at their highest score in the {results.first.final_split} split. Recall is "
        f"cumulative. A tier is worth a visit if its precision is at least {WORTH_A_VISIT:.0%} with 95% confidence."
    )


def add_breakdown(page: Page, results: Results, column: str, heading: str) -> None:
    titles = headline_titles(results.settings) | {"sensitivity": "Cause named rightly"}
    by_value: dict[str, dict[str, float]] = {}
    for key, value in results.per_fold.mean().items():
        split, name, *by = key.split("/", 3)
        if split == results.first.final_split and by[:1] == [column]:
            by_value.setdefault(by[1], {})[titles[name]] = value
    if by_value.keys() - {"all"}:
        table = pd.DataFrame.from_dict(by_value, orient="index").reset_index(names=column.capitalize())
        page.heading(heading).table(table)


def add_unseen_kinds(page: Page, results: Results) -> None:
    split = results.first.final_split
    if (rows := results.first.unseen.get(split)) is not None:
        add_breakdown(page, results, "kind", "Kinds left out of training")
        page.text(
            f"These were injected into another copy of the {split} split, and into no training sample. They struck "
            f"{rows.loc[rows['label'] > 0, 'customer'].nunique():,} customers. Real thieves have ways of their own, "
            "so expect the field to be nearer to these figures than to those for the kinds that were trained on."
        )
