import numpy as np
import pandas as pd
import pytest


def local_day(day, zone):
    times = pd.date_range(day, pd.Timestamp(day) + pd.Timedelta("1D"), freq="30min", tz=zone, inclusive="left")
    return pd.DataFrame({"customer_id": "1", "timestamp": times, "kwh": 1.0})


@pytest.mark.parametrize("written", ["naive", "naive twice", "offsets", "utc"])
@pytest.mark.parametrize(
    ("zone", "day", "hour", "energy"),
    [
        ("Europe/London", "2013-10-27", 1, 2),
        ("Europe/Berlin", "2013-10-27", 2, 2),
        ("America/Chicago", "2013-11-03", 1, 2),
        ("Australia/Sydney", "2013-04-07", 2, 2),
        ("Europe/London", "2013-03-31", 1, np.nan),
    ],
)
def test_local_time(zone, day, hour, energy, written, read):
    frame, options = local_day(day, zone), []
    total = len(frame)
    if written == "utc":
        frame["timestamp"], options = frame["timestamp"].dt.tz_convert("UTC"), [f"timezone={zone}"]
    elif written != "offsets":
        frame["timestamp"] = frame["timestamp"].dt.tz_localize(None)
        frame = pd.concat([frame] * len(written.split()))
    expected = np.where(np.arange(48) // 2 == hour, energy, 1)
    np.testing.assert_array_equal(read(frame, "weekly", *options).series.values[0, :, 0], expected)
    assert read(frame, "monthly", *options).series.values[0, 0, 0] == total


def test_a_repeat_on_a_long_night_in_utc_is_a_repeat(read):
    frame = local_day("2013-10-27", None)
    assert read(pd.concat([frame, frame[2:3]]), "monthly").series.values[0, 0, 0] == 48


def test_cer_long_and_short_days(save, read, check):
    long_day = save(*(f"1000 298{slot:02} {slot}" for slot in range(50, 0, -1)), name="File1.txt")
    assert read(long_day, "weekly", "cumulative=false").series.values[0, :, 0].tolist() == [
        1,
        2,
        3 + 5,
        4 + 6,
        *range(7, 51),
    ]
    short_day = save(*(f"1000 452{slot:02} 1" for slot in (1, *range(4, 49))), name="File2.txt")
    assert read(short_day, "monthly").series.values[0, :, 0].tolist() == [46]
    assert check(short_day)["gaps"] == 0
