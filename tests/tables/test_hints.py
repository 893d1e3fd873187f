"""Each refusal names its cause, and the way out that it names gives the right energy."""

import re
import shlex
import tarfile

import openpyxl
import pandas as pd
import pytest

HEADER = "customer_id,date,kwh"
DAYS = [f"2013-01-{day:02}" for day in range(1, 21)]
HOURS = [f"{hour}:00" for hour in range(24)]
JANUARY = [f"1,{day},1" for day in DAYS]
TWO_WAYS = [f"{row},{side}" for side in ("left", "right") for row in JANUARY]
LATE_ESTIMATE = [f"{number},2013-01-01,1,fine" for number in range(300)] + ["x,2013-01-01,5,Estimated"]

# The file, what the message says, the options that follow it, and the energy that they give.
CASES = [
    (["who,date,kwh", *JANUARY], "'who'", ["columns.customer_id=who"], 20),
    (["tariff,date,kwh", *JANUARY], "one meter's", ["id_from=file"], 20),
    (["id,date,juice", *JANUARY], "'juice'", ["columns.kwh=juice"], 20),
    (["id,date,Energy (kVArh),P", *(f"{row},2" for row in JANUARY)], "no kwh", ["columns.kwh=P"], 40),
    (["id,when,kwh", "1,41275,1"], "'when'", ["columns.timestamp=when"], 1),
    (["id,date,kwh,KWH", "1,2013-01-01,1,2"], "'kwh' and 'KWH'", ["columns.kwh=3"], 1),
    (["date,Oak,Elm", "2013-01-01,1,2"], "each column is a meter", ["id_from=header"], 3),
    ([f"x;{day};0;2" for day in DAYS], "no header row", ["columns.customer_id=1", "columns.kwh=4"], 40),
    (["id§date§kwh", "1§2013-01-01§4"], "separator", ["separator=§"], 4),
    (["id,date,kwh,Heating (kWh)", "1,2013-01-01,1,2"], "holds energy too", ["columns.kwh=[kwh,Heating (kWh)]"], 3),
    (["id,date,kwh,Heating (kWh)", "1,2013-01-01,1,2"], "holds energy too", ["columns.ignore=Heating (kWh)"], 1),
    (["id,date,kwh,Solar kWh", "1,2013-01-01,1,2"], "holds energy too", ["columns.export_kwh=Solar kWh"], 1),
    (["id,date,kwh1,kwh2", "1,2013-01-01,1,2"], "all hold energy", ["columns.kwh=[kwh1,kwh2]"], 3),
    (["id,date,kwh,Controlled Load", "1,2013-01-01,0,0", "1,2013-01-02,1,1"], "too", ["columns.kwh=[3,4]"], 2),
    (["id,date,value,uom", "1,2013-01-01,2000,72"], "unit '72'", ["values.wh=72"], 2),
    (["id,date,kwh,product", "1,2013-01-01,1,E", "2,2013-01-01,5,G"], "'G'", ["columns.commodity=product"], 1),
    (["id,date,kwh,Status", "1,2013-01-01,1,A", "2,2013-01-01,5,S"], "'S'", ["columns.quality=Status"], 1),
    (["id,date,kwh,register", *(f"{row},{n}" for n in (1, 2) for row in JANUARY)], "'1'", ["values.use=[1,2]"], 40),
    (["date,L1,L2", "2013-01-01,1,2"], "no kwh", ["columns.kwh=[L1,L2]"], 3),
    (["id,date,kwh,note", *LATE_ESTIMATE], "'Estimated'", ["columns.quality=note", "values.actual=fine"], 300),
    (["id,date,kwh,how", "1,2013-01-01,1,R", "2,2013-01-01,5,E"], "'E'", ["columns.quality=how"], 1),
    (["id,date,kwh,Heating", "1,2013-01-01,1,Gas"], "'Gas'", ["columns.ignore=Heating"], 1),
    (["id,date,kwh,commodity", "1,2013-01-01,1,X", "1,2013-01-01,5,Gas"], "'X'", ["values.electricity=X"], 1),
    (["id,date,kwh,quality", "1,2013-01-01,1,A", "1,2013-01-02,5,192"], "'192'", ["values.estimated=192"], 1),
    (["id,date,value,uom", "1,2013-01-01,1,kWh", "1,2013-01-01,5,kW"], "energy and power", ["values.ignore=kW"], 1),
    (["id,date,kwh,channel", *TWO_WAYS], "'left'", ["values.use=[left,right]"], 40),
    (["id,date,kwh,x", *JANUARY, *(f"{row}0,b" for row in JANUARY)], "corrections", ["conflicts=last"], 200),
    (
        ["id,date,kwh,x", *(f"{row},use" for row in JANUARY), *(f"{row}0,b" for row in JANUARY)],
        "one of 'x'",
        ["columns.channel=x"],
        20,
    ),
    (
        ["id,date,kwh,slice", *(f"1,2013-01-01,{hour % 9},{hour}" for hour in range(24))],
        "one of 'slice'(?!.*conflicts)",
        ["columns.timestamp=slice"],
        87,
    ),
    (
        ["id,time,kwh", *(f"1,2013-01-01 {hour},1" for hour in HOURS[1:]), "1,2013-01-02 0:00,1"],
        "ends",
        ["stamps=end"],
        24,
    ),
    (["id;date;kwh", "1;2013-01-01;1.250"], "'1.250'", ["decimal=comma"], 1250),
    ([HEADER, "1,2013-01-01,1.250", "1,2013-01-02,980"], "'1.250'", ["decimal=comma"], 2230),
    ([HEADER, '1,2013-01-01,"1,234"'], "'1,234'", ["decimal=comma"], 1.234),
    ([HEADER, "1,01/02/2013,1", "1,02/02/2013,1"], "day or the month", ["day_first=true"], 2),
    ([HEADER, "1,14-02-13,1"], "year first", ["year_first=false"], 1),
    ([HEADER, *JANUARY, "1,2031-01-29,1"], "mistyped", ["stray_dates=drop"], 20),
    (["id,jan/13,feb/13,xyz/13", "1,1,2,4"], "'xyz/13'", ["columns.ignore=xyz/13"], 3),
    (["id,month,power (kW)", "1,2013-01,5"], "not energy", ["unit=kwh"], 5),
    (["id,date,kwh,channel", "1,2013-01-01,1,export"], "no channel of energy used", ["values.use=export"], 1),
    (["id,label,2013-01", "1,perhaps,1"], "'perhaps'", ["values.yes=perhaps"], 1),
    (["id,date,kwh,updated", "1,2013-01-01,1,week 5"], "'week 5'", ["columns.ignore=updated"], 1),
]


