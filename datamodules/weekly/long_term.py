"""A week beside the customer's long-term consumption. What there is no history for is NaN."""

from typing import Any

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from datamodules.batch import Batch
from datamodules.samples import Inputs
from datamodules.weekly.calendar import fill_gaps
from datamodules.weekly.hand_features import LOAD_FLOOR, hand_features

MONTHS = 6
WEEKS_PER_MONTH = 4


def log_kwh(kwh: Tensor) -> Tensor:
    return (kwh.clamp(min=0) + LOAD_FLOOR).log()


def earlier_weeks(values: Tensor, index: tuple[Tensor, ...], count: int) -> Tensor:
    """[customers, weeks, n] → [rows, n, count]: the weeks before each indexed week, oldest first."""
    return functional.pad(values, (0, 0, count, 0), value=torch.nan).unfold(1, count, 1)[index]


def long_term(weeks: Tensor, periods: pd.PeriodIndex, index: tuple[Tensor, ...], encoders: dict[str, Any]) -> Batch:
    """[customers, weeks, 7, 48] → each scored week's summaries, and its change from the last six months."""
    hours = weeks.nanmean(2).unflatten(-1, (24, -1)).nanmean(-1)
    past = earlier_weeks(hours, index, MONTHS * WEEKS_PER_MONTH)
    months = log_kwh(past.nanmean(1).unflatten(-1, (MONTHS, -1)).nanmean(-1))
    usual = log_kwh(past.nanmean(2))

    week = fill_gaps(weeks[index])
    change = log_kwh(week.mean(1).unflatten(-1, (24, -1)).mean(-1)) - usual
    return Inputs(
        features=hand_features(week.numpy()),
        monthly_change=log_kwh(week.mean((1, 2)))[:, None] - months,
        profile_change=change - change.mean(1, keepdim=True),
    )
