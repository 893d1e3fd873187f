"""The top-level settings, checked before any work. Their defaults and meanings are in conf/config.yaml."""

from pydantic import BaseModel, Field, PositiveInt, field_validator

from meterhound.config.objective import Objective


class TrainerSettings(BaseModel):
    max_epochs: PositiveInt


class RunSettings(BaseModel):
    seed: int = Field(ge=0, lt=2**63)
    objective: Objective
    patience: PositiveInt | None
    check_growth: float = Field(ge=0)
    threshold: float | None = Field(ge=0, le=1)
    prevalence: float = Field(gt=0, lt=1)
    tiers: list[PositiveInt]
    trainer: TrainerSettings

    @field_validator("tiers")
    @classmethod
    def _rising(cls, ends: list[int]) -> list[int]:
        if ends != sorted(set(ends)):
            raise ValueError("each tier must end after the one before")
        return ends
