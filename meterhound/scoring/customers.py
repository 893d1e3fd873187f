"""The customers table's own columns, as text for a list."""

import re
from collections.abc import Sequence

import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.side.attributes import AS_WRITTEN

# No inspector needs these, so they reach a list only by name.
PRIVATE = re.compile(r"iban|bank|card|passport|national_id|tax_id|(^|_)ssn|birth|e_?mail|身份证|银行|邮箱")
# The names that a list has for itself, or by which it is read back as inspections.
TAKEN = re.compile(
    r"period|score|rank|tier|visit|verdict|meter_fault|load_change|theft|evidence|probability|assumed_prevalence"
    r"|prevalence_.*|start_date|kwh_lost.*|expected_gain|reasons|flagged|random|chance|not_listed|outcome|date|source"
    r"|run|trained_on|data_hash|version|readings_until|chart|priority|lottery|months|curve|plan|won"
)


def column_name(name: str) -> str:
    """As a list has it."""
    name = re.sub(r"\s+", "_", name.strip().casefold())
    return f"customer_{name}" if TAKEN.fullmatch(name) else name


def written_columns(customers: pd.DataFrame) -> pd.DataFrame:
    """Just as the file has them: a meter number is no number."""
    kept = {name: name.removeprefix(AS_WRITTEN) for name in customers if re.match(f"area_id$|{AS_WRITTEN}", name)}
    return customers[list(kept)].set_axis(list(map(column_name, kept.values())), axis=1).astype("str")


def known_columns(names: Sequence[str], offered: Sequence[str], option: str) -> list[str]:
    for name in names:
        if column_name(name) not in offered:
            choice = f"Choose from {', '.join(offered)}." if offered else "Add a customers table that has it."
            raise InputError(f"{option} {name}: the customers have no such column. {choice}")
    return list(map(column_name, names))


def chosen_columns(customers: pd.DataFrame, names: Sequence[str] | None, split_by: str | None) -> pd.DataFrame:
    table = written_columns(customers).reset_index(drop=True)
    offered = list(table)
    usual = [name for name in offered if not PRIVATE.search(name)]
    chosen = usual if names is None else known_columns(names, offered, "--columns")
    chosen += known_columns([split_by] if split_by else [], offered, "--split-by")
    return table.filter(list(dict.fromkeys(["area_id", *chosen])))
