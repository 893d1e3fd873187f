"""`meterhound simulate`: example input files."""

from pathlib import Path

from datamodules.errors import InputError
from datamodules.tables import write_tables
from meterhound.tasks import task_named


def simulate(task: str, out: Path, **sizes: int | None) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already holds something. Choose a new or empty folder.")
    tables = task_named(task).simulate(**{name: size for name, size in sizes.items() if size is not None})
    write_tables(tables, task_named(task).table, out)
    print(f"Wrote simulated {task} data for {len(tables.series.ids):,} customers to {out}.")
