"""The top-level settings, checked before any work. Their defaults and meanings are in conf/config.yaml."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

from meterhound.config.objective import Objective


class EvaluationSettings(BaseModel, frozen=True):
    objective: Objective
    threshold: float | None = Field(ge=0, le=1)
    prevalence: float = Field(gt=0, lt=1)
    tiers: list[PositiveInt]

    @field_validator("tiers")
    @classmethod
    def _rising(cls, ends: list[int]) -> list[int]:
        if ends != sorted(set(ends)):
            raise ValueError("each tier must end after the one before")
        return ends


class TrainerSettings(BaseModel):
    """Any other argument of Lightning's Trainer is passed on."""

    model_config = ConfigDict(extra="allow", frozen=True)

    max_epochs: PositiveInt
    accelerator: Any
    devices: Any
    enable_progress_bar: bool
    enable_checkpointing: bool = True
    callbacks: Any = None


class FitSettings(EvaluationSettings, frozen=True):
    """A fit evaluates its epochs."""

    seed: int = Field(ge=0, lt=2**63)
    monitor: str
    patience: PositiveInt | None
    check_growth: float = Field(ge=0)
    trainer: TrainerSettings
    callbacks: Any = None


class Paper(BaseModel, frozen=True):
    protocol: str = ""  # empty in a run that follows no paper
    metrics: list[str] = []
    tier_totals: bool = False
    reported: list[dict[str, str]] = []
    departures: list[str] = []


class Comparison(BaseModel, frozen=True):
    title: str
    settings: dict[str, Any]


class RunSettings(FitSettings, frozen=True):
    """`data`, `model` and `logger` are checked by the classes that they name."""

    name: str = Field(coerce_numbers_to_str=True)
    refit: bool
    paper: Paper
    comparisons: dict[str, Comparison]