@pytest.mark.parametrize(("lines", "cause", "options", "kwh"), CASES)
def test_following_the_hint(lines, cause, options, kwh, save, refusal, check):
    path = save(*lines)
    message = refusal("check", path)
    assert re.search(cause, message), message
    assert f"{options[0].partition('=')[0]}=" in message
    assert check(path, *options)["total_kwh"] == kwh


def test_a_hint_with_a_header_in_it_can_be_pasted(save, refusal, check):
    path = save("id,date,kwh,Heating (kWh)", "1,2013-01-01,1,2")
    pasted = shlex.split(refusal("check", path).partition("--read")[2])[0]
    assert check(path, pasted)["total_kwh"] == 3


def test_several_files_with_no_id(tmp_path, save, refusal, check):
    for meter, month in [("a", 1), ("a", 2), ("b", 1)]:
        save("date,kwh", f"2013-0{month}-01,1", name=f"{meter}/{month}.csv")
    assert "id_from=folder" in refusal("check", tmp_path)
    assert [check(tmp_path, "id_from=folder")[key] for key in ("customers", "total_kwh")] == [2, 3]


def test_dates_that_a_spreadsheet_converted_in_part(tmp_path, refusal, read):
    days = [pd.Timestamp(2013, day, 1) if day <= 12 else f"{day}/01/2013" for day in range(1, 21)]
    pd.DataFrame({"id": "1", "date": days, "kwh": range(20)}).to_excel(tmp_path / "half.xlsx")
    assert "swapped_dates=true" in refusal("check", tmp_path / "half.xlsx")
    values = read(tmp_path / "half.xlsx", "monthly", "swapped_dates=true").series.values
    assert values[0, :, 0].tolist() == list(range(20))


def test_another_encoding_far_into_a_file(save, refusal, read):
    path = save(HEADER, *JANUARY * 4000, "Łódź,2013-01-01,1", encoding="cp1250")
    assert "encoding=" in refusal("check", path)
    assert "Łódź" in read(path, "monthly", "encoding=cp1250").series.ids


def test_the_sheet_with_the_table_is_the_one_described(tmp_path, refusal):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        pd.DataFrame({"Annual report": []}).to_excel(workbook, sheet_name="Cover", index=False)
        pd.DataFrame({"Premise": [1], "date": DAYS[0], "Qty": 5}).to_excel(workbook, sheet_name="Rows", index=False)
    assert "'Premise', 'date', 'Qty'" in refusal("check", tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'<?xml version="1.0"?>\n<feed>a,b</feed>', "is XML"),
        (b'[{"id": 1, "kwh": 2}]', "is JSON"),
        (b"<html><table>", "a web page"),
        (b"PK\x07\x08PK\x03\x04", "split zip. Unpack"),
        (b"7z\xbc\xaf\x27\x1c", "7z archive. Unpack"),
        (tarfile.TarInfo("a.csv").tobuf(), "tar archive. Unpack"),
        (f'{HEADER}\n1,2013-01-01,"1\n1,2013-01-02,2\n'.encode(), "line 2.*quote"),
    ],
)
def test_the_true_cause_is_named(content, cause, tmp_path, refusal):
    (tmp_path / "export").write_bytes(content)
    assert re.search(cause, refusal("check", tmp_path / "export"))


def test_one_stray_cell_is_refused_before_it_takes_memory(tmp_path, refusal):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["J900000"] = "x"
    workbook.save(tmp_path / "a.xlsx")
    assert "J900000" in refusal("check", tmp_path / "a.xlsx")
