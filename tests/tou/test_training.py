from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

from datamodules.simulation.registers import simulate_registers
from datamodules.tables import write_tables
from datamodules.tables.spec import REGISTERS_TABLE
from meterhound.reports.tou import paired_test


def test_trains_without_labels_on_short_dead_and_huge_meters(train, meterhound, refusal, tmp_path):
    tables = simulate_registers(300, 8)
    values = tables.series.values.copy()
    values[:30], values[30:60] = 0, values[30:60] * 1e6
    values[70, 3] = np.nan
    write_tables(
        replace(tables, series=replace(tables.series, values=values), side={}), REGISTERS_TABLE, tmp_path / "data"
    )
    settings = f"model=multi_column data.path={tmp_path}/data trainer.max_epochs=12 model.reducer_epochs=10"
    assert "year_on_year=false" in refusal(f"train logger=none {settings} hydra.run.dir={tmp_path}/refused")

    folder, metrics = train(f"{settings} data.exam.year_on_year=false")
    assert np.isfinite(pd.read_csv(folder / "curves.csv")["train/loss"]).all()
    assert metrics["test/auroc"] > 0.8
    assert "events were injected into it" in (folder / "report.html").read_text()
    meterhound(f"score {folder} {tmp_path}/data --period all --out {tmp_path}/scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv").query("customer_id == 71").set_index("period")["score"]
    assert scores[["2012-03", "2012-05", "2012-06"]].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("settings", ["data.split=time", "data.folds=2 model.enough_events=5"])
def test_best_tou_learns(train, settings):
    small = "data.simulator.customers=300 data.injection.copies=2 model.trees=30 model.steps=150 model.networks=3"
    _, metrics = train(f"experiment=best_tou {small} model.forecast_steps=100 {settings}")
    assert metrics["test/macro_f1"] > 0.5


def test_the_paired_test_pairs_sites():
    right = pd.DataFrame({"site": [0, 0, 1, 2], "model": [True] * 4, "rule": [False, False, False, True]})
    figures = paired_test(right)  # the sites differ by 2, 1 and 0
    assert (figures["t"], figures["p"]) == pytest.approx((3**0.5, 2 * t.sf(3**0.5, 2)))
