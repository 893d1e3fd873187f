"""AutoGluon at its best quality, with bagging and stacking. It runs in its own environment."""

import sys
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

folder, seconds, cores = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
predictor = TabularPredictor("label", eval_metric="roc_auc", path=str(folder / "autogluon"))
predictor.fit(
    pd.read_parquet(folder / "train.parquet"),
    presets="best_quality",
    time_limit=seconds,
    num_cpus=cores,
    dynamic_stacking=False,  # which would spend a quarter of the time on deciding whether to stack
    ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
)
scores = predictor.predict_proba(pd.read_parquet(folder / "test.parquet"))[1]
scores.to_frame("score").to_parquet(folder / "scores.parquet")
