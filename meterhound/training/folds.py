"""One model's sitting of one exam: trained, its threshold frozen, and then marked."""

from dataclasses import dataclass

import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from meterhound.config.compose import Config
from meterhound.evaluation.evaluator import Evaluator, Metrics, headline_rows, scored_rows
from meterhound.training.examiner import prefixed
from meterhound.training.fit import Fit


@dataclass(frozen=True)
class FoldResult:
    data: MeterDataModule
    fit: Fit
    evaluator: Evaluator
    rows: dict[str, pd.DataFrame]  # scored, by part

    @property
    def final_split(self) -> str:
        return "test" if "test" in self.rows else "val"

    def metrics(self) -> Metrics:
        figures: Metrics = {}
        for part, rows in self.rows.items():
            figures |= prefixed(part, self.evaluator.everything(rows, self.data.breakdowns))
        return figures


def count_thieves(data: MeterDataModule, part: str) -> int:
    """Customers with theft in a part. A part that lacks thieves or honest rows cannot be marked, and is refused."""
    rows = headline_rows(data.split(part).rows)
    theft = rows["label"] == len(data.causes)
    if theft.all() or not theft.any():
        lacking = "honest customers" if theft.any() else "thefts"
        raise InputError(f"The {part} part has no {lacking}. Bring more labelled data, or raise data.{part}_share.")
    return rows.loc[theft, "customer"].nunique()


def evaluate_fold(config: Config, data: MeterDataModule, fit: Fit, with_test: bool) -> FoldResult:
    rows = {"val": fit.validation}
    evaluator = Evaluator.fitted(config, rows["val"])
    if with_test:
        rows["test"] = scored_rows(fit.model, data.samples("test"))
    return FoldResult(data, fit, evaluator, rows)
