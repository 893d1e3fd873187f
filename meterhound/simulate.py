"""`meterhound simulate`: example input files."""

from pathlib import Path
from pkgutil import resolve_name

from datamodules.errors import InputError
from datamodules.tables import Task, write_tables

SIMULATORS = {
    "weekly": "datamodules.simulation.households:simulate_households",
    "monthly": "datamodules.simulation.district:simulate_district",
    "tou": "datamodules.simulation.registers:simulate_registers",
    "labelled": "datamodules.simulation.labelled:simulate_labelled",
}


def simulate(task: Task, out: Path, **sizes: int | None) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} already holds something. Choose a new or empty folder.")
    tables = resolve_name(SIMULATORS[task])(**{name: size for name, size in sizes.items() if size is not None})
    write_tables(tables, task, out)
    print(f"Wrote simulated {task} data for {len(tables.series.ids):,} customers to {out}.")
