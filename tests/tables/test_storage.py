"""The cache, partitions and written files all give back the same tables."""

import os
import pickle
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from datamodules.tables import ReadOptions, cache, fingerprint, fleet, partitions, reading, write_tables, writing
from datamodules.tables.spec import DAILY_TABLE
from meterhound.tasks import tasks


@pytest.fixture
def district():
    rng, ids = np.random.default_rng(0), [f"{number:03}" for number in range(60)]
    days = pd.date_range("2013-01-01", periods=20)
    daily = pd.DataFrame({"customer_id": np.repeat(ids[:58], 20), "date": np.tile(days, 58), "kwh": rng.random(1160)})
    areas = [f"T{number % 7}" if number > 5 else None for number in range(60)]
    return {
        "daily": pd.concat([daily.sample(frac=0.9, random_state=0), daily[:30]]),
        "customers": pd.DataFrame({"customer_id": ids, "area_id": areas, "label": np.arange(60) % 2}),
        "cases": pd.DataFrame({"customer_id": ids[::9], "date": "2013-01-15"}),
        "line_loss": pd.DataFrame({"area_id": areas[6:13], "date": "2013-01-02", "supplied_kwh": 9, "billed_kwh": 8}),
    }


@pytest.fixture
def cache_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("METERHOUND_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "meterhound-tables"


def assert_same(one, other):
    pd.testing.assert_index_equal(one.series.ids, other.series.ids)
    np.testing.assert_array_equal(one.series.times, other.series.times, strict=True)
    np.testing.assert_array_equal(one.series.values, other.series.values, strict=True)
    assert (one.side.keys(), one.simulated) == (other.side.keys(), other.simulated)
    for name in one.side:
        pd.testing.assert_frame_equal(one.side[name], other.side[name])


@pytest.mark.parametrize("largest_csv", [100, 10**6])
@pytest.mark.parametrize("task", ["weekly", "monthly", "tou", "labelled"])
def test_written_tables_read_back(task, largest_csv, district, readings, read, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "LARGEST_CSV", largest_csv)
    registers = pd.DataFrame({"id": "01", "site_id": "02", "month": ["2013-01", "2013-03"], "import_peak": [1 / 3, 2]})
    tables = replace(read({"weekly": readings, "tou": registers}.get(task, district), task), simulated=True)
    write_tables(tables, tasks()[task].table, tmp_path)
    again = read(tmp_path, task)
    if task == "labelled":  # the file's order becomes the customers' order
        pd.testing.assert_frame_equal(
            again.attributes().drop(columns="file_row"), tables.attributes().drop(columns="file_row")
        )
        again = replace(again, side={**again.side, "customers": tables.side["customers"]})
    assert_same(again, tables)


def test_partitions_keep_areas_whole_and_add_up_to_the_fleet(district, read, tmp_path, monkeypatch):
    whole = read(district, "monthly")
    (only,) = partitions(district, DAILY_TABLE, ReadOptions(), tmp_path)
    assert_same(only.load(), whole)
    monkeypatch.setattr(fleet, "PARTITION_CELLS", 1)
    monkeypatch.setattr(fleet, "MIN_CUSTOMERS", 15)
    parts = [
        pickle.loads(pickle.dumps(part)).load() for part in partitions(district, DAILY_TABLE, ReadOptions(), tmp_path)
    ]
    assert len(parts) == 4
    assert sorted(name for part in parts for name in part.series.ids) == list(whole.series.ids)
    assert sum((Counter(part.notes) for part in parts), Counter()) == whole.notes
    assert sum(part.attributes()["area_id"].nunique() for part in parts) == 7
    for part in parts:
        np.testing.assert_array_equal(
            part.series.values, whole.series.values[whole.series.ids.get_indexer(part.series.ids)]
        )
        assert set(part.table("line_loss")["area_id"]) == set(part.attributes()["area_id"].dropna())
        assert set(part.table("cases")["customer_id"]) == set(whole.table("cases")["customer_id"]) & set(
            part.series.ids
        )


def test_a_second_read_comes_from_the_cache(district, read, tmp_path, cache_folder, monkeypatch):
    write_tables(read(district, "monthly"), DAILY_TABLE, tmp_path / "data")
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: read(tmp_path / "data", "monthly"), range(3))
    monkeypatch.delattr(reading, "survey")
    for again in (*others, read(tmp_path / "data", "monthly")):
        assert_same(again, first)
        assert again.notes == first.notes
    assert len(list(cache_folder.iterdir())) == 1
    assert all(path.stat().st_mode & 0o077 == 0 for path in (cache_folder, *cache_folder.rglob("*")))


def test_a_change_that_keeps_size_and_time_is_seen(save, read, cache_folder):
    path = save("id,date,kwh", "1,2013-01-01,1")
    before, status = fingerprint(path), path.stat()
    assert read(path, "monthly").series.values[0, 0, 0] == 1
    os.utime(save("id,date,kwh", "1,2013-01-01,2"), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(path) != before
    assert read(path, "monthly").series.values[0, 0, 0] == 2
    assert read(path, "monthly", "unit=MWh").series.values[0, 0, 0] == 2000


def test_equal_files_with_no_id_stay_two_meters(save, read, cache_folder):
    for name in ("a", "b"):
        assert list(read(save("date,kwh", "2013-01-01,1", name=f"{name}.csv"), "monthly").series.ids) == [name]


def test_the_cache_is_bounded_and_may_break(save, read, cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 2)
    for value in range(4):
        path = save("id,date,kwh", f"1,2013-01-01,{value}")
        read(path, "monthly")
    assert len(list(cache_folder.iterdir())) == 2
    for file in cache_folder.rglob("values.npy"):
        file.write_bytes(file.read_bytes()[:-2])
    assert read(path, "monthly").series.values[0, 0, 0] == 3
    monkeypatch.setenv("METERHOUND_CACHE", str(path))  # no folder can be made under a file
    assert read(path, "monthly").series.values[0, 0, 0] == 3


def test_damage_to_any_file_of_a_cache_entry_is_noticed(district, read, tmp_path, cache_folder):
    write_tables(read(district, "monthly"), DAILY_TABLE, tmp_path / "data")
    first = read(tmp_path / "data", "monthly")
    for file in list(cache_folder.glob("*/*")):
        whole = file.read_bytes()
        middle = len(whole) // 2
        file.write_bytes(whole[:middle] + bytes(byte ^ 1 for byte in whole[middle:][:8]) + whole[middle + 8 :])
        again = read(tmp_path / "data", "monthly")
        assert_same(again, first)
        assert (again.notes, file.read_bytes()) == (first.notes, whole)


@pytest.mark.parametrize("call", ["summarise(path, ReadOptions(), {})", "read_tables(path, DAILY_TABLE)"])
def test_a_killed_read_leaves_nothing_in_the_temporary_folder(call, save, tmp_path):
    script = f"""
import os, sys, numpy
from datamodules.tables import ReadOptions, read_tables
from datamodules.tables.spec import DAILY_TABLE
from datamodules.tables.summary import summarise
numpy.nansum = lambda *_, **__: os._exit(9)  # first called once all the rows are on disk
path = sys.argv[1]
{call}"""
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", script, save("id,date,kwh", "1,2013-01-01,1")]
    assert (
        subprocess.run(command, env={**os.environ, "TMPDIR": str(scratch), "METERHOUND_CACHE": "off"}).returncode == 9
    )
    assert not list(scratch.iterdir())
