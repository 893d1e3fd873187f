"""Five-fold AUROC on real labels: our best detector beside LightGBM and AutoGluon, all trained on the same rows.

    python benchmarks/real_labels.py billing|labelled DATA OUT [--autogluon ENV] [--seconds 45] [KEY=VALUE...]
    python benchmarks/real_labels.py monthly BILLS FILE LAST_MONTH

The peers get our `hand` features and the attributes. ENV is a virtual environment with AutoGluon, which has `--seconds`
on one core for each fold. `monthly` writes bills as a file for the labelled task: twelve months and the categories.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

import meterhound
from datamodules.cache import DataCache
from datamodules.tables import read_tables
from datamodules.tables.spec import BILLS_TABLE
from lightning_modules.estimator import feature_matrix
from meterhound.config.components import build_data, build_model
from meterhound.config.compose import compose, plain

FOLDS = 5
LIGHTGBM = {"lightgbm": [], "lightgbm, small trees": ["model.num_leaves=12", "model.learning_rate=0.03"]}


def arrays(batch):
    return {name: values.numpy() for name, values in batch.items()}


def autogluon(given, train, test, folder):
    folder.mkdir(parents=True, exist_ok=True)
    tables = [pd.DataFrame(feature_matrix(each)).rename(columns=str) for each in (train, test)]
    tables[0].assign(label=train["label"]).to_parquet(folder / "train.parquet")
    tables[1].to_parquet(folder / "test.parquet")
    program = Path(__file__).parent / "search" / "peer_autogluon.py"
    command = [given.autogluon / "bin" / "python", program, folder, given.seconds, 1]
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
    return pd.read_parquet(folder / "scores.parquet")["score"]


def peers(given, shared, fold, cache):
    for name, settings in LIGHTGBM.items():
        config = plain(compose(["model=lightgbm", f"data={given.task}", *shared, *settings]))
        data = build_data(config, fold, cache=cache)
        train, test, model = arrays(data.training_samples(0).batch()), data.samples("test"), build_model(config, data)
        model.learned = model.fit(train, 0)
        yield name, roc_auc_score(test.rows["label"], model(test.inputs)[:, 0])
    if given.autogluon:
        scores = autogluon(given, train, arrays(test.inputs), given.out / f"autogluon-{fold}")
        yield f"AutoGluon, {given.seconds} s", roc_auc_score(test.rows["label"], scores)


def compare(given):
    shared, name = [f"data.path={given.data}", f"data.folds={FOLDS}", *given.overrides], f"best_{given.task}"
    folder, cache = given.out / name, DataCache()
    if not (folder / "metrics.json").exists():
        meterhound.train(f"experiment={name}", "logger=none", *shared, folder=folder)
    tested = meterhound.load_run(folder).predictions.query("split == 'test'").groupby("fold")
    table = pd.DataFrame(
        {name: roc_auc_score(rows["theft"], rows["score"]), **dict(peers(given, shared, fold, cache))}
        for fold, rows in tested
    )
    table.to_csv(given.out / "folds.csv")
    behind = table.rsub(table[name], axis=0)
    print(
        pd.DataFrame({"AUROC": table.mean(), "behind ours": behind.mean(), "its error": behind.sem()})
        .round(4)
        .to_string()
    )


def as_monthly_series(given):
    tables = read_tables(given.data, BILLS_TABLE)
    series, bills = tables.series, tables.side["bills"].query("commodity == 'electricity'")
    use = pd.DataFrame(series.values[:, :, 0], series.ids, series.times.astype(str)).loc[:, : given.last_month]
    codes = bills.groupby("customer_id").last().filter(["tariff", "meter_code"])
    described = tables.attributes().select_dtypes("number").join(codes)
    described.join(use.iloc[:, -12:]).rename_axis("customer_id").to_csv(given.out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["billing", "labelled", "monthly"])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--autogluon", type=Path)
    parser.add_argument("--seconds", type=int, default=45)
    given = parser.parse_intermixed_args()
    if given.task == "monthly":
        (given.last_month,) = given.overrides
    (as_monthly_series if given.task == "monthly" else compare)(given)
