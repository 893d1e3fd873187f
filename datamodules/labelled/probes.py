"""Two questions that quick boosted trees answer: who was inspected, and what the traces of catches are worth."""

from collections.abc import Callable, Mapping

import lightgbm
import numpy as np
import pandas as pd
import torch

QUICK = {"objective": "binary", "num_leaves": 12, "feature_fraction": 0.3, "lambda_l2": 30, "max_bin": 31}
TREES = 100
HEAVIEST = 10  # times the mean weight
TELLING_LIFT, TELLING_ERRORS = 1.5, 3
TELLING_GAP = 0.05  # a rarer trace is worth less than the history that cutting it away would cost everyone


def quick_trees(features: np.ndarray, label: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    fixed = {"verbosity": -1, "deterministic": True, "force_col_wise": True, "num_threads": torch.get_num_threads()}
    booster = lightgbm.train(QUICK | fixed, lightgbm.Dataset(features, label), TREES)
    return lambda others: np.asarray(booster.predict(others, num_threads=fixed["num_threads"]))


def population_weights(labelled: np.ndarray, others: np.ndarray, others_each: float, power: float) -> np.ndarray:
    """For each row of `labelled`, one over its chance of having a label, to this power, and with a mean of 1.

    Each row of `others` stands for `others_each` customers without one. Each half is judged by trees from the other.
    """
    features, has_label = np.vstack([labelled, others]), np.arange(len(labelled) + len(others)) < len(labelled)
    chance, half = np.zeros(len(features)), np.arange(len(features)) % 2 == 0
    for own in (half, ~half):
        chance[own] = quick_trees(features[~own], has_label[~own])(features[own])
    chance = chance[has_label].clip(1e-6)
    weights = (1 + others_each * (1 - chance) / chance) ** power
    weights = weights.clip(max=HEAVIEST * weights.mean())
    return weights / weights.mean()


def trace_table(traces: Mapping[str, np.ndarray], label: np.ndarray) -> pd.DataFrame:
    """By kind: the shares of `thieves` and of `honest` customers who show it, and whether that is `telling`."""
    shown = pd.DataFrame(traces).notna()
    thieves, honest, everyone = shown[label == 1].mean(), shown[label == 0].mean(), shown.mean()
    error = np.sqrt(everyone * (1 - everyone) * (1 / max(label.sum(), 1) + 1 / max((1 - label).sum(), 1)))
    telling = (thieves > TELLING_LIFT * honest) & (thieves - honest > np.maximum(TELLING_ERRORS * error, TELLING_GAP))
    return pd.DataFrame({"thieves": thieves, "honest": honest, "telling": telling})
