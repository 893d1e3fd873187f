"""The sweep's folder. One search at a time owns it, and nothing in it is ever deleted."""

import itertools
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sweeps.errors import SweepError

ID_FILE = "id.txt"
TRIAL_FOLDERS = "trial-[0-9]*"


def trial_folder(folder: Path, number: int) -> Path:
    return folder / f"trial-{number:04d}"


def set_aside(path: Path) -> None:
    """Free a name: best becomes earlier-best-1."""
    if path.exists():
        names = (path.with_name(f"earlier-{path.stem}-{count}{path.suffix}") for count in itertools.count(1))
        path.rename(next(name for name in names if not name.exists()))


def refuse_taken(paths: Iterable[Path]) -> None:
    for path in filter(os.path.lexists, paths):
        raise SweepError(f"{path} exists, and is not this search's. Move it away, or choose another hydra.sweep.dir.")


def sweep_id(folder: Path) -> str:
    """A name for this sweep that no other has, and that stays when the folder is moved."""
    path = folder / ID_FILE
    name = path.read_text(encoding="utf-8", errors="replace").rstrip("\r\n")
    if not re.fullmatch(r"[^\0]*-[0-9a-f]{6}", name):
        raise SweepError(
            f"{path} is damaged, or is not a search's. Move it away: a search restores it from study.db. "
            "With hydra.sweeper.storage, write the study's attribute 'sweep' into it."
        )
    return name


def name_sweep(folder: Path, name: str | None) -> None:
    """Whole or not at all. Without `name`, the sweep gets a new one."""
    draft = folder / f".{ID_FILE}.{os.getpid()}"
    try:
        draft.write_text(name or f"{folder.name}-{secrets.token_hex(3)}", encoding="utf-8")
        draft.replace(folder / ID_FILE)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise SweepError(f"Another search is running in {folder}. For more workers, raise its n_jobs.") from None
    except OSError as error:
        raise SweepError(f"Cannot write to {folder}: {error.strerror}.") from None
    with lock:
        yield
