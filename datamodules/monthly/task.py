from datamodules.tables.spec import DAILY_TABLE
from datamodules.task import Task

TASK = Task(
    name="monthly",
    table=DAILY_TABLE,
    data_module="datamodules.monthly.module:MonthlyData",
    simulator="datamodules.simulation.district:simulate_district",
    overrides=("experiment=best_monthly",),
    models=("best_monthly", "lenet_dnn"),
)
