"""An output replaces only a file that we wrote and that nobody has changed since.

No look at a file's content can tell that in every format, so each output's hash is kept in the user's state folder.
It is kept by `kind`: a list may replace an earlier list, but not a run's own files.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from datamodules.errors import InputError


def _receipt(path: Path, kind: str) -> Path:
    with path.open("rb") as file:
        return platformdirs.user_state_path("meterhound") / kind / hashlib.file_digest(file, "sha256").hexdigest()


def refuse_foreign(path: Path, kind: str = "result") -> None:
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _receipt(path, kind).exists())):
        raise InputError(
            f"{path} exists, and is not a {kind} just as meterhound wrote it, so what it holds would be lost. "
            "Write elsewhere, or move it away."
        )


def prepare_page(path: Path, kind: str) -> None:
    """Refuses, before the work, what could not be written after it."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The {kind} is a page, so --out must end in .html, unlike {path}.")
    refuse_foreign(path, kind)
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def whole_or_nothing(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """A draft that then takes the place of `path`. It lies in `drafts`, on the same disk, or else beside it."""
    draft = (drafts or path.parent) / f".{path.name}.{os.getpid()}.draft"
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, kind: str = "result", drafts: Path | None = None) -> Iterator[Path]:
    """As `whole_or_nothing`, for a file that a user may have made, or may add to."""
    with whole_or_nothing(path.resolve(), drafts) as draft:
        yield draft
        refuse_foreign(path, kind)
        with suppress(OSError):  # without a receipt, the file is merely safe from us too
            receipt = _receipt(draft, kind)
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()
