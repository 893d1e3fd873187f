"""The `data` settings that every task shares. Their defaults and meanings are in conf/."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

from datamodules.tables import ReadOptions

Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class ExamSettings(Settings):
    seed: int = Field(ge=0)


class DataSettings(Settings):
    path: str | None
    read: ReadOptions
    until: str | None
    simulator: dict[str, Any]
    split: Literal["customer", "time", "rows"]
    test_share: float = Field(ge=0, lt=1)
    val_share: float = Field(gt=0, lt=1)
    folds: PositiveInt
    repeats: PositiveInt
    exam: ExamSettings
    features: str
    batch_size: PositiveInt | None
    epoch_size: PositiveInt | None
    draws: PositiveInt

    @field_validator("until")
    @classmethod
    def _last_day(cls, until: str | None) -> str | None:
        """A month or a year stands for its last day."""
        if until is None:
            return None
        if not until[:4].isdigit():
            raise ValueError("write the year first, as in 2013-09-30")
        return str(np.datetime64(pd.Period(until).end_time, "D"))
