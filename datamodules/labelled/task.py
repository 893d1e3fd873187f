from datamodules.tables.spec import LABELLED_TABLE
from datamodules.task import Task

TASK = Task(
    name="labelled",
    table=LABELLED_TABLE,
    data_module="datamodules.labelled.module:LabelledData",
    simulator="datamodules.simulation.labelled:simulate_labelled",
    overrides=("experiment=best_labelled",),
    models=("best_labelled",),
)
