"""The study's database: SQLite in the sweep's folder, or a server whose restarts are waited out."""

import functools
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from optuna.exceptions import StorageInternalError
from optuna.storages import BaseStorage, RDBStorage
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from sweeps.errors import SweepError, one_line
from sweeps.passwords import without_password

CONNECT_SECONDS = 5
OUTAGE_SECONDS = 120


def outage(error: BaseException | None) -> OperationalError | None:
    while error and not isinstance(error, OperationalError):
        error = error.__cause__
    return error if isinstance(error, OperationalError) else None


def patient(call: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(call)
    def retrying(*args: Any, **kwargs: Any) -> Any:
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return call(*args, **kwargs)
            except (StorageInternalError, OperationalError) as error:
                if not outage(error):
                    raise
                if time.monotonic() > deadline:
                    raise SweepError(
                        f"The database has been away for {OUTAGE_SECONDS} s. Resume when it is back."
                    ) from None
                time.sleep(0.5)

    return retrying


def open_file(path: Path) -> RDBStorage:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=60, check_same_thread=False)
        # Without the write-ahead log, a reader such as optuna-dashboard locks the search out.
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;")
        return connection

    try:
        # The path stays out of the URL, where ?, % and { would each mean something.
        return RDBStorage("sqlite:///study.db", engine_kwargs={"creator": connect})
    except DBAPIError as error:
        raise SweepError(f"Cannot open {path}: {error.orig}.") from None


def open_server(address: str) -> RDBStorage:
    shown = without_password(address)
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    # An unescaped @ in a password would put the rest of it in the host's name, and so in error messages.
    if not url or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        raise SweepError(
            "hydra.sweeper.storage must be postgresql://USER@HOST/DATABASE, with the password in PGPASSWORD, "
            "or null for study.db in the sweep's folder."
        )
    try:
        storage = RDBStorage(
            url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False),
            engine_kwargs={"connect_args": {"connect_timeout": CONNECT_SECONDS}},
        )
    except ImportError:
        raise SweepError("PostgreSQL needs the cluster extra: pip install '.[cluster]'.") from None
    except DBAPIError as error:
        raise SweepError(f"Cannot use the database {shown}: {one_line(error.orig or error)}") from None
    for name in (*BaseStorage.__abstractmethods__, "_create_new_trial", "_get_trials"):
        setattr(storage, name, patient(getattr(storage, name)))
    return storage
