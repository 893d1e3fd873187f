"""Areas, in a district where C03 steals 7.5 kWh a day, and a hook in area E takes 30."""

import numpy as np
import pandas as pd
import pytest

from meterhound import InputError


@pytest.fixture
def hooked(district):
    swings = np.random.default_rng(1).lognormal(0, 0.3, district.used.shape)  # the balance is learned from them
    district.used, district.recorded = district.used * swings, district.recorded * swings
    district.used.loc["2013-04-01":, "E00"] += 30
    return district


def test_a_suspect_accounts_for_one_areas_loss_and_nobody_for_a_hook(run, hooked):
    tables = hooked.tables()
    tables["line_loss"] = tables["line_loss"].query("area_id != 'F'")
    areas = run.areas(tables).set_index("area_id")
    assert areas["rank"][["E", "C"]].tolist() == [1, 2] and pd.isna(areas.loc["F", "rank"])
    assert areas["unexplained_kwh"][["E", "C"]].tolist() == pytest.approx([900, 235], rel=0.3)
    assert areas.loc["C", "suspect_ids"] == "C03" and areas.loc["C", "suspects_kwh"] > areas.loc["C", "left_over_kwh"]
    assert areas.loc["E", "left_over_kwh"] > 900 / 2 > 2 * areas["left_over_kwh"].drop("E").max()
    del tables["line_loss"]
    with pytest.raises(InputError, match="Add a line_loss table"):
        run.areas(tables)


def test_the_command_writes_every_format(run, hooked, meterhound, tmp_path):
    data = hooked.write(tmp_path / "data")
    meterhound("areas --top 2", run.folder, data, "--out", tmp_path / "a.csv", "--faults", tmp_path / "f.xlsx")
    meterhound("areas", run.folder, data, "--out", tmp_path / "a.html", "--faults", tmp_path / "f.parquet")
    table = pd.read_csv(tmp_path / "a.csv")
    assert list(table)[:4] == ["area_id", "period", "unexplained_kwh", "rank"]
    assert table["area_id"].tolist() == ["E", "C"]
    page = (tmp_path / "a.html").read_text()
    assert "<td>C03</td>" in page and table["data_hash"][0] in page
    assert "fault" in pd.read_parquet(tmp_path / "f.parquet")
