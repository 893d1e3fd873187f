"""At scoring, typed options go first, then what a file states, then the options saved with the run."""

import numpy as np
import pandas as pd
import pytest

from datamodules.tables import ReadOptions, read_tables
from datamodules.tables.spec import DAILY_TABLE, READINGS_TABLE


def scored(source, saved, *typed, table=DAILY_TABLE):
    return read_tables(source, table, ReadOptions().with_overrides([saved]).for_scoring(typed)).series


@pytest.mark.parametrize(
    ("saved", "typed", "header", "cell", "kwh"),
    [
        ("unit=Wh", [], "energy (kWh)", "5", 5),
        ("unit=kW", [], "energy (kWh)", "5", 5),
        ("unit=Wh", [], "energy", "5000", 5),
        ("unit=Wh", ["unit=Wh"], "energy (kWh)", "5000", 5),
        ("decimal=comma", [], "kwh", "1.250", 1.25),
        ("decimal=comma", ["decimal=comma"], "kwh", "1.250", 1250),
    ],
)
def test_units_and_decimals(saved, typed, header, cell, kwh, save):
    path = save(f"id;date;{header}", f"1;2013-01-01;{cell}", "1;2013-01-02;0.5")
    assert scored(path, saved, *typed).values[0, 0, 0] == kwh


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("saved", ["cp1252", "utf-16", "gb18030"])
def test_encoding(saved, encoding, save):
    path = save("id,date,kwh", "Müller,2013-01-01,1", encoding=encoding)
    assert list(scored(path, f"encoding={saved}").ids) == ["Müller"]


@pytest.mark.parametrize("saved", ["separator=tab", "columns.kwh=2", "year_first=true", "files.alarms=*.csv"])
def test_options_for_another_shape_of_file(saved, save, tmp_path):
    save("id,date,kwh", *(f"1,{day}-01-13,5" for day in range(10, 20)))
    series = scored(tmp_path, saved)
    assert (str(series.times[0]), series.values[0, :, 0].tolist()) == ("2013-01-10", [5] * 10)


@pytest.mark.parametrize("saved", ["true", "false"])
@pytest.mark.parametrize("registers", [True, False])
def test_cumulative(saved, registers):
    kwh = np.random.default_rng(0).integers(1, 30, 60)
    values = np.append(0, kwh.cumsum()) if registers else kwh
    frame = pd.DataFrame({"id": "1", "date": pd.date_range("2013", periods=len(values)), "energy": values})
    assert scored(frame, f"cumulative={saved}").values[0, :, 0].tolist() == kwh.tolist()


def test_stamps(readings, kwh):
    ends = readings.assign(timestamp=readings["timestamp"] + pd.Timedelta("30min"))
    by_day = pd.DataFrame(kwh.reshape(6, 48), columns=[f"{slot // 2}:{slot % 2 * 30:02}" for slot in range(48)])
    by_day = by_day.assign(id=np.repeat(["007", "A1"], 3), date=[f"2013-01-{day}" for day in (12, 13, 14)] * 2)
    for source, saved in [(ends, "end"), (ends.rename(columns={"timestamp": "end time"}), "start"), (by_day, "end")]:
        series = scored(source, f"stamps={saved}", table=READINGS_TABLE)
        np.testing.assert_allclose(series.values[..., 0], kwh, rtol=1e-6)


def test_day_first(save):
    assert str(scored(save("id,date,kwh", "1,01/13/2013,1"), "day_first=true").times[0]) == "2013-01-13"


def test_a_saved_sheet_that_holds_something_else_now(tmp_path):
    with pd.ExcelWriter(tmp_path / "new.xlsx") as workbook:
        pd.DataFrame({"id": ["1"], "date": "2013-01-01", "kwh": 7}).to_excel(workbook, sheet_name="Sheet1")
        pd.DataFrame({"About": ["Exported in January"]}).to_excel(workbook, sheet_name="Sheet2")
    assert scored(tmp_path / "new.xlsx", "sheets.daily=Sheet2").values[0, 0, 0] == 7
