"""Logs two trials as a search's worker does, without waiting for Lightning to load. Takes Hydra overrides."""

import sys
from pathlib import Path

import pandas as pd

from meterhound.config.compose import compose, plain
from meterhound.tracking.wandb_runs import log_tables, wandb_run

config = plain(compose(["logger.job_type=trial", *sys.argv[1:]]))
for number in range(2):
    with wandb_run(config["logger"], Path("sweep").absolute(), config) as run:
        if run:
            run.log({"objective": 0.625})
            log_tables(run, {"trials": pd.DataFrame({"trial": [number] * 10_001})})
print("finished")
