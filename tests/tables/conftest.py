import json

import numpy as np
import pandas as pd
import pytest

from datamodules.tables import ReadOptions, read_tables
from meterhound.tasks import tasks


@pytest.fixture
def kwh():
    """[2 customers, 3 days of half hours], from 12 January 2013."""
    return np.random.default_rng(0).integers(1, 2000, (2, 144)) / 1000


@pytest.fixture
def readings(kwh):
    times = pd.date_range("2013-01-12", periods=144, freq="30min")
    return pd.DataFrame(
        {"customer_id": np.repeat(["007", "A1"], 144), "timestamp": np.tile(times, 2), "kwh": kwh.ravel()}
    )


@pytest.fixture
def save(tmp_path):
    """Write lines of text into the test's folder."""

    def write(*lines, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(("\n".join(lines) + "\n").encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def read():
    return lambda source, task, *options: read_tables(
        source, tasks()[task].table, ReadOptions().with_overrides(options)
    )


@pytest.fixture
def check(meterhound, capsys):
    def run(path, *options):
        meterhound("check --json", path, *(f"--read={option}" for option in options))
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def expect_readings(read, kwh):
    """Assert that a source holds exactly the `kwh` fixture."""

    def compare(source, *options, ids=("007", "A1")):
        series = read(source, "weekly", *options).series
        assert list(series.ids) == list(ids)
        assert series.times[0] == np.datetime64("2013-01-12T00:00")
        np.testing.assert_allclose(series.values[..., 0], kwh, rtol=1e-6)

    return compare
