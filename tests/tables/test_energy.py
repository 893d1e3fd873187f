"""Energy in equals energy used plus energy reported as dropped, for every layout and task."""

import numpy as np
import pandas as pd
import pytest
from hydra.utils import instantiate
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.tables import ReadOptions, fleet, partitions, read_tables, summary
from datamodules.tables.series import assemble
from datamodules.tables.spec import DAILY_TABLE
from meterhound.config.compose import compose
from meterhound.tasks import tasks

SPECS = {name: task.table for name, task in tasks().items()}


def long(rng, step, gaps, days=63):
    times = pd.date_range("2013-01-01", pd.Timestamp("2013-01-01") + pd.Timedelta(days=days), freq=step)[:-1]
    rows = pd.DataFrame({"id": np.repeat(["a", "b", "c"], len(times)), "timestamp": np.tile(times, 3)})
    rows["kwh"] = rng.integers(0, 80, len(rows)) / 8
    return rows[(rng.random(len(rows)) >= gaps * (rows["id"] != "a"))]


def spoiled(rng, rows):
    """With rows that are repeated, replaced, estimated, off the calendar, or nobody's."""
    odd = [rows.sample(3, random_state=rng) for _ in range(4)]
    extra = [odd[0], odd[1].assign(kwh=11.0), odd[2].assign(quality="E"), odd[3].assign(id="Total")]
    return pd.concat([rows.assign(quality="A"), *extra, rows[:1].assign(timestamp=pd.Timestamp("2031"))])


def intervals(step):
    def make(rng, gaps):
        rows = spoiled(rng, long(rng, step, gaps))
        return rows, rows["kwh"].sum()

    return make


def power(rng, gaps):
    rows = spoiled(rng, long(rng, "30min", gaps))
    return rows.rename(columns={"kwh": "kW"}), rows["kwh"].sum() / 2


def channels(rng, gaps):
    rows = long(rng, "30min", gaps)
    used = pd.concat(
        [
            rows.assign(channel=np.where(rows["timestamp"].dt.hour < 7, "night", "day")),
            long(rng, "30min", gaps).assign(channel="CL"),
        ]
    )
    return pd.concat([used, spoiled(rng, rows).assign(channel="export")]), used["kwh"].sum()


def row_per_day(rng, gaps):
    rows = long(rng, "h", gaps)
    times = rows["timestamp"].dt
    wide = rows.assign(date=times.date, time=times.strftime("%H:%M")).pivot(
        index=["id", "date"], columns="time", values="kwh"
    )
    return pd.concat([wide, wide[:1]]), rows["kwh"].sum() + wide[:1].sum(axis=None)


def column_per_day(rng, gaps):
    rows = long(rng, "D", gaps)
    return rows.pivot(index="id", columns="timestamp", values="kwh"), rows["kwh"].sum()


def column_per_meter(rng, gaps):
    rows = long(rng, "h", gaps)
    return rows.pivot(index="timestamp", columns="id", values="kwh"), rows["kwh"].sum()


def tariff_periods(rng, gaps):
    rows = long(rng, "D", gaps, 95).rename(columns={"kwh": "peak"})
    rows["valley"] = np.where(rng.random(len(rows)) < gaps, np.nan, 2)
    return rows, rows[["peak", "valley"]].sum().sum()


def registers(rng, gaps):
    rows = long(rng, "D", 0, 95)
    rows = rows.assign(正向有功峰=rows.pop("kwh").groupby(rows["id"]).cumsum())[rng.random(len(rows)) >= gaps]
    return rows, rows.groupby("id")["正向有功峰"].agg(np.ptp).sum()


def bills(rng, gaps):
    rows = pd.DataFrame({"id": np.repeat(["a", "b", "c"], 14), "peak": rng.integers(100, 400, 42)})
    rows["date"] = np.datetime64("2013-01-01") + rng.integers(24, 39, (3, 14)).cumsum(axis=1).ravel()
    rows = rows[rng.random(42) >= gaps / 2]
    return rows, rows["peak"].sum()


LAYOUTS = {step: intervals(step) for step in ("20min", "15min", "h", "D")} | {
    layout.__name__: layout
    for layout in (power, channels, row_per_day, column_per_day, column_per_meter, tariff_periods, registers, bills)
}


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=5)
@given(seed=st.integers(0, 1000), gaps=st.sampled_from([0.05, 0.2, 0.6, 0]))
def test_energy_is_conserved(layout, seed, gaps):
    frame, energy_in = LAYOUTS[layout](np.random.default_rng(seed), gaps)
    source = {"readings": frame, "customers": pd.DataFrame({"id": ["a", "b"], "label": [0, 1]})}
    options = ReadOptions(stray_dates="drop", id_from="header" if layout == "column_per_meter" else None)
    found = summary.summarise(source, options, SPECS)
    assert found.total_kwh + sum(found.dropped_kwh.values()) == pytest.approx(energy_in, rel=1e-5)
    assert found.training
    for task, supply in found.training.items():
        accounted = supply.kwh - supply.scaled_up_kwh + sum(supply.dropped_kwh.values())
        assert accounted == pytest.approx(found.total_kwh, rel=1e-5)
        tables = read_tables(source, SPECS[task], options)
        values = tables.side["bills"][["kwh"]].to_numpy() if task == "billing" else tables.series.values
        in_series = np.nansum(values[..., :4] if task == "tou" else values[..., 0], dtype=float)
        left_out = sum(kwh for cause, kwh in supply.dropped_kwh.items() if "train" in cause or "label" in cause)
        assert supply.kwh + left_out == pytest.approx(in_series, rel=1e-5)
        if not gaps and task == "weekly":
            assert in_series == pytest.approx(found.total_kwh, rel=1e-5)


def test_check_counts_the_customers_that_training_keeps(save, check, meterhound, capsys):
    rows = long(np.random.default_rng(0), "30min", 0.8, 28)
    path = save(rows.to_csv(index=False))
    found = check(path)["training"]
    for task in ("weekly", "monthly"):
        data = instantiate(compose([f"experiment=best_{task}", f"data.path={path}"]).data)
        assert found[task]["customers"] == data.scorable(read_tables(path, SPECS[task])).any(axis=1).sum() == 1
    meterhound("check", path)
    assert "weekly    in part" in capsys.readouterr().out


def test_each_task_is_judged_on_the_table_that_it_reads(tmp_path, save, readings, check):
    save(readings.to_csv(index=False), name="readings.csv")
    save("id,date,kwh", *(f"1,2013-01-{day:02},2" for day in range(1, 32)), name="daily.csv")
    found = check(tmp_path)
    assert (found["obstacles"]["monthly"], found["training"]["monthly"]["kwh"]) == (None, 62)


def test_only_training_has_a_limit_on_values(save, check, monkeypatch, tmp_path):
    for module in (assemble, fleet, summary):
        monkeypatch.setattr(module, "MAX_VALUES", 1000)
    monkeypatch.setattr(summary, "PARTITION_CELLS", 100)
    path = save("id,date,kwh", *(f"{number},2013-01-{1 + number % 30:02},1" for number in range(90)))
    found = check(path)
    assert (found["total_kwh"], "over 1,000 values" in found["obstacles"]["monthly"]) == (90, True)
    parts = partitions(path, DAILY_TABLE, ReadOptions(), tmp_path / "scratch")
    assert sum(np.nansum(part.load().series.values) for part in parts) == 90
