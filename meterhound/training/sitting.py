"""One model's sitting of one exam: trained, its threshold frozen, and then marked."""

from dataclasses import dataclass

import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from meterhound.config import Config
from meterhound.evaluation import Marking, Metrics, headline_rows, scored_rows
from meterhound.training.examiner import prefixed
from meterhound.training.fit import Fit


@dataclass(frozen=True)
class Sitting:
    data: MeterDataModule
    fit: Fit
    marking: Marking
    rows: dict[str, pd.DataFrame]  # scored, by part

    @property
    def final_part(self) -> str:
        return "test" if "test" in self.rows else "val"

    def metrics(self) -> Metrics:
        figures: Metrics = {}
        for part, rows in self.rows.items():
            figures |= prefixed(part, self.marking.everything(rows, self.data.breakdowns))
        return figures


def count_thieves(data: MeterDataModule, part: str) -> int:
    """Customers with theft in a part. A part that lacks thieves or honest rows cannot be marked, and is refused."""
    rows = headline_rows(data.part(part).rows)
    theft = rows["label"] == len(data.causes)
    if theft.all() or not theft.any():
        lacking = "honest customers" if theft.any() else "thefts"
        raise InputError(f"The {part} part has no {lacking}. Bring more labelled data, or raise data.{part}_share.")
    return rows.loc[theft, "customer"].nunique()


def sit_exam(config: Config, data: MeterDataModule, fit: Fit, with_test: bool) -> Sitting:
    rows = {"val": fit.validation}
    marking = Marking.fitted(config, rows["val"])
    if with_test:
        rows["test"] = scored_rows(fit.model, data.samples("test"))
    return Sitting(data, fit, marking, rows)
