import numpy as np
import pandas as pd
import pytest

NAN = np.nan
STARTS = [f"{slot // 2}:{slot % 2 * 30:02}" for slot in range(48)]


def joined(*cells):
    return ",".join(str(cell) for part in cells for cell in np.atleast_1d(part))


def days_of(kwh):
    return [(name, 12 + day, kwh[row, 48 * day :][:48]) for row, name in enumerate(["007", "A1"]) for day in range(3)]


def test_cer_files_in_any_order_with_their_allocation_sheet(tmp_path, save, kwh, read):
    lines = [f"{1001 + m} {195 + t // 48}{t % 48 + 1:02} {kwh[m, t]}" for m in range(2) for t in range(144)]
    np.random.default_rng(0).shuffle(lines)
    save(*lines[:100], name="File1.txt")
    save(*lines[100:], name="File2.txt")
    allocations = pd.DataFrame({"ID": [1001, 1002, 1003], "Code": [1, 2, 3], "Residential - Tariff allocation": "A"})
    allocations.to_excel(tmp_path / "SME and Residential allocations.xlsx", index=False)
    tables = read(tmp_path, "weekly")
    assert tables.series.times[0] == np.datetime64("2009-07-14")
    np.testing.assert_allclose(tables.series.values[..., 0], [*kwh, [NAN] * 144], rtol=1e-6)
    assert tables.attributes()["group"].to_dict() == {"1001": "residential", "1002": "business", "1003": "other"}


@pytest.mark.parametrize("header", ["LCLid,stdorToU,DateTime,KWH/hh (per half hour) ", "LCLid,x,tstp,energy(kWh/hh)"])
def test_london(header, save, readings, expect_readings, check):
    rows = [f"{name},Std,{time}.0000000, {value} " for name, time, value in readings.itertuples(index=False)]
    path = save(header, *rows, rows[5], "007,Std,2013-01-13 12:37:27.0000000,Null")
    expect_readings(path)
    assert check(path)["duplicates"] == 1


@pytest.mark.parametrize("times", [STARTS, [*STARTS[1:], "24:00"], [f"hh_{slot}" for slot in range(48)]])
def test_a_row_per_day_even_when_split(times, save, kwh, expect_readings):
    rows = [joined(name, f"2013-01-{day}", values) for name, day, values in days_of(kwh)[1:]]
    halves = [joined("007,2013-01-12", kwh[0, :20], [""] * 28), joined("007,2013-01-12", [""] * 20, kwh[0, 20:48])]
    expect_readings(save(joined("id,date", times), *halves, *rows))


def test_96_and_24_columns(save, kwh, expect_readings, read):
    quarters = [f"{q // 4:02}:{q % 4 * 15:02}" for q in range(96)]
    rows = [joined(name, f"2013-01-{day}", np.repeat(values / 2, 2)) for name, day, values in days_of(kwh)]
    expect_readings(save(joined("用户编号,日期", quarters), *rows))
    hourly = read(save(joined("id,date", STARTS[::2]), joined("1,2013-01-12", range(24))), "weekly")
    assert hourly.series.values[0, :6, 0].tolist() == [0, 0, 0.5, 0.5, 1, 1]


def test_ausgrid_adds_controlled_load_and_keeps_generation_apart(save, read, check):
    header = joined("Customer,Generator Capacity,Postcode,Consumption Category,date", STARTS[1:], "0:00,Row Quality")
    shapes = {"GC": [1] * 47 + [5], "CL": [2] * 48, "GG": [0.25] * 48}
    rows = [joined("1,3.78,2076", kind, f"{day}/07/2012", shapes[kind], "") for day in range(1, 32) for kind in shapes]
    path = save("Solar home data - read the notes" + "," * 53, header, *rows[:6])
    series = read(path, "weekly").series
    assert series.times[0] == np.datetime64("2012-07-01T00:00")
    assert series.values[0, :, 0].tolist() == ([3] * 47 + [7]) * 2
    assert check(path)["total_kwh"] == 2 * (52 + 96)
    month = read(save(header, *rows), "tou").series.values[0, 0]
    assert (month[:4].sum(), month[4:].sum()) == (31 * 148, 31 * 12)


@pytest.mark.parametrize(
    "days",
    [["2014/1/10", "2014/1/14", "2014/1/11", "2014/1/13"], ["01/10/2014", "1/14/2014", "01/11/2014", "1/13/2014"]],
)
def test_state_grid(days, save, read):
    tables = read(
        save(joined(days, "CONS_NO,FLAG,Region,Size"), "1,4,,3,B2,1,north,2.5", "0,0,0,0,0A,0,south,"), "labelled"
    )
    np.testing.assert_array_equal(tables.series.values[..., 0], [[0, 0, NAN, 0, 0], [1, NAN, NAN, 3, 4]])
    assert str(tables.series.times[0]) == "2014-01-10"
    assert tables.attributes().loc["B2"].to_dict() == {"file_row": 0, "label": 1, "region": "north", "size": 2.5}


