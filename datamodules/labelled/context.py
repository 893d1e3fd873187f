"""A customer's series beside those of the training population."""

from typing import Any

import numpy as np

from datamodules.labelled.features import in_blocks, relative_use, steps
from datamodules.labelled.statistics import centred, correlation, mean, spread, stretch_means

STRETCHES = 48  # a longer series is averaged down to this many values
PATTERNS = 10


def _course(kwh: np.ndarray) -> np.ndarray:
    return stretch_means(relative_use(kwh), STRETCHES)


def _swings(kwh: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.tanh(2 * _course(kwh)))


def _silences(kwh: np.ndarray) -> np.ndarray:
    return centred(stretch_means(~(kwh > 0), STRETCHES))


# Neighbours share their weather and their collection faults, so they rise, fall and go silent together.
SHARED = {"swings": _swings, "silences": _silences}


def fit_population(kwh: np.ndarray) -> dict[str, Any]:
    """The population's mean course, and the main patterns of what its customers share."""
    patterns = {
        name: np.linalg.svd(in_blocks(values, kwh), full_matrices=False).Vh[:PATTERNS].tolist()
        for name, values in SHARED.items()
    }
    return {"course": np.nan_to_num(mean(in_blocks(_course, kwh).T)).tolist(), **patterns}


def context_features(kwh: np.ndarray, population: dict[str, Any]) -> np.ndarray:
    """[customers, features]."""
    course, usual = _course(kwh), np.array([population["course"]], np.float32)
    following = correlation(course, usual)
    return np.column_stack(
        [
            stretch_means(kwh, STRETCHES),
            course,
            following,
            following * spread(course),
            correlation(steps(course), steps(usual)),
            spread(course - usual),
            *(values(kwh) @ np.transpose(population[name]) for name, values in SHARED.items()),
        ]
    )
