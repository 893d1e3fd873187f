"""Finding a run and reading its run.json. Apart from the saved model, so that it costs no torch."""

import json
from pathlib import Path
from typing import Any

from datamodules.errors import InputError

FORMAT_VERSION = 1
DESCRIPTION_FILE = "run.json"


def find_run(folder: Path) -> Path:
    """A run folder itself, or a sweep's winner."""
    for candidate in (folder, folder / "best"):
        if (candidate / DESCRIPTION_FILE).is_file():
            return candidate
    raise InputError(f"{folder} is not a finished run or sweep: it has no {DESCRIPTION_FILE}.")


def read_description(folder: Path) -> dict[str, Any]:
    path = find_run(folder) / DESCRIPTION_FILE
    try:
        description = json.loads(path.read_bytes())
        saved_as = description["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if saved_as > FORMAT_VERSION:
        raise InputError(f"{path} was saved by a newer meterhound, in format {saved_as}. Upgrade to open it.")
    return description