def test_monthly_bills_need_no_label(save, read):
    tables = read(save("customer_id,2013-01,2013-02,2013-03", "1,10,20,"), "labelled")
    assert tables.series.times.astype(str).tolist() == ["2013-01", "2013-02", "2013-03"]
    assert "label" not in tables.attributes()


def test_nem12_with_channels_units_and_mixed_intervals(save, kwh, expect_readings, check):
    lines = ["100,NEM12,201301200000,MDP,Retailer"]
    for row, nmi, channel, unit, minutes, scale in [
        (0, "007", "E1", "kWh", 30, 0.25),
        (0, "007", "E2", "Wh", 30, 750),
        (0, "007", "B1", "kWh", 30, 9),
        (0, "007", "Q1", "kVArh", 30, 9),
        (1, "A1", "E1", "kWh", 15, 0.5),
    ]:
        lines.append(f"200,{nmi},E1B1,1,{channel},N1,M1,{unit},{minutes},")
        for _, day, values in days_of(kwh)[3 * row :][:3]:
            lines.append(joined(f"300,201301{day}", np.repeat(values * scale, 30 // minutes), "A,,,20130120000000,"))
    path = save(*lines, "900")
    expect_readings(path)
    assert check(path)["total_kwh"] == pytest.approx(kwh.sum(), abs=1e-3)


def test_date_and_time_apart_with_interval_ends(save, kwh, expect_readings):
    ends = [*STARTS[1:], "24:00"]
    rows = [
        f"{name},{day}/01/2013,{end},{v}"
        for name, day, values in days_of(kwh)
        for end, v in zip(ends, values, strict=True)
    ]
    expect_readings(save("Meter ID,Date,Time,Usage (kWh)", *rows))


def test_data_frames_in_any_layout(readings, expect_readings, read):
    expect_readings(readings.set_index(["customer_id", "timestamp"]))
    expect_readings({"readings": readings.astype({"customer_id": "category"})})
    times = readings.pop("timestamp").dt
    expect_readings(readings.assign(date=times.normalize().dt.as_unit("ns"), time=times.time))
    wide = pd.DataFrame([[1.0, None]], pd.Index([7], name="CONS_NO"), pd.to_datetime(["2014-01-01", "2014-01-02"]))
    np.testing.assert_array_equal(read(wide, "labelled").series.values, [[[1], [NAN]]])


def test_intervals_sum_under_the_tariff(read):
    times = pd.date_range("2013-02-01", "2013-02-28 23:55", freq="5min")
    frame = pd.DataFrame({"customer_id": "1", "timestamp": times, "kwh": 1 / 12})
    np.testing.assert_allclose(read(frame, "monthly").series.values[0, 0], [24, 14, 10], rtol=1e-5)
    hours = ("tariff.sharp=[]", "tariff.peak=[08:00-11:30,18-20]", "tariff.valley=22-6")
    registers = read(frame, "tou", *hours).series.values[0, 0]
    np.testing.assert_allclose(registers, 28 * np.array([NAN, 5.5, 10.5, 8, *[NAN] * 4]))


def test_a_gap_is_never_summed_as_zero(readings, read):
    frame = readings.assign(kwh=1.0).drop([3, *range(50, 70)])
    tables = read(frame, "labelled")
    np.testing.assert_array_equal(tables.series.values[0, :, 0], [48, NAN, 48])
    assert tables.notes["days with a few readings missing, scaled up"] == 1


def test_names_values_and_units_of_ones_own(tmp_path, save, readings, expect_readings, read):
    theirs = readings.assign(kwh=readings["kwh"] * 2000, timestamp=readings["timestamp"] + pd.Timedelta("30min"))
    theirs.set_axis(["Zähler", "Bis", "Last"], axis=1).to_csv(tmp_path / "lastgang.csv", index=False)
    save("Zähler,date,alarm", "007,2013-01-13,Deckel offen", name="meldungen.csv")
    options = "columns.customer_id=zähler columns.timestamp=Bis columns.kwh=Last unit=W stamps=end files.alarms=meld*"
    options = [*options.split(), "values.cover_opened=Deckel offen"]
    expect_readings(tmp_path, *options)
    assert read(tmp_path, "weekly", *options).table("alarms")["alarm"].tolist() == ["cover_opened"]
