"""What meterhound needs to know of the task without importing torch. The entry point names this."""

from datamodules.tables import TableSpec
from datamodules.task import Task

TASK = Task(
    name="quarterly",
    table=TableSpec("quarterly", ("D",), min_days=180),
    data_module="quarterly:QuarterlyData",
    simulator="quarterly:simulate",
    overrides=("model=lightgbm", "data=quarterly"),
    models=("lightgbm",),
)
