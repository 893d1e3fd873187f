"""A folder for customers' data that does not outlive the process, however that ends."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX, LOCK = ".meterhound-", "in-use"
STARTING_SECONDS = 10  # a younger folder may be about to be locked
# Its input ends when this process does, even by kill -9.
CLEANER = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


def _remove_abandoned(parent: Path) -> None:
    """What a power cut left."""
    for lock in parent.glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError):  # in use, or another user's
            if time.time() - lock.stat().st_mtime > STARTING_SECONDS:
                FileLock(lock).acquire(blocking=False).lock.release()
                shutil.rmtree(lock.parent)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    _remove_abandoned(parent)
    folder = tempfile.mkdtemp(prefix=PREFIX, dir=parent)
    command = [sys.executable, "-I", "-S", "-c", CLEANER, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True), FileLock(Path(folder) / LOCK):
        yield Path(folder)
