"""Config values as Hydra overrides, and the differences between two configs."""

import json
import re
from collections.abc import Mapping
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

KEYWORDS = ("true", "false", "null", "nan", "inf")


class Absent:
    def __repr__(self) -> str:
        return "absent"


ABSENT = Absent()


def uninterpolated(value: Any) -> Any:
    """Escaped so that OmegaConf takes every ${ in it as text."""
    if isinstance(value, dict):
        return {key: uninterpolated(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(uninterpolated, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def quoted(value: Any) -> str:
    """`value` in Hydra's override grammar. A ${ stays an interpolation, unless `uninterpolated` has escaped it."""
    if isinstance(value, list):
        return f"[{','.join(map(quoted, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{quoted(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        bare = value.isascii() and value.isidentifier() and value.lower() not in KEYWORDS
        return value if bare else QuotedString(value, Quote.double).with_quotes()
    return json.dumps(value)


def as_override(key: str, value: Any) -> str:
    return f"{key}={quoted(value)}"


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Each value under its dotted key. A list is one value, and an empty block is none."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def differences(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The two values of each dotted key that differs, in order of key. One of them may be ABSENT."""
    old, new = flattened(before), flattened(now)
    pairs = {key: (old.get(key, ABSENT), new.get(key, ABSENT)) for key in sorted(old | new)}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
