"""The `data` settings that every task shares. Their defaults and meanings are in conf/."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, TypeAdapter, field_validator

from datamodules.exam_keys import EXAM_SETTINGS
from datamodules.tables import ReadOptions

Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
    training_only: ClassVar[tuple[str, ...]] = ()  # of the fields that this class itself adds

    def for_scoring(self) -> dict[str, Any]:
        """The plain values that a saved model needs."""
        left_out = {name for kind in type(self).__mro__ for name in getattr(kind, "training_only", ())}
        kept = self.model_dump(mode="json", exclude=left_out)
        return kept | {name: block.for_scoring() for name in kept if isinstance(block := getattr(self, name), Settings)}

    @classmethod
    def partial(cls, values: dict[str, Any]) -> Self:
        """The inverse of `for_scoring`. Keys that are no settings any more are passed over."""
        parsed = {}
        for name in values.keys() & cls.model_fields.keys():
            kind: Any = cls.model_fields[name].annotation
            parse = kind.partial if hasattr(kind, "partial") else TypeAdapter(kind).validate_python
            parsed[name] = parse(values[name])
        return cls.model_construct(**parsed)


class ExamSettings(Settings):
    seed: int = Field(ge=0)
    rules: Literal[1, 2]
    training_only: ClassVar[tuple[str, ...]] = ("seed", "rules")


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
    training_only = (*(set(EXAM_SETTINGS) - {"read", "exam"}), "batch_size", "epoch_size", "draws")

    @field_validator("until")
    @classmethod
    def _last_day(cls, until: str | None) -> str | None:
        """A month or a year stands for its last day."""
        if until is None:
            return None
        if not until[:4].isdigit():
            raise ValueError("write the year first, as in 2013-09-30")
        return str(np.datetime64(pd.Period(until).end_time, "D"))
