"""What users can tell the reader about files that it cannot work out alone."""

import codecs
import re
import shlex
from collections.abc import Iterable, Mapping
from datetime import date
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, field_validator

from datamodules.errors import InputError
from datamodules.tables.model import SLOTS_PER_DAY, TARIFF_PERIODS
from datamodules.tables.vocabulary import HEADERS, TABLE_NAMES, WORDS

_HOURS = re.compile(r"(2[0-4]|[01]?\d)(?::([03])0)?-(2[0-4]|[01]?\d)(?::([03])0)?")
Stated = TypeVar("Stated")


def _names(value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value if several else [value]))


def _hours(value: Any) -> tuple[str, ...]:
    spans = tuple(span for name in _names(value or ()) for span in name.replace(",", " ").split())
    if not all(_HOURS.fullmatch(span) for span in spans):
        raise ValueError("write hours as 08:00-11:30, on the hour or half hour")
    return spans


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Hours = Annotated[tuple[str, ...], BeforeValidator(_hours)]


class Tariff(BaseModel):
    """Hours of the day. Sharp goes before peak, and peak before valley; what is left is flat."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sharp: Hours = ()
    peak: Hours = ()
    valley: Hours = ()

    def periods(self) -> np.ndarray:
        """[48]: each half hour's place in TARIFF_PERIODS."""
        periods = np.full(SLOTS_PER_DAY, TARIFF_PERIODS.index("flat"))
        for name in ("valley", "peak", "sharp"):
            for hour, half, end_hour, end_half in _HOURS.findall(" ".join(getattr(self, name))):
                start, end = 2 * int(hour) + (half == "3"), 2 * int(end_hour) + (end_half == "3")
                slots = np.arange(start, end + SLOTS_PER_DAY * (end < start)) % SLOTS_PER_DAY
                periods[slots] = TARIFF_PERIODS.index(name)
        return periods


class ReadOptions(BaseModel):
    """The config block `data.read`. In each mapping the key is our name and the value is the user's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    files: dict[str, Names] = {}
    sheets: dict[str, Names] = {}
    columns: dict[str, Names] = {}
    values: dict[str, Names] = {}
    unit: Literal["kwh", "wh", "mwh", "gwh", "kw", "w", "mw"] | None = None
    cumulative: bool | None = None
    stamps: Literal["start", "end"] | None = None
    day_first: bool | None = None
    year_first: bool | None = None
    swapped_dates: bool | None = None
    timezone: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    separator: str | None = None
    id_from: Literal["file", "folder", "sheet", "header"] | None = None
    conflicts: Literal["rare", "last"] = "rare"
    first_day: date | None = None
    stray_dates: Literal["refuse", "drop"] = "refuse"
    tariff: Tariff = Tariff(sharp=("19:00-21:00",), peak=("08:00-11:00", "17:00-22:00"), valley=("23:00-07:00",))
    daily_tariff: Tariff = Tariff(peak=("08:00-22:00",), valley=("22:00-08:00",))

    _typed: tuple[str, ...] | None = None  # at scoring, the keys given anew; the others were saved with the run

    @field_validator("files", "sheets", "columns", "values")
    @classmethod
    def _known_keys(cls, mapping: dict[str, Names], info: ValidationInfo) -> dict[str, Names]:
        ours = {"columns": HEADERS, "values": WORDS}.get(str(info.field_name), TABLE_NAMES)
        for key in mapping.keys() - ours.keys():
            raise ValueError(f"'{key}' is not one of {', '.join(ours)}")
        return mapping

    @field_validator("tariff", "daily_tariff", mode="before")
    @classmethod
    def _other_hours_stay(cls, hours: Any, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        return {**default.model_dump(), **hours} if isinstance(hours, Mapping) else hours

    @field_validator("unit", mode="before")
    @classmethod
    def _any_case(cls, unit: Any) -> Any:
        return unit.lower() if isinstance(unit, str) else unit

    @field_validator("separator")
    @classmethod
    def _one_character(cls, sign: str | None) -> str | None:
        sign = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(sign or "", sign)
        if sign is not None and (len(sign) != 1 or sign in '"\r\n'):
            raise ValueError("give one character, or tab, space, comma or semicolon")
        return sign

    @field_validator("timezone", "encoding")
    @classmethod
    def _exists(cls, name: str | None, info: ValidationInfo) -> str | None:
        try:
            if name is not None:
                (ZoneInfo if info.field_name == "timezone" else codecs.lookup)(name)
        except (LookupError, OSError):
            raise ValueError(f"there is no {info.field_name} called '{name}'") from None
        return name

    def with_overrides(self, overrides: Iterable[str]) -> Self:
        """A copy changed by `KEY=VALUE` texts, such as `columns.kwh=Usage` or `values.theft=[T,fraud]`."""
        settings = self.model_dump()
        for override in overrides:
            key, equals, text = override.partition("=")
            if not equals:
                raise InputError(f"--read takes KEY=VALUE, such as day_first=true, not '{override}'.")
            value: Any = None if text == "null" else text
            if text.startswith("[") and text.endswith("]"):
                value = [item.strip(" '\"") for item in text[1:-1].split(",") if item.strip()]
            block, _, name = key.strip().partition(".")
            if name and isinstance(settings.get(block), dict):
                settings[block][name] = value
            else:
                settings[key.strip()] = value
        return self.parse(settings)

    def for_scoring(self, overrides: Iterable[str]) -> Self:
        """A run's saved options, for new files. `overrides` go first, then what a file states, then these."""
        overrides = list(overrides)
        options = self.with_overrides(overrides)
        options._typed = tuple(override.partition("=")[0].strip() for override in overrides)
        return options

    @property
    def scoring(self) -> bool:
        return self._typed is not None

    def is_saved(self, key: str) -> bool:
        """Whether this option was set for the training files, and so gives way to what a new file states."""
        return self._typed is not None and key not in self._typed

    def choose(self, key: str, stated: Stated | None) -> Stated | None:
        """The value to read by, given what the file itself states."""
        given = getattr(self, key)
        return stated if given is None or (stated is not None and self.is_saved(key)) else given

    def cache_key(self) -> str:
        return f"{self.model_dump_json()}{self._typed}"

    @classmethod
    def parse(cls, settings: Mapping[str, Any] | None) -> Self:
        """Options from plain values. A mistake is one line."""
        try:
            return cls.model_validate(dict(settings or {}))
        except ValidationError as error:
            problem = error.errors()[0]
            key, reason = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                known = list((Tariff if len(problem["loc"]) > 1 else cls).model_fields)
                reason = f"there is no such option; try {', '.join(get_close_matches(key, known, 1) or known)}"
            raise InputError(f"Read option {key}: {reason}.") from None


def option(setting: str) -> str:
    """How a message names the option that is the way out."""
    if re.fullmatch(r"[\w.=\[\],]+", setting):
        return f"--read {setting} (in training, +data.read.{setting})"
    return f"--read {shlex.quote(setting)} (`check` then prints the command for training)"
