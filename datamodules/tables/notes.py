"""The account of what the reader dropped, changed or left unused."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(dict.fromkeys(names))
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[-60:]) for name in names[:most]) + rest


class Notes(Counter[str]):
    """How often each thing happened, in words, and in `kwh` the energy that it cost."""

    def __init__(self, counts: Mapping[str, int] | None = None) -> None:
        super().__init__(counts)
        self.kwh: defaultdict[str, float] = defaultdict(float)

    def drop(self, cause: str, count: int, kwh: float) -> None:
        self[cause] += int(count)
        self.kwh[cause] += float(kwh)

    def name(self, what: str, names: Iterable[str]) -> None:
        """The same names, met again in another part of a table, count once."""
        if names := list(dict.fromkeys(names)):
            self[f"{what} ({listed(names)})"] = len(names)
