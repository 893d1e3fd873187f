"""The database in which a fleet's rows are sorted, on disk where they outgrow memory."""

from collections.abc import Iterable
from pathlib import Path

import duckdb


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(
        config={
            "memory_limit": "600MB",
            "temp_directory": str(scratch / "sorting"),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )


def read_files(database: duckdb.DuckDBPyConnection, paths: Iterable[Path]) -> duckdb.DuckDBPyRelation:
    """A path is a pattern to DuckDB, so the brackets and stars of a user's folder name are escaped."""
    patterns = ["".join(f"[{sign}]" if sign in "[*?" else sign for sign in str(path)) for path in paths]
    return database.read_parquet(patterns, hive_partitioning=False)


def quoted(column: str) -> str:
    return '"{}"'.format(column.replace('"', '""'))


def literal(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))
