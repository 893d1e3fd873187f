"""Data that is unlike the training data."""

import re
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from datamodules.simulation.households import simulate_households
from datamodules.tables import write_tables
from datamodules.tables.spec import READINGS_TABLE
from meterhound import InputError, load_run


def test_a_file_in_another_unit_is_refused_and_the_hint_works(run, district):
    tables = district.tables()
    in_wh = tables | {"daily": tables["daily"].assign(kwh=1000 * tables["daily"]["kwh"])}
    with pytest.raises(InputError, match="--read unit=Wh"):
        run.score(in_wh)
    assert run.score(in_wh, read=["unit=Wh"])["score"].tolist() == pytest.approx(run.score(tables)["score"], abs=1e-4)


@pytest.mark.parametrize(("days", "areas"), [("2013-06", "ABCDEF"), ("2013-01", "ABCDEF"), ("2013-06", "B")])
def test_a_month_in_another_unit_is_refused_in_scoring_and_in_training(run, district, refusal, tmp_path, days, areas):
    district.recorded.loc[days, district.recorded.columns.str[0].isin(list(areas))] *= 1000
    data = district.write(tmp_path / "data")
    assert "Wh and kWh are mixed" in refusal("score", run.folder, data, "--out", tmp_path / "list.csv")
    assert "thousandfold" in refusal("train model=lenet_dnn", f"data.path={data}", f"hydra.run.dir={tmp_path / 'run'}")


def test_smaller_drift_and_a_missing_table_are_in_the_lists_own_pages(run, district, meterhound, tmp_path, capsys):
    district.recorded *= 4
    data = district.write(tmp_path / "data")
    (data / "line_loss.csv").unlink()
    for name in ("list.html", "list.xlsx"):
        meterhound("score --top 3", run.folder, data, "--out", tmp_path / name)
    sheet = " ".join(cell.value for cell in openpyxl.load_workbook(tmp_path / "list.xlsx")["About"]["A"])
    for text in (sheet, (tmp_path / "list.html").read_text(), capsys.readouterr().out):
        assert "the line_loss table" in text
        assert re.search(r"Typical use here is (39.9|40.0)\d kWh a day", text)


def test_a_line_loss_table_that_ends_early_is_mentioned(run, district):
    tables = district.tables()
    assert "line loss" not in " ".join(run.score(tables).attrs["drift"])
    tables["line_loss"] = tables["line_loss"].query("date < '2013-06-01'")
    assert "last 30 days' line loss" in " ".join(run.score(tables).attrs["drift"])


def test_data_like_the_training_data_has_no_drift(run, meterhound, tmp_path):
    meterhound("simulate monthly --customers 200 --days 240 --seed 5", tmp_path / "data")
    assert run.score(tmp_path / "data").attrs["drift"] == []


def test_a_simulators_model_is_refused_where_it_takes_real_homes_for_thieves(train, tmp_path):
    run = load_run(train("model=lightgbm model.trees=60")[0])
    tables = simulate_households(customers=40, days=14, seed=1)
    steps = np.random.default_rng(0).uniform(0.1, 0.8, tables.series.values.shape)  # loads unlike any of its own
    rough = replace(tables, series=replace(tables.series, values=(steps * np.nanmean(tables.series.values)).round(3)))
    write_tables(rough, READINGS_TABLE, tmp_path / "simulated")
    drift = " ".join(run.score(tmp_path / "simulated").attrs["drift"])
    assert "far more than the prevalence allows" in drift
    write_tables(replace(rough, simulated=False), READINGS_TABLE, tmp_path / "real")
    with pytest.raises(InputError, match="Train on your own readings"):
        run.score(tmp_path / "real")
