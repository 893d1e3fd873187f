"""A file as people really save it gives the same result as a clean one."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.tables.cells import delimited


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_encodings_and_separators(encoding, separator, save, readings, expect_readings):
    table = readings.set_axis(["用户编号", "数据时间", "用电量（kWh）"], axis=1).to_csv(index=False, sep=separator)
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    expect_readings(save(mark + "一月用电明细", "", table, name="电量 (é 2).CSV", encoding=encoding))


def test_accents_in_utf_8_are_not_taken_for_chinese(save, read):
    assert list(read(save("id,date,kwh", "Saë Bätô,2013-01-01,1"), "monthly").series.ids) == ["Saë Bätô"]


def test_an_archive_of_many_parts(tmp_path, readings, expect_readings):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for part in range(24):
            archive.writestr(f"{part}.csv", readings[part::24].to_csv(index=False))
    expect_readings(tmp_path / "a.zip")


def test_containers(tmp_path, readings, expect_readings):
    content = readings.to_csv(index=False).encode()
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/part-1.csv", readings[:100].to_csv(index=False))
        archive.writestr("export/part-2.parquet", readings[100:].to_parquet())
        archive.writestr("__MACOSX/._part-1.csv", b"\0\5")
        archive.writestr("README.txt", "Exported in January")
    with pd.ExcelWriter(tmp_path / "c.xlsx") as workbook:
        pd.DataFrame({"About": ["Exported in January"]}).to_excel(workbook, sheet_name="Notes")
        readings.to_excel(workbook, sheet_name="Data", startrow=3, startcol=1, index=False)
    readings.to_parquet(tmp_path / "d.parquet")
    for name in ("a.csv.gz", "b.zip", "c.xlsx", "d.parquet"):
        expect_readings(tmp_path / name)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%y %H:%M",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d %b %Y %H:%M",
        "%Y%m%d%H%M",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_dates(spelling, save, readings, expect_readings):
    readings["timestamp"] = [time.to_pydatetime().strftime(spelling) for time in readings["timestamp"]]
    expect_readings(save(readings.to_csv(index=False)))


@pytest.mark.parametrize(
    "cells",
    [("1234,5", "0,25"), ("1.234,5", "0,250"), ("1\u00a0234,5", ",25"), ("1,234.5", "０.２５"), ("1.2345E3", " .25 ")],
)
def test_numbers(cells, save, read):
    path = save("id;date;kwh", f"1;2013-01-01;{cells[0]}", f"1;2013-01-02;{cells[1]}")
    assert read(path, "monthly").series.values[0, :, 0].tolist() == [1234.5, 0.25]


def test_titles_units_totals_and_empty_rows(save, readings, expect_readings):
    rows = readings.assign(kwh=readings["kwh"] * 1000).to_csv(index=False, header=False).splitlines()
    header = "Customer ID, TIMESTAMP ,Energy"
    path = save(
        "Customer:,ACME", "", header, ",,Wh", *rows[:9], "  ", ",,", header, *rows[9:], "Total,,99", "End of report"
    )
    expect_readings(path)


def test_blocks_end_between_rows_and_the_last_block_may_settle_the_dates(monkeypatch, save, readings, expect_readings):
    monkeypatch.setattr(delimited, "BLOCK", 500)
    table = readings.sort_values("timestamp").assign(remark='two\n"lines"')
    expect_readings(save(table.to_csv(index=False, date_format="%m/%d/%Y %H:%M")))


@given(
    st.lists(
        st.tuples(st.sampled_from(["01", "1", "b"]), st.integers(0, 5), st.none() | st.integers(0, 9)), max_size=30
    )
)
def test_the_later_row_wins_whatever_the_order(read, rows):
    rows = [*[("01", day, 1) for day in range(6)], *rows]
    latest = {(name, day): value for name, day, value in rows if value is not None}
    frame = pd.DataFrame(
        [(name, f"2013-01-0{day + 1}", value) for name, day, value in rows], columns=["id", "date", "kwh"]
    )
    series = read(frame, "monthly", "conflicts=last").series
    expected = [[latest.get((name, day), np.nan) for day in range(6)] for name in sorted({row[0] for row in rows})]
    np.testing.assert_array_equal(series.values[..., 0], expected)
