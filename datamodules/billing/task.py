from datamodules.tables.spec import BILLS_TABLE
from datamodules.task import Task

TASK = Task(
    name="billing",
    table=BILLS_TABLE,
    data_module="datamodules.billing.module:BillingData",
    simulator="datamodules.simulation.billing:simulate_billing",
    overrides=("experiment=best_billing",),
    models=("best_billing",),
)
