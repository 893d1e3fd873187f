"""A ranked list in tiers, and whether each is worth a visit."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import beta

from lightning_modules.metrics.detection import customer_list
from meterhound.evaluation.evaluator import columns, headline_rows

WORTH_A_VISIT = 0.2


def tier_table(rows: pd.DataFrame, ends: list[int]) -> pd.DataFrame:
    """Periods are pooled and a customer counts once. Recall is cumulative; the other columns are the tier's own."""
    rows = headline_rows(rows)
    scores, hits = (values.numpy() for values in customer_list(*columns(rows, "score", "theft", "customer")))
    # A thief is found once the list reaches a period in which they stole, though an honest one may have scored higher.
    best_theft = rows[rows["theft"]].groupby("customer")["score"].max().to_numpy()
    ahead, through = (np.searchsorted(-scores, -best_theft, side) for side in ("left", "right"))
    edges = [0, *(end for end in ends if end < len(scores)), len(scores)]
    tiers = []
    for tier, (start, end) in enumerate(pairwise(edges), start=1):
        size, found = end - start, float(hits[start:end].sum())
        at_least = float(np.nan_to_num(beta.ppf(0.05, found, size - found + 1)))  # Clopper-Pearson, one-sided 95%
        tiers.append(
            {
                "tier": tier,
                "rows": size,
                "lowest_score": float(scores[end - 1]),
                "hits": round(found, 1),
                "precision": found / size,
                "precision_at_least": at_least,
                "recall": float(np.where(through <= end, 1, (end - ahead).clip(0) / (through - ahead).clip(1)).mean()),
                "worth_a_visit": at_least >= WORTH_A_VISIT,
            }
        )
    return pd.DataFrame(tiers)
