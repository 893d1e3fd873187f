"""The values of `data.features`: what a model is shown of a week."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from datamodules.batch import Batch
from datamodules.features.named import Features
from datamodules.samples import Inputs
from datamodules.weekly.calendar import fill_gaps
from datamodules.weekly.context import FEWEST_READINGS, context_features, less_season, usual_season, weekly_summaries
from datamodules.weekly.hand_features import hand_features
from datamodules.weekly.history import history_inputs, history_season
from datamodules.weekly.long_term import long_term


def _summaries(weeks: Tensor) -> Features:
    known = np.isnan(weeks.numpy()).mean(axis=(2, 3)) <= 1 - FEWEST_READINGS
    return weekly_summaries(fill_gaps(weeks).numpy(), known)


def _context(weeks: Tensor, periods: pd.PeriodIndex, index: tuple[Tensor, ...], encoders: dict[str, Any]) -> Inputs:
    summaries = _summaries(weeks)
    adjusted = less_season(summaries.values, periods, encoders["season"])
    return Inputs(features=context_features(summaries, adjusted, index[0].numpy(), index[1].numpy()))


def _paper_and_context(
    weeks: Tensor, periods: pd.PeriodIndex, index: tuple[Tensor, ...], encoders: dict[str, Any]
) -> Inputs:
    inputs = _context(weeks, periods, index, encoders)
    inputs.update(WEEK_VIEWS["paper"](weeks[index]))
    return inputs


# These see the scored weeks alone, [rows, 7, 48].
WEEK_VIEWS: dict[str, Callable[[Tensor], Batch]] = {
    "paper": lambda weeks: {"week": fill_gaps(weeks)},
    "hand": lambda weeks: Inputs(features=hand_features(fill_gaps(weeks).cpu().numpy())),
}

# These see [customers, weeks, 7, 48], its calendar, the scored (customers, weeks) and the encoders.
HISTORY_VIEWS: dict[str, Callable[[Tensor, pd.PeriodIndex, tuple[Tensor, ...], dict[str, Any]], Batch]] = {
    "long_term": long_term,
    "context": _context,
    "paper+context": _paper_and_context,
    "history": history_inputs,
}


def fit_view(view: str, weeks: Tensor, periods: pd.PeriodIndex) -> dict[str, Any]:
    if view == "history":
        return {"season": history_season(weeks, periods)}
    return {"season": usual_season(_summaries(weeks).values, periods)} if view.endswith("context") else {}
