"""The Python interface."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import meterhound as library

TREES = ["model=lightgbm", "model.trees=10", "logger=none"]


def test_dataframes_train_the_model_that_their_files_do(meterhound, tmp_path):
    meterhound("simulate tou --customers 150 --months 16", tmp_path / "data")
    frames = {path.stem: pd.read_csv(path, dtype={"customer_id": str}) for path in (tmp_path / "data").glob("*.csv")}
    runs = [
        library.train(*TREES, "data=tou_diff", data=data, folder=tmp_path / name)
        for name, data in (("frames", frames), ("files", tmp_path / "data"))
    ]
    assert runs[0].metrics == pytest.approx(runs[1].metrics)
    test = runs[0].predictions.query("split == 'test'")
    causes = ["meter_fault", "load_change", "theft"]
    assert f1_score(test["label"], test["verdict"], labels=causes, average="macro", zero_division=0) == pytest.approx(
        runs[0].metrics["test/macro_f1"]
    )
    with pytest.raises(library.InputError, match="not both"):
        library.train(*TREES, f"data.path={tmp_path / 'data'}", data=frames)


def test_predictions_give_the_metrics_and_ids_stay_out_of_every_other_file(meterhound, tmp_path):
    meterhound("simulate labelled --customers 200 --days 20", tmp_path / "data")
    table = pd.read_csv(tmp_path / "data" / "labelled.csv", dtype={"customer_id": str})
    table["customer_id"] = "secret-" + table["customer_id"]
    run = library.train(*TREES, "logger=wandb", "data=labelled", "data.folds=2", data=table, folder=tmp_path / "run")

    test = run.predictions.query("split == 'test'").merge(table, on="customer_id", validate="one_to_one")
    assert len(test) == len(table)
    by_fold = [roc_auc_score(fold["label_y"], fold["score"]) for _, fold in test.groupby("fold")]
    assert sum(by_fold) / 2 == pytest.approx(run.metrics["test/auroc"])
    files = [path for path in run.folder.rglob("*") if path.is_file()]
    assert any(path.suffix == ".wandb" for path in files)
    assert [path.name for path in files if b"secret-" in path.read_bytes()] == ["predictions.parquet"]
