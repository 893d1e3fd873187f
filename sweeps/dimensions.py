"""One searched setting: from Hydra's sweep notation to Optuna's distributions."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.types import ChoiceSweep, IntervalSweep, Override, QuotedString, RangeSweep
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import Trial

from sweeps.errors import SweepError

Pick = Callable[[str, BaseDistribution], Any]


def storable(value: Any) -> Any:
    """Optuna stores only scalars as choices."""
    return json.dumps(value) if isinstance(value, list | dict) else value


def unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(unquoted, value))
    if isinstance(value, dict):
        return {key: unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def suggest(trial: Trial, name: str, span: Any) -> Any:
    if isinstance(span, CategoricalDistribution):
        return trial.suggest_categorical(name, span.choices)
    method = trial.suggest_int if isinstance(span, IntDistribution) else trial.suggest_float
    return method(name, span.low, span.high, step=span.step, log=span.log)


def _holds(span: Any, number: float) -> bool:
    steps = (number - span.low) / span.step if span.step else 0
    return span.low <= number <= span.high and abs(steps - round(steps)) < 1e-8


def _count(span: Any) -> int:
    """How many values a distribution has: 0 for an interval."""
    if isinstance(span, CategoricalDistribution):
        return len(span.choices)
    return round((span.high - span.low) / span.step) + 1 if span.step else 0


def _nth(span: Any, index: int) -> Any:
    return span.choices[index] if isinstance(span, CategoricalDistribution) else round(span.low + index * span.step, 12)


def points(name: str, span: BaseDistribution) -> list[Any]:
    """Every value of a discrete distribution."""
    if not _count(span):
        raise SweepError(f"A grid cannot cover the interval of {name}: give it a choice or a range.")
    return [_nth(span, index) for index in range(_count(span))]


def value_at(span: Any, position: float) -> Any:
    """The value that far along a distribution, from 0 to just under 1."""
    if _count(span) and not getattr(span, "log", False):
        return _nth(span, int(position * _count(span)))
    value = span.low * (span.high / span.low) ** position if span.log else span.low + (span.high - span.low) * position
    return round(value) if isinstance(span, IntDistribution) else float(value)


def position_of(span: Any, value: Any) -> float:
    """How far along a distribution the value lies, from 0 to 1."""
    if isinstance(span, CategoricalDistribution):
        return (span.to_internal_repr(value) + 0.5) / len(span.choices)
    low, high, value = map(math.log if span.log else float, (span.low, span.high, value))
    return (value - low) / (high - low) if high > low else 0.5


def is_numeric(span: Any) -> bool:
    return all(type(each) in (int, float) for each in getattr(span, "choices", ()))


def ascending(span: Any) -> BaseDistribution:
    """With its choices in order, if they are numbers."""
    return CategoricalDistribution(sorted(span.choices)) if hasattr(span, "choices") and is_numeric(span) else span


@dataclass
class Scalar:
    distribution: BaseDistribution
    choices: list[Any] | None = None

    @classmethod
    def parse(cls, override: Override) -> "Scalar":
        sweep = override.value()
        kind: Any
        if isinstance(sweep, IntervalSweep):
            kind = IntDistribution if isinstance(sweep.start, int) and isinstance(sweep.end, int) else FloatDistribution
            return cls(kind(sweep.start, sweep.end, log="log" in sweep.tags))
        if isinstance(sweep, RangeSweep):
            # As in Python and in Hydra's grid, a range stops short of its end.
            values = list(sweep.range())
            if not values:
                raise ValueError("the range is empty")
            kind = IntDistribution if isinstance(values[0], int) else FloatDistribution
            return cls(kind(min(values), max(values), step=abs(sweep.step), log="log" in sweep.tags))
        choices = unquoted(sweep.list) if isinstance(sweep, ChoiceSweep) else [sweep]
        return cls(CategoricalDistribution([storable(each) for each in choices]), choices)

    @classmethod
    def from_text(cls, text: str) -> "Scalar":
        """The inverse of `str`."""
        if not (ends := re.fullmatch(r"([-+.e\d]+) to (\S+)(?: by (\S+)|( \(log\)))?", text)):
            choices = json.loads(f"[{text.replace(' or ', ',')}]")
            return cls(CategoricalDistribution([storable(each) for each in choices]), choices)
        low, high, step = (json.loads(each or "null") for each in ends.groups()[:3])
        if isinstance(low, int):
            return cls(IntDistribution(low, high, log=bool(ends[4]), step=step or 1))
        return cls(FloatDistribution(low, high, log=bool(ends[4]), step=step))

    def __str__(self) -> str:
        if isinstance(span := self.distribution, IntDistribution | FloatDistribution):
            return f"{span.low} to {span.high}" + (" (log)" if span.log else f" by {span.step}" if span.step else "")
        return " or ".join(map(json.dumps, self.choices or []))

    def draw(self, name: str, pick: Pick) -> Any:
        picked = pick(name, self.distribution)
        return self.choices[int(self.distribution.to_internal_repr(picked))] if self.choices else picked

    def locate(self, name: str, value: Any) -> dict[str, tuple[BaseDistribution, Any]]:
        """The parameters that would draw `value`: none if it lies outside this dimension."""
        try:
            position = self.distribution.to_internal_repr(storable(value))
        except (TypeError, ValueError):
            return {}
        if not (self.choices or _holds(self.distribution, position)):
            return {}
        return {name: (self.distribution, self.distribution.to_external_repr(position))}


@dataclass
class Listed:
    """A list whose length is searched too, such as a width for each layer."""

    length: Scalar
    each: Scalar

    def __str__(self) -> str:
        return f"length {self.length}, each {self.each}"

    def draw(self, name: str, pick: Pick) -> list[Any]:
        return [self.each.draw(f"{name}.{index}", pick) for index in range(self.length.draw(f"{name}.length", pick))]

    def items_at(self, name: str, position: float) -> dict[str, Any]:
        """The parameters that put every item that far along its range, whatever the length."""
        item = value_at(ascending(self.each.distribution), position)
        return {f"{name}.{index}": item for index in range(max(points(name, self.length.distribution)))}

    def locate(self, name: str, value: Any) -> dict[str, tuple[BaseDistribution, Any]]:
        if not isinstance(value, list):
            return {}
        found = self.length.locate(f"{name}.length", len(value))
        for index, item in enumerate(value):
            found |= self.each.locate(f"{name}.{index}", item)
        return found


def dimension_from_text(text: str) -> Scalar | Listed:
    listed = re.fullmatch("length (.+?), each (.+)", text)
    return Listed(*map(Scalar.from_text, listed.groups())) if listed else Scalar.from_text(text)
