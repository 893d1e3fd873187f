"""The contract that every model keeps, through the commands that users type."""

import shutil
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from datamodules.tables import read_tables, write_tables
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain
from meterhound.tasks import tasks

PAPERS = {"lstm_wnn": 4, "lenet_dnn": 4, "multi_column": 15}  # the epochs that each needs to learn
CHOICES = [
    *(f"model={path.name.removesuffix('.yaml')}" for path in (files("conf") / "model").iterdir()),
    *(f"experiment=best_{task}" for task in ("weekly", "monthly")),  # the others are models as they stand
    *(f"model={model} data.features=paper+context trainer.max_epochs={epochs}" for model, epochs in PAPERS.items()),
    *(f"model=lightgbm data={data}" for data in ("fujian_monthly", "tou_diff", "labelled")),
]
SIZES = {
    "weekly": "--customers 80 --days 84",
    "monthly": "--customers 1200 --days 365",
    "tou": "--customers 300 --months 20",
    "billing": "--customers 500 --months 30",
    "labelled": "--customers 700 --days 60",
}
QUICK = {"trainer.max_epochs": 15, "data.draws": 2, "model.trees": 30, "model.steps": 200, "model.networks": 2}
QUICK["model.forecast_steps"] = 50


@pytest.fixture(scope="module")
def example_files(meterhound, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for task, size in SIZES.items():
        meterhound(f"simulate {task} {size}", folder / task)
    return folder


@pytest.mark.parametrize("choice", sorted(CHOICES))
def test_trains_moves_scores_and_obeys_rule_5(choice, example_files, train, meterhound, tmp_path):
    config = plain(compose(choice.split()))
    task, settings = build_data(config).task.name, pd.json_normalize(config).iloc[0]
    quick = [f"{key}={limit}" for key, limit in QUICK.items() if settings.get(key, 0) > limit]
    folder, metrics = train(choice, *quick, f"data.path={example_files / task}", "data.split=customer")
    assert metrics["val/auroc"] > 0.55
    assert metrics["test/auroc_low"] <= metrics["test/auroc"] <= metrics["test/auroc_high"]
    assert np.isfinite(list(metrics.values())).all()
    moved = shutil.move(folder, tmp_path / "moved")

    def scores(data):
        meterhound("score --period all", moved, data, "--out", tmp_path / "scores.parquet")
        return pd.read_parquet(tmp_path / "scores.parquet").set_index(["period", "customer_id"]).sort_index()

    whole = scores(example_files / task)
    assert whole["score"].dropna().between(0, 1).all()
    assert (whole["rank"].notna() ^ whole["not_listed"].notna()).all()
    if task == "labelled":  # which has one period
        return

    periods = whole.index.levels[0]
    write_tables(
        read_tables(example_files / task, tasks()[task].table).until(np.datetime64(periods[-3], "D") - 1),
        tasks()[task].table,
        tmp_path / "cut",
    )
    cut = scores(tmp_path / "cut")
    assert cut["score"].notna().sum() > 500
    compared = ["score", "kwh_lost", "start_date", "not_listed"]
    pd.testing.assert_frame_equal(cut[compared], whole.loc[: periods[-4], compared], rtol=1e-4, atol=1e-7)
