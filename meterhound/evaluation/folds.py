"""One trained model on one split of the data: its threshold is frozen on validation, and then it is measured."""

from dataclasses import dataclass

import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.errors import InputError
from meterhound.evaluation.evaluator import Evaluator, Metrics, headline_rows, prefixed


@dataclass(frozen=True)
class FoldResult:
    data: MeterDataModule
    evaluator: Evaluator
    rows: dict[str, pd.DataFrame]  # scored, by split
    history: pd.DataFrame  # a row for each epoch
    best_epoch: int

    @property
    def final_split(self) -> str:
        return "test" if "test" in self.rows else "val"

    def metrics(self) -> Metrics:
        metrics: Metrics = {}
        for split, rows in self.rows.items():
            metrics |= prefixed(split, self.evaluator.everything(rows, self.data.breakdowns))
        return metrics


def count_thieves(data: MeterDataModule, split: str) -> int:
    """Customers with theft in a split. One that lacks thieves or honest rows cannot be measured, and is refused."""
    rows = headline_rows(data.split(split).rows)
    theft = rows["label"] == len(data.causes)
    if theft.all() or not theft.any():
        lacking = "honest customers" if theft.any() else "thefts"
        raise InputError(f"The {split} split has no {lacking}. Bring more labelled data, or raise data.{split}_share.")
    return rows.loc[theft, "customer"].nunique()
