"""What a search optimises, and what it may not touch."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from datamodules.exam_keys import EXAM_SETTINGS

Rate = Annotated[float, Field(gt=0, le=1)]

LOWER_IS_BETTER = ("fpr", "self_fault_rate", "false_visits_per_thief", "honest_customers_flagged")
EXAM_KEYS = ("objective", "prevalence", "threshold", "data._target_", *(f"data.{name}" for name in EXAM_SETTINGS))


class Objective(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    metric: str | list[str]
    prior: Rate
    min_dr: Rate
    fpr: Rate
    n: PositiveInt
    map_at: tuple[PositiveInt, ...] = ()


def direction(metric: str) -> str:
    return "minimize" if metric.split("/")[0] in LOWER_IS_BETTER else "maximize"


def changes_exam(key: str) -> bool:
    """Whether a config key, or the group or block that it names, shapes validation, test or their metrics."""
    path = key.lstrip("+~") + "."
    return any(path.startswith(f"{fixed}.") or fixed.startswith(path) for fixed in EXAM_KEYS)
