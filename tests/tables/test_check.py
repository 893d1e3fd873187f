import shlex
import subprocess
import sys

import pandas as pd


def test_what_is_found_is_counted(save, check):
    rows = [f"007,2013-01-{day:02},1" for day in range(1, 32) if day not in (5, 6, 7, 8)]
    odd = ["007,2013-01-01,1", "007,2013-01-02,3", "007,2013-01-06,-4", "007,2013-01-07,500", "007,2013-01-08,#DIV/0!"]
    found = check(save("customer_id,date,kwh", *rows, *odd))
    expected = {"customers": 1, "first": "2013-01-01", "last": "2013-01-31", "interval": "1 day", "total_kwh": 529}
    expected |= {"gaps": 3, "duplicates": 1, "conflicts": 1, "negatives": 1, "spikes": 1, "resets": 0}
    assert {key: found[key] for key in expected} == expected
    assert found["notes"]["cells that hold no number, left as gaps"] == 1
    assert found["models"] == ["best_monthly", "lenet_dnn"]


def test_the_next_command_can_be_pasted(save, meterhound, capsys, check):
    times = pd.date_range("2013-01-07", periods=7 * 96, freq="15min")
    path = save("id,timestamp,电 量x", *(f"1,{time},1" for time in times), name="数据 (2).csv")
    assert check(path, "columns.kwh=电 量x")["last"] == "2013-01-13T23:45:00"
    meterhound("check --read 'columns.kwh=电 量x'", path)
    command = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert command[2:] == ["experiment=best_weekly", f"data.path={path}", '+data.read.columns.kwh=["电 量x"]']


def test_short_registers_train_without_last_year(save, check):
    path = save("id,month,import_peak", *(f"1,2013-{month:02},5" for month in range(1, 13)))
    (command,) = check(path)["next"]
    assert command == f"meterhound train experiment=best_tou data.path={path} data.exam.year_on_year=false"


def test_check_loads_no_heavy_library(save):
    script = (
        "import sys; from meterhound.cli import main; main(); sys.exit(bool({'torch', 'sklearn'} & set(sys.modules)))"
    )
    path = save("id,date,kwh", "1,2013-01-01,1")
    assert subprocess.run([sys.executable, "-c", script, "check", path], capture_output=True).returncode == 0
