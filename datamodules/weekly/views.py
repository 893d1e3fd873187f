"""The values of `data.features`: what a model is shown of a week."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from datamodules.batch import Batch
from datamodules.weekly.calendar import fill_gaps
from datamodules.weekly.hand_features import hand_features
from datamodules.weekly.long_term import long_term

# These see the scored weeks alone, [rows, 7, 48].
WEEK_VIEWS: dict[str, Callable[[Tensor], Batch]] = {
    "paper": lambda weeks: {"week": fill_gaps(weeks)},
    "hand": lambda weeks: {"features": torch.from_numpy(hand_features(fill_gaps(weeks).cpu().numpy()))},
}

# These see [customers, weeks, 7, 48], its calendar, the scored (customers, weeks) and the encoders.
HISTORY_VIEWS: dict[str, Callable[[Tensor, pd.PeriodIndex, tuple[Tensor, ...], dict[str, Any]], Batch]] = {
    "long_term": long_term,
}


def fit_view(view: str, weeks: np.ndarray, periods: pd.PeriodIndex) -> dict[str, Any]:
    return {}
