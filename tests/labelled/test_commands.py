import numpy as np
import pandas as pd
import pytest

from datamodules.simulation.labelled import simulate_labelled

BEST = "experiment=best_labelled model.forest_trees=30 model.trees=30 model.members=1"
TABLES = simulate_labelled(customers=900, days=365)
READINGS = pd.DataFrame(TABLES.series.values[:, :, 0], TABLES.series.ids, TABLES.series.times.astype(str))
DAYS = list(READINGS.columns[-60:])
DAILY = TABLES.attributes()[["label", "usage_class"]].join(READINGS[DAYS]).rename_axis("customer_id")
BILLS = DAILY[["label"]].join(READINGS.T.groupby(lambda day: day[:7]).sum(min_count=20).T)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(table):
        path = tmp_path_factory.mktemp("data") / "customers_2015.csv"
        table.to_csv(path)
        return path

    return save


@pytest.fixture(scope="module")
def run(train, saved):
    return train(BEST, f"data.path={saved(DAILY)}")


@pytest.fixture
def score(meterhound, run, saved):
    def scores(table):
        path = saved(table)
        meterhound("score", run[0], path, "--out", out := path.with_name("scores.csv"))
        return pd.read_csv(out, dtype={"customer_id": str}).set_index("customer_id").sort_index()

    return scores


def test_it_learns_and_reports_map(run):
    folder, metrics = run
    assert metrics["test/auroc"] > 0.7
    assert metrics["test/map_at_100"] > 0.3
    assert metrics["test/map_at_200_low"] < metrics["test/map_at_200"] < metrics["test/map_at_200_high"]
    report = (folder / "report.html").read_text()
    assert "Row order alone" not in report
    assert "Missing readings alone" not in report


def test_sorting_by_label_is_reported_and_changes_no_figure(train, saved, run):
    folder, metrics = train(BEST, f"data.path={saved(DAILY.sort_values('label'))}")
    assert metrics == run[1]
    assert "Row order alone can predict the label" in (folder / "report.html").read_text()


def test_twelve_bills_train_and_leaks_are_reported(train, saved):
    leaky = BILLS.assign(case_status=np.where(BILLS["label"], "closed", "none"))
    leaky.loc[leaky["label"] == 1, "2015-03"] = np.nan
    leaky.loc[leaky.index[:10], "label"] = np.nan
    report = (train(BEST, f"data.path={saved(leaky)}")[0] / "report.html").read_text()
    assert "last 12 months" in report
    assert "Missing readings alone can predict" in report
    assert "Column case_status alone can predict" in report
    assert "10 customers have no label" in report


def test_scores_need_no_labels_and_follow_the_latest_readings(score):
    scores = score(DAILY)
    assert set(scores["period"]) == {"2015-12"}
    longer = DAILY[["usage_class"]].join(READINGS.iloc[:, -90:])
    later = longer.rename(columns={day: str(np.datetime64(day) + 400) for day in READINGS})[:100]
    moved = score(later)
    assert set(moved["period"]) == {"2017-02"}
    assert moved["score"].to_numpy() == pytest.approx(scores["score"][:100].to_numpy())


def test_a_slightly_shorter_file_scores_much_alike(score):
    assert score(DAILY.drop(columns=DAYS[:3]))["score"].corr(score(DAILY)["score"]) > 0.9


def test_a_customer_without_readings_is_listed_unscored(score):
    table = DAILY.copy()
    table.loc[table.index[0], DAYS] = np.nan
    assert score(table)["score"].isna().tolist() == [True] + [False] * (len(table) - 1)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (DAILY.drop(columns=DAYS[:30]), "data.window=30"),
        (BILLS, "trained on days"),
        (DAILY[DAYS], "lacks: usage_class"),
    ],
)
def test_data_that_the_model_cannot_read_is_refused(refusal, run, saved, tmp_path, table, cause):
    assert cause in refusal("score", run[0], saved(table), "--out", tmp_path / "scores.csv")


def test_training_needs_labels(refusal, saved, tmp_path):
    path = saved(DAILY.drop(columns="label"))
    assert "label" in refusal(f"train {BEST} logger=none", f"data.path={path}", f"hydra.run.dir={tmp_path}")
