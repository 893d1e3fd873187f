"""Finding a run and reading its JSON files. That costs no torch."""

import json
from pathlib import Path
from typing import Any

from datamodules.errors import InputError
from meterhound.runs import migrations

FORMAT_VERSION = 2
DESCRIPTION_FILE, TRAINING_FILE = "run.json", "training.json"


def find_run(folder: Path) -> Path:
    """A run folder itself, or a sweep's winner."""
    for candidate in (folder, folder / "best"):
        if (candidate / DESCRIPTION_FILE).is_file():
            return candidate
    raise InputError(f"{folder} is not a finished run or sweep: it has no {DESCRIPTION_FILE}.")


def read_json(path: Path, *keys: str) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        return {key: content[key] for key in keys} | content
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from error


def read_description(folder: Path) -> dict[str, Any]:
    """The saved model's description, in the format that it was stored in."""
    path = find_run(folder) / DESCRIPTION_FILE
    description = read_json(path, "format_version")
    if (stored_as := description["format_version"]) > FORMAT_VERSION:
        raise InputError(f"{path} was saved by a newer meterhound, in format {stored_as}. Upgrade to open it.")
    return description


def read_training(folder: Path) -> dict[str, Any]:
    """How the model was trained: its `config`, and the `facts` of the run. Scoring needs none of it."""
    description = read_description(folder)
    if description["format_version"] == 1:
        return migrations.training_record(description)
    return read_json(find_run(folder) / TRAINING_FILE, "config", "facts")
