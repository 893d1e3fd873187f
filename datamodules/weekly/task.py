from datamodules.tables.spec import READINGS_TABLE
from datamodules.task import Task

TASK = Task(
    name="weekly",
    table=READINGS_TABLE,
    data_module="datamodules.weekly.module:WeeklyData",
    simulator="datamodules.simulation.households:simulate_households",
    overrides=("experiment=best_weekly",),
    models=("best_weekly", "lstm_wnn"),
)
