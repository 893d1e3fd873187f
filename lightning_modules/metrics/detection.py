"""How well scores find thieves."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.functional.classification import binary_roc
from torchmetrics.utilities import dim_zero_cat


def bayesian_detection_rate(dr: float, fpr: float, prior: float) -> float:
    """The share of flagged samples that are thefts, where thefts are `prior` of all samples."""
    flagged = prior * dr + (1 - prior) * fpr
    return prior * dr / flagged if flagged else 0.0


def threshold_reaching(min_dr: float, scores: Tensor, theft: Tensor) -> float:
    """The highest threshold at which `score >= threshold` finds at least `min_dr` of the thefts."""
    ordered = scores[theft].sort(descending=True).values
    reached = torch.arange(1, len(ordered) + 1, dtype=torch.float64) / len(ordered) >= min_dr
    return float(ordered[reached][0])


def customer_list(scores: Tensor, theft: Tensor, customers: Tensor) -> tuple[Tensor, Tensor]:
    """Each customer once, best first: their highest score, and the chance that a visit then finds theft.

    Rows with equal scores share their hits, so that row order earns nothing.
    """
    known, customer = customers.unique(return_inverse=True)
    best = scores.new_full((len(known),), -torch.inf).scatter_reduce(0, customer, scores, "amax")
    at_best = scores == best[customer]
    hits = customer[at_best].bincount(theft[at_best].double()) / customer[at_best].bincount()
    levels, level, tied = best.unique(return_inverse=True, return_counts=True)
    shared = level.bincount(hits) / tied
    return levels.repeat_interleave(tied).flip(0), shared.repeat_interleave(tied).flip(0)


class DetectionMetrics(Metric):
    """DR, FPR and BDR at a threshold, and the metrics that need none. Both classes must be present."""

    full_state_update = False
    scores: list[Tensor]
    theft: list[Tensor]
    customers: list[Tensor]

    def __init__(self, threshold: float, prior: float, fpr: float, n: int, **options: Any) -> None:
        super().__init__(**options)
        self.threshold, self.prior, self.fpr, self.n = threshold, prior, fpr, n
        for state in ("scores", "theft", "customers"):
            self.add_state(state, [], dist_reduce_fx="cat")

    def update(self, scores: Tensor, theft: Tensor, customers: Tensor) -> None:
        self.scores.append(scores)
        self.theft.append(theft)
        self.customers.append(customers)

    def compute(self) -> dict[str, float]:
        scores, theft, customers = map(dim_zero_cat, (self.scores, self.theft, self.customers))
        flagged = (scores >= self.threshold).double()
        dr, fpr = float(flagged[theft].mean()), float(flagged[~theft].mean())

        # One sort serves AUROC, average precision and the fixed-FPR point.
        fprs, drs, _ = binary_roc(scores, theft.long(), validate_args=False)
        thefts, honest = int(theft.sum()), int((~theft).sum())
        found, false = (drs.double() * thefts).round(), (fprs.double() * honest).round()
        precision = found[1:] / (found[1:] + false[1:])

        hits = customer_list(scores, theft, customers)[1][: self.n]
        return {
            "dr": dr,
            "fpr": fpr,
            "bdr": bayesian_detection_rate(dr, fpr, self.prior),
            "dr_at_fpr": float(found[false / honest <= self.fpr].max()) / thefts,
            "auroc": float(torch.trapezoid(found, false)) / (thefts * honest),
            "average_precision": float((found.diff() * precision).sum()) / thefts,
            "top_n": float(hits.mean()),
            "top_n_ceiling": min(1.0, len(customers[theft].unique()) / len(hits)),
        }
