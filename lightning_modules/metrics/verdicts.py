"""How well verdicts name the cause."""

import torch
from torch import Tensor
from torchmetrics.functional.classification import multiclass_confusion_matrix

from datamodules.batch import CAUSES, VERDICTS


def confusion(verdicts: Tensor, labels: Tensor) -> Tensor:
    """Counts of [true labels, VERDICTS]."""
    return multiclass_confusion_matrix(verdicts, labels, len(VERDICTS), validate_args=False)[: len(CAUSES) + 1]


def verdict_metrics(verdicts: Tensor, labels: Tensor) -> dict[str, float]:
    """A self-fault (undecided or conflict) names no cause, and so is a miss."""
    counts = confusion(verdicts, labels).double()
    causes = slice(1, len(CAUSES) + 1)
    right, true, named = counts.diagonal()[causes], counts.sum(1)[causes], counts.sum(0)[causes]
    per_cause = {"sensitivity": right / true, "precision": right / named, "f1": 2 * right / (true + named)}
    return {
        "macro_f1": float(per_cause["f1"].nan_to_num().mean()),
        "self_fault_rate": float(counts[:, causes.stop :].sum() / counts.sum()),
        **{
            f"{name}/{cause}": value
            for name, values in per_cause.items()
            for cause, value in zip(CAUSES, torch.nan_to_num(values).tolist(), strict=True)
        },
    }
