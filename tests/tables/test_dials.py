import numpy as np
import pandas as pd
import pytest

NAN = np.nan
HEADER = (
    "用户编号,数据时间,"
    + ",".join(f"{flow}向有功{rate}（kWh）" for flow in "正反" for rate in "尖峰平谷")
    + ",综合倍率"
)


def monthly_dial(*values, times=None):
    times = times or [f"2013-{month + 1:02}-01" for month in range(len(values))]
    return pd.DataFrame({"用户编号": "1", "数据时间": times, "正向有功峰(kWh)": values})


def test_chinese_export_is_subtracted_and_multiplied(save, read, check):
    path = save(
        HEADER,
        "0042,2013/1/1 0:00,10.5,999950,300,400,0,5,0,0,40",
        "0042,2013/2/1 0:00,11.5,999990,303,404,0,7,0,0,40",
        "0042,2013/3/1 0:00,12.25,20,306,408,0,7,0,0,40",
        "0042,2013/4/1 0:00,0.5,30,1,2,0,0,0,0,20",
        "0042,2013/5/1 0:00,1.5,35,3,5,0,1,0,0,20",
        encoding="gb18030",
    )
    series = read(path, "tou").series
    assert (series.ids[0], str(series.times[0])) == ("0042", "2013-01")
    expected = [
        [40, 1600, 120, 160, 0, 80, 0, 0],
        [30, 1200, 120, 160, 0, 0, 0, 0],
        [NAN] * 8,
        [20, 100, 40, 60, 0, 20, 0, 0],
    ]
    np.testing.assert_array_equal(series.values[0], expected)
    found = check(path)
    assert (found["resets"], found["roll_overs"], found["total_kwh"]) == (1, 1, 1920 + 1510 + 220)


@pytest.mark.parametrize(
    ("dial", "energy"),
    [
        ([100, 110, NAN, 140, 145], [10, NAN, NAN, 5]),
        ([100, 110, 0, 140, 145], [10, NAN, NAN, 5]),
        ([100, 110, 99999, 140, 145], [10, NAN, NAN, 5]),
        ([9100, 9110, 3, 13], [10, NAN, 10]),
        ([9980, 9995, 7, 13], [15, 12, 6]),
    ],
)
def test_missed_readings_glitches_replacements_and_roll_overs(dial, energy, read):
    np.testing.assert_array_equal(read(monthly_dial(*dial), "tou").series.values[0, :, 1], energy)


@pytest.mark.parametrize(
    "times",
    [
        ["2012-12-31", "2013-01-31", "2013-02-28"],
        ["2012-12", "2013-01", "2013-02"],
        ["2013-01-02", "2013-01-30", "2013-03-03"],
    ],
)
def test_a_reading_stands_for_the_nearest_month_end(times, read):
    series = read(monthly_dial(5, 15, 45, times=times), "tou").series
    assert dict(zip(series.times.astype(str), series.values[0, :, 1], strict=True)) == {"2013-01": 10, "2013-02": 30}


@pytest.mark.parametrize(("unit", "energy"), [("(K Wh)", 10), ("（kW·h）", 10), ("\n[Wh]", 0.01), (" MWh", 10_000)])
def test_a_header_states_the_unit(unit, energy, read):
    frame = monthly_dial(5, 15).rename(columns={"正向有功峰(kWh)": f"正向有功峰{unit}"})
    assert read(frame, "tou").series.values[0, 0, 1] == energy


def test_an_extra_reading_within_a_month_changes_nothing(read):
    times = ["2013-01-01", "2013-02-01", "2013-02-10", "2013-03-01", "2013-04-01"]
    assert read(monthly_dial(0, 10, 14, 30, 35, times=times), "tou").series.values[0, :, 1].tolist() == [10, 20, 5]


def test_daily_dials_give_exact_months_across_missed_days(read):
    days = pd.date_range("2013-01-01", "2013-02-01").astype(str).tolist()
    frame = monthly_dial(*np.arange(32) ** 2, times=days).drop([5, 6, 7, 8])
    assert read(frame, "tou").series.values[0, :, 1] == pytest.approx([31**2])
    np.testing.assert_array_equal(read(frame, "monthly").series.values[0, 3:10, 0], [7, *[NAN] * 5, 19])


def test_cumulative_intervals(readings, kwh, expect_readings, refusal, save):
    dials = np.pad(kwh.cumsum(axis=1), [(0, 0), (1, 0)]) + 123456
    times = pd.date_range("2013-01-12", periods=145, freq="30min")
    frame = pd.DataFrame({"id": np.repeat(["007", "A1"], 145), "timestamp": np.tile(times, 2), "kwh": dials.ravel()})
    path = save(frame.to_csv(index=False))
    assert "cumulative=true" in refusal("check", path)
    expect_readings(path, "cumulative=true")
    energy = save(readings.rename(columns={"kwh": "正向有功总"}).to_csv(index=False))
    assert "cumulative=false" in refusal("check", energy)
    expect_readings(energy, "cumulative=false")
