"""One trained model on one split of the data: its threshold is frozen on validation, and then it is measured."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from datamodules.base import MeterDataModule
from datamodules.batch import VERDICTS
from datamodules.errors import InputError
from meterhound.evaluation.evaluator import Evaluator, Metrics, headline_rows, prefixed
from meterhound.scoring.options import period_names


@dataclass(frozen=True)
class FoldResult:
    data: MeterDataModule
    evaluator: Evaluator
    rows: dict[str, pd.DataFrame]  # scored, by split
    unseen: dict[str, pd.DataFrame]  # likewise, with the kinds of event that training left out
    history: pd.DataFrame  # a row for each epoch
    best_epoch: int

    @property
    def final_split(self) -> str:
        return "test" if "test" in self.rows else "val"

    def metrics(self) -> Metrics:
        metrics: Metrics = {}
        for split, rows in self.rows.items():
            metrics |= prefixed(split, self.evaluator.everything(rows, self.data.breakdowns, self.unseen.get(split)))
        return metrics

    def predictions(self) -> pd.DataFrame:
        """The scored rows, under the ids and periods that a list has."""
        frames = []
        for split, rows in self.rows.items():
            tables = self.data.split(split).tables
            names = {
                "split": split,
                "customer_id": tables.series.ids[rows["customer"]],
                "period": period_names(self.data.periods(tables))[rows["period"]],
                "label": np.array(["normal", *self.data.causes])[rows["label"]],
            }
            verdicts = {"verdict": np.array(VERDICTS)[rows["verdict"]]} if "verdict" in rows else {}
            frames.append(
                rows.assign(**names, **verdicts)[[*names, "theft", "score", *verdicts, *self.data.breakdowns]]
            )
        return pd.concat(frames, ignore_index=True)


def count_thieves(data: MeterDataModule, split: str) -> int:
    """Customers with theft in a split. One that lacks thieves or honest rows cannot be measured, and is refused."""
    rows = headline_rows(data.split(split).rows)
    theft = rows["label"] == len(data.causes)
    if theft.all() or not theft.any():
        lacking = "honest customers" if theft.any() else "thefts"
        raise InputError(f"The {split} split has no {lacking}. Bring more labelled data, or raise data.{split}_share.")
    return rows.loc[theft, "customer"].nunique()
