"""Bad input ends in one line that names the file, the cause and the way out."""

import gzip
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from datamodules.errors import InputError

HEADER = "customer_id,date,kwh"
JANUARY = [f"1,2013-01-{day:02},{day % 3}" for day in range(1, 29)]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([""], ["empty"]),
        ([HEADER], ["no readings"]),
        (["who,date,kwh", "1,2013-01-01,1"], ["'who'", "columns.customer_id"]),
        (["customer_id,date,juice", "1,2013-01-01,1"], ["'juice'", "columns.kwh"]),
        (["customer_id,date,kwh,KWH", "1,2013-01-01,1,2"], ["'kwh' and 'KWH'"]),
        ([HEADER, "1,01/02/2013,1", "1,02/02/2013,1"], ["'date'", "01/02/2013", "day_first"]),
        ([HEADER, "1,13/01/2013,1", "1,01/14/2013,1"], ["01/14/2013", "13/01/2013"]),
        ([HEADER, '1,"very', 'soon",1'], ["'date'", "soon"]),
        (["100,NEM12,201301200000,A,B", "200,N,E1,1,E1,N1,M,kWh,30,", "300,20130112,1,2"], ["20130112", "2 values"]),
        ([HEADER, '1,2013-01-01,"1,234"'], ["'kwh'", "1,234", "decimal="]),
        ([HEADER, *JANUARY, "1,2013-01-29,1,5"], ["line 30", "4 cells"]),
        ([HEADER, *JANUARY, '1,"2013-01-29,1', "1,2013-01-30,1"], ["quote"]),
        ([HEADER, *JANUARY, "1,2031-01-29,1"], ["2031-01-29", "stray_dates=drop"]),
        ([HEADER, *JANUARY, "1,0213-01-29,1"], ["0213-01-29"]),
        ([HEADER, *JANUARY, *(row + "1" for row in JANUARY)], ["two channels", "conflicts=last"]),
        ([HEADER, *(row + " units" for row in JANUARY)], ["'kwh'", "1 units"]),
        ([HEADER, JANUARY[0], *(row[1:] for row in JANUARY[1:])], ["27 of 28 rows", "no customer"]),
        ([HEADER, "1.23457E+11,2013-01-01,1"], ["1.23457E+11", "as text"]),
        ([HEADER, *(f"1,2013-01-01 00:{minute:02},1" for minute in range(0, 60, 7))], ["divide an hour"]),
        ([HEADER, *(f"1,{day},1" for day in pd.date_range("2013", periods=20, freq="W"))], ["7 days"]),
        (["id,date,kwh,channel", "1,2013-01-01,1,left", "1,2013-01-01,1,right"], ["'left'", "values.use"]),
        (["id,label,2013-01", "1,perhaps,1"], ["'perhaps'", "values.yes"]),
    ],
)
def test_bad_text(lines, words, save, refusal):
    message = refusal("check", save(*lines))
    assert all(word in message for word in ["data.csv", *words]), message


def test_bombs(tmp_path, refusal):
    content = f"{HEADER}\n".encode() + b"1,2013-01-01,1\n" * 3_000_000
    (tmp_path / "a.gz").write_bytes(gzip.compress(content, 4))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content)
    assert "times its size" in refusal("check", tmp_path / "a.gz")
    assert "times its size" in refusal("check", tmp_path / "a.zip")
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1000000"] = 1
    workbook.save(tmp_path / "a.xlsx")
    assert "XFD1000000" in refusal("check", tmp_path / "a.xlsx")


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "csv.gz", "csv.zip"])
def test_a_file_cut_short(suffix, tmp_path, readings, refusal):
    path = tmp_path / f"cut.{suffix}"
    getattr(readings, {"parquet": "to_parquet", "xlsx": "to_excel"}.get(suffix, "to_csv"))(path)
    path.write_bytes(path.read_bytes()[:-200])
    assert f"{path} cannot be read" in refusal("check", path)


def test_a_refusal_early_in_a_long_file_ends_the_process(tmp_path):
    """The parser reads ahead in a thread of its own, which must not outlive the refusal."""
    rows = "".join(f"{number},2013-01-01,none at all\n" for number in range(50_000))
    (tmp_path / "a.gz").write_bytes(gzip.compress(f"{HEADER}\n{rows * 20}".encode(), 1))
    script = (
        "from datamodules.tables.cells import delimited as d; d.BLOCK = 1 << 18; import meterhound.cli as c; c.main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "check", tmp_path / "a.gz"], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)


def test_no_part_is_skipped_in_silence(tmp_path, save, refusal):
    assert "does not exist" in refusal("check", tmp_path / "nowhere")
    assert "no data files" in refusal("check", tmp_path)
    save(HEADER, *JANUARY, name="part-1.csv")
    save(*JANUARY, name="part-2.csv")
    assert "part-2.csv" in refusal("check", tmp_path)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("dayfirst=true", "try day_first"),
        ("day_first", "KEY=VALUE"),
        ("timezone=Mars", "Mars"),
        ("tariff.peak=8:15-9", "half hour"),
        ("columns.power=x", "kwh"),
    ],
)
def test_bad_options(option, words, save, refusal):
    assert words in refusal("check", save(HEADER, *JANUARY), f"--read={option}")


def test_coarse_data_cannot_feed_a_fine_task(save, read):
    with pytest.raises(InputError, match="every day, and the readings table needs readings at least every hour"):
        read(save(HEADER, *JANUARY), "weekly")
