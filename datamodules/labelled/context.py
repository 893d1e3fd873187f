"""A customer's series beside those of the training population."""

from collections.abc import Callable
from typing import Any

import numpy as np

from datamodules.features.named import Columns
from datamodules.features.statistics import centred, correlation, mean, spread, steps, stretch_means
from datamodules.labelled.features import in_blocks, relative_use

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

    def whole(values: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return in_blocks(lambda block: {"stretch": values(block)}, kwh).values

    patterns = {name: np.linalg.svd(whole(each), full_matrices=False).Vh[:PATTERNS] for name, each in SHARED.items()}
    return {
        name: values.tolist() for name, values in {"course": np.nan_to_num(mean(whole(_course).T)), **patterns}.items()
    }


def context_features(kwh: np.ndarray, population: dict[str, Any]) -> Columns:
    course, usual = _course(kwh), np.array([population["course"]], np.float32)
    following = correlation(course, usual)
    return {
        "kwh": stretch_means(kwh, STRETCHES),
        "course": course,
        "following": following,
        "following_size": following * spread(course),
        "following_steps": correlation(steps(course), steps(usual)),
        "departure": spread(course - usual),
        **{name: values(kwh) @ np.transpose(population[name]) for name, values in SHARED.items()},
    }
