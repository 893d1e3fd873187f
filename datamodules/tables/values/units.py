"""Units, in a header or in a cell."""

import re
import unicodedata

from datamodules.tables.vocabulary import plain

KWH_PER_UNIT = {"kwh": 1.0, "wh": 1e-3, "mwh": 1e3, "gwh": 1e6, "kw": 1.0, "w": 1e-3, "mw": 1e3}
POWER = ("kw", "w", "mw")

UNIT = re.compile(r"(?<![a-z])((?:[kmg][· ]?)?w[·. ]?h|[km] ?w|w)(?![a-z])")
_OTHER_UNIT = re.compile(r"(?<![a-z])([km]?var?h?|kv|volts?|amps?|hz|pf|m3|ccf|therms?|[mg]j|lit(re|er)s?)(?![a-z])")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def unit_in(text: str) -> str | None:
    """The unit of active energy or power that a text mentions."""
    found = UNIT.search(folded(text))
    return plain(found[1]) if found else None


def mentions_other_unit(text: str) -> bool:
    """Reactive energy, volts, gas and the like."""
    return not unit_in(text) and bool(_OTHER_UNIT.search(folded(text)))


def unit_called(text: str) -> str | None:
    """What a cell of a unit column says: one of KWH_PER_UNIT, `ignore` for another quantity, or None for no unit."""
    name = plain(text)
    return name if name in KWH_PER_UNIT else "ignore" if name in ("v", "a") or _OTHER_UNIT.fullmatch(name) else None
