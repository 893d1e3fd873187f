"""winner.json: what has been confirmed and tested, so that a resumed search repeats neither."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from meterhound.runs.output_files import whole_or_nothing
from sweeps.errors import SweepError


def read_json(path: Path, keys: Iterable[str], remedy: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict) and content.keys() >= set(keys):
            return content
    raise SweepError(f"{path} is damaged, or is not this search's. {remedy}")


class WinnerRecord:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "winner.json"
        self.held: dict[str, Any] = {"format": 1, "confirmed": {}, "trial": None, "earlier": []}
        if self.path.exists():
            self.held = read_json(
                self.path, self.held, "Move it away with best/ and report.html, and the winner is chosen again."
            )

    def update(self, **changes: Any) -> None:
        self.held |= changes
        with whole_or_nothing(self.path) as draft:
            draft.write_text(json.dumps(self.held, indent=2), encoding="utf-8")
