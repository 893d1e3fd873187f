"""What a user can tell the reader about files that it cannot work out alone."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class ReadOptions(BaseModel):
    """The config block `data.read`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    day_first: bool | None = None

    def with_overrides(self, overrides: Iterable[str]) -> Self:
        settings: dict[str, Any] = self.model_dump()
        settings.update(dict(override.split("=", 1) for override in overrides))
        return type(self)(**settings)
