"""Prepared data that DataModules may share, so that a fold or a trial redoes only what its settings change."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class DataCache:
    def __init__(self) -> None:
        self._stages: defaultdict[str, OrderedDict[Hashable, Any]] = defaultdict(OrderedDict)

    def get(self, stage: str, key: Hashable, make: Callable[[], Value], keep: int = 1) -> Value:
        """The value for `key`, made if it is not among the `keep` most recently used of its stage."""
        values = self._stages[stage]
        if key not in values:
            while len(values) >= keep:
                values.popitem(last=False)
            values[key] = make()
        values.move_to_end(key)
        return values[key]
