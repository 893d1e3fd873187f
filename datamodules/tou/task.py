from datamodules.tables.spec import REGISTERS_TABLE
from datamodules.task import Task

THIRTEEN_MONTHS = 393  # days

TASK = Task(
    name="tou",
    table=REGISTERS_TABLE,
    data_module="datamodules.tou.module:TouData",
    simulator="datamodules.simulation.registers:simulate_registers",
    overrides=("experiment=best_tou",),
    models=("best_tou", "multi_column"),
    advice=lambda days: ["data.exam.year_on_year=false"] * (days < THIRTEEN_MONTHS),
)
