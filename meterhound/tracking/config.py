"""A config as a tracker gets it."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from statistics import fmean
from typing import Any

from sweeps.passwords import without_password

LAYER_STATISTICS = {"count": len, "first": lambda widths: widths[0], "mean": fmean, "last": lambda widths: widths[-1]}


def without_paths(value: Any, key: str = "") -> Any:
    """Each path cut to its last name, since its folders name the user, the machine and the utility."""
    if isinstance(value, Mapping):
        return {name: without_paths(item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item, key) for item in value]
    if not isinstance(value, str):
        return value
    path = PureWindowsPath(text := without_password(value))  # it takes either slash
    return path.name if path.root or text.startswith(("~", "../")) or key.endswith(("path", "dir")) else text


def layer_statistics(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Numbers for each list of widths, since W&B cannot put a list on an axis."""
    found: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping) and (nested := layer_statistics(value)):
            found[key] = nested
        elif isinstance(value, list) and value and all(type(width) is int for width in value):
            found[key] = {name: statistic(value) for name, statistic in LAYER_STATISTICS.items()}
    return found


def tracked_config(config: Mapping[str, Any]) -> dict[str, Any]:
    layers = layer_statistics({"model": config.get("model")})
    return without_paths({**config, "layers": layers} if layers else config)
