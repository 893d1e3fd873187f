"""Libraries' errors, as one line."""

from pydantic import ValidationError


def settings_problem(error: ValidationError, block: str = "") -> str:
    first = error.errors()[0]
    key = ".".join(str(step) for step in (block, *first["loc"]) if step not in ("", "[key]"))
    given = "" if isinstance(first["input"], dict) else f"={first['input']}"
    return f"{key}{given}: {first['msg'].removeprefix('Value error, ')}."


def hydra_problem(error: Exception) -> str:
    """Hydra's message, without its search path and its pointers to Hydra's own manual."""
    text = str(error).split("Config search path:")[0].split("See https://")[0]
    lines = [line.strip() for line in text.splitlines() if line.strip() and "object_type=" not in line]
    return " ".join(lines)
