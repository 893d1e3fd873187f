"""The search space: `hydra.sweeper.params`, with the command line on top."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hydra.errors import HydraException
from optuna.distributions import BaseDistribution, CategoricalDistribution

from sweeps.dimensions import Listed, Pick, Scalar, dimension_from_text, points
from sweeps.errors import SweepError, one_line
from sweeps.overrides import as_override
from sweeps.request import SweepRequest

Conditions = tuple[tuple[str, Any], ...]


@dataclass
class SearchedKey:
    key: str
    dimension: Scalar | Listed
    conditions: Conditions

    @property
    def name(self) -> str:
        """The name in the study. One key may have another range under each choice."""
        under = ", ".join(as_override(*condition) for condition in self.conditions)
        return self.key.lstrip("+") + (f" ({under})" if under else "")


def in_drawing_order(entries: list[SearchedKey]) -> list[SearchedKey]:
    """A choice is drawn before whatever depends on it."""
    return sorted(entries, key=lambda entry: len(entry.conditions))


class Undecided(Exception):
    """Carries the next parameter that a grid must branch on."""


class Space:
    def __init__(self, request: SweepRequest) -> None:
        self.request = request
        self.declared = list(self._read(request.settings.params or {}, ()))
        entries = [entry for entry in self.declared if not self._is_typed(entry.key)]
        for each in request.overrides:
            if each.is_sweep_override():
                entries.append(
                    SearchedKey(each.get_key_element(), self._scalar(*str(each.input_line).split("=", 1)), ())
                )
        self.entries = in_drawing_order(entries)
        if not self.entries:
            raise SweepError("There is nothing to search: the space is empty, or the command line fixes all of it.")

    def _is_typed(self, key: str) -> bool:
        return any(each.key_or_group == key.lstrip("+") for each in self.request.overrides)

    def _read(self, params: dict[str, Any], conditions: Conditions, prefix: str = "") -> Iterator[SearchedKey]:
        for name, notation in params.items():
            key = prefix + name
            if "=" in name:
                if not isinstance(notation, dict):
                    raise SweepError(f"In the search space, {name} must head a block of settings.")
                condition = self.request.parser.parse_override(key)
                yield from self._read(notation, (*conditions, (condition.key_or_group, condition.value())))
            elif key == "search":
                yield from self._read(self.request.ready_space(notation), conditions)
            elif isinstance(notation, dict) and notation.keys() == {"length", "each"}:
                listed = Listed(self._scalar(key, notation["length"]), self._scalar(key, notation["each"]))
                yield SearchedKey(key, listed, conditions)
            elif isinstance(notation, dict):
                yield from self._read(notation, conditions, f"{key}.")
            else:
                yield SearchedKey(key, self._scalar(key, notation), conditions)

    def _scalar(self, key: str, notation: Any) -> Scalar:
        line = f"{key}={notation}" if isinstance(notation, str) else as_override(key, notation)
        try:
            return Scalar.parse(self.request.parser.parse_overrides([line])[0])
        except (HydraException, ValueError) as error:
            raise SweepError(f"Cannot search {line}: {one_line(error)}") from None

    def _active(self, values: dict[str, Any]) -> Iterator[SearchedKey]:
        """The entries whose conditions hold. `values` may grow while this runs."""
        for entry in self.entries:
            chosen = {key.lstrip("+"): value for key, value in values.items()}
            if all(
                (chosen[key] if key in chosen else self.request.default(key)) == value
                for key, value in entry.conditions
            ):
                yield entry

    @property
    def presets(self) -> list[dict[str, Any]]:
        """Without those that set a key which has left the space: it is typed, or the study began without it."""
        fixed = {entry.key for entry in self.declared} - {entry.key for entry in self.entries}
        return [values for values in self.request.settings.presets if values and fixed.isdisjoint(values)]

    def draw(self, pick: Pick, chosen: dict[str, Any] | None = None) -> dict[str, Any]:
        """One value for each config key that applies, with `pick` choosing each parameter."""
        values = dict(chosen or {})
        for entry in self._active(values):
            if entry.key not in (chosen or {}):
                values[entry.key] = entry.dimension.draw(entry.name, pick)
        return values

    def located(self, values: dict[str, Any]) -> dict[str, tuple[BaseDistribution, Any]]:
        """The default config with `values` in place, as parameters, as far as it lies inside the space."""
        found: dict[str, tuple[BaseDistribution, Any]] = {}
        for entry in self._active(values):
            value = values[entry.key] if entry.key in values else self.request.default(entry.key, values)
            found |= entry.dimension.locate(entry.name, value)
        return found

    def point(self, pick: Pick, size: float, given: dict[str, Any]) -> dict[str, Any]:
        """One point, with `pick` choosing what is not `given`. The items of lists set its cost, and follow `size`."""
        given = dict(given)
        for entry in self.entries:
            if isinstance(entry.dimension, Listed):
                given |= entry.dimension.items_at(entry.name, size)
        params: dict[str, Any] = {}
        self.draw(lambda name, span: params.setdefault(name, given[name] if name in given else pick(name, span)))
        return params

    def grid(self, decided: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The parameters of every point that agrees with `decided`."""

        def pick(name: str, distribution: BaseDistribution) -> Any:
            if name not in decided:
                raise Undecided(name, distribution)
            return decided[name]

        try:
            self.draw(pick)
        except Undecided as branch:
            for value in points(*branch.args):
                yield from self.grid(decided | {branch.args[0]: value})
        else:
            yield decided

    def check(self) -> None:
        """Meet a misspelt key or a missing config now, and not in whichever trial first draws it."""
        for entry in self.entries:
            under = {key: value for key, value in entry.conditions if self.request.default(key) != value}
            if isinstance(entry.dimension, Scalar) and self.request.is_group(entry.key):
                for choice in entry.dimension.choices or []:
                    self._check_point(under | {entry.key: choice})
        self._check_point({})
        for values in self.presets:
            self.request.configure(values)
        if not self.request.settings.sampler:
            for entry in self.entries:
                entry.dimension.draw(entry.name, lambda name, distribution: points(name, distribution)[-1])

    def _check_point(self, chosen: dict[str, Any]) -> None:
        def lowest(name: str, distribution: Any) -> Any:
            return distribution.choices[0] if isinstance(distribution, CategoricalDistribution) else distribution.low

        self.request.configure(self.draw(lowest, chosen))

    def describe(self) -> dict[str, str]:
        """Each entry in a spelling of our own, which a stored study is compared with."""
        return {entry.name: str(entry.dimension) for entry in self.entries}

    def keep(self, described: dict[str, str]) -> None:
        """Take the entries that `describe` once gave, but for those that the command line sets."""
        today = {entry.name: entry for entry in self.entries}
        entries = [entry for entry in self.entries if self._is_typed(entry.key)]
        for name, text in described.items():
            key, _, under = name.removesuffix(")").partition(" (")
            if not self._is_typed(key):
                parsed = self.request.parser.parse_overrides(under.split(", ") if under else [])
                conditions = tuple((each.key_or_group, each.value()) for each in parsed)
                entries.append(
                    SearchedKey(today[name].key if name in today else key, dimension_from_text(text), conditions)
                )
        self.entries = in_drawing_order(entries)
