"""The study's database: SQLite in the sweep's folder, or a server whose restarts are waited out."""

import functools
import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from optuna.exceptions import StorageInternalError
from optuna.storages import BaseStorage, RDBStorage, get_storage
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from sweeps.errors import SweepError, one_line
from sweeps.passwords import without_password

STUDY_FILE = "study.db"
CONNECT_SECONDS = 5
OUTAGE_SECONDS = 120


def database_error(error: BaseException | None) -> DBAPIError | None:
    """Optuna wraps the driver's errors in its own."""
    while error and not isinstance(error, DBAPIError):
        error = error.__cause__
    return error if isinstance(error, DBAPIError) else None


def patient(call: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(call)
    def retrying(*args: Any, **kwargs: Any) -> Any:
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return call(*args, **kwargs)
            except (StorageInternalError, OperationalError) as error:
                if not isinstance(database_error(error), OperationalError):
                    raise
                if time.monotonic() > deadline:
                    raise SweepError(
                        f"The database has been away for {OUTAGE_SECONDS} s. Resume when it is back."
                    ) from None
                time.sleep(0.5)

    return retrying


def waiting_out_outages(database: RDBStorage) -> BaseStorage:
    """With Optuna's cache in front, and a server's restarts waited out."""
    storage = get_storage(database)
    if database.engine.name != "sqlite":
        for name in (name for name in vars(BaseStorage) if not name.startswith("_")):
            setattr(storage, name, patient(getattr(storage, name)))
    return storage


def stored_sweep_id(path: Path) -> str | None:
    """None if the file holds no search. It is only read, since it may be damaged, or somebody else's."""
    if not path.exists():
        return None
    try:
        with closing(sqlite3.connect(path, timeout=60)) as file:
            if file.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("database disk image is malformed")
            if not file.execute("SELECT 1 FROM sqlite_master WHERE name = 'study_user_attributes'").fetchone():
                return None
            row = file.execute("SELECT value_json FROM study_user_attributes WHERE key = 'sweep'").fetchone()
            return json.loads(row[0]) if row else None
    except sqlite3.OperationalError as error:
        raise SweepError(f"Cannot open {path}: {error}.") from None
    except (sqlite3.DatabaseError, ValueError) as error:
        raise SweepError(
            f"{path} is damaged: {error}. Restore it from a copy, or choose another hydra.sweep.dir."
        ) from None


def open_file(path: Path) -> RDBStorage:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=60, check_same_thread=False)
        # Without the write-ahead log, a reader such as optuna-dashboard locks the search out.
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;")
        return connection

    # The path stays out of the URL, where ?, % and { would each mean something.
    return RDBStorage("sqlite:///study.db", engine_kwargs={"creator": connect})


def open_server(address: str) -> RDBStorage:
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
        return RDBStorage(
            url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False),
            engine_kwargs={"connect_args": {"connect_timeout": CONNECT_SECONDS}},
        )
    except ImportError:
        raise SweepError("PostgreSQL needs the cluster extra: pip install '.[cluster]'.") from None


@contextmanager
def open_database(folder: Path, address: str | None) -> Iterator[RDBStorage]:
    """While it is open, the database's errors, such as a full disk, become one line."""
    try:
        database = open_server(address) if address else open_file(folder / STUDY_FILE)
        try:
            yield database
        finally:
            database.engine.dispose()
    except (StorageInternalError, DBAPIError) as error:
        if not (cause := database_error(error)):
            raise
        shown = without_password(address) if address else folder / STUDY_FILE
        raise SweepError(f"Cannot use the database {shown}: {one_line(cause.orig or cause)}") from None
