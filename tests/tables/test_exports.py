"""Ordinary exports are read, and every column that could change the answer is understood."""

import bz2
import lzma

import numpy as np
import pandas as pd
import pytest

NAN = np.nan
HALF_HOUR = pd.Timedelta("30min")
NEM12 = "100,NEM12,201302010000,MDP,Retailer"


def nem12_day(day, value, quality="A", updated="20130201000000"):
    return f"300,201301{day},{f'{value},' * 48}{quality},,,{updated},"


def test_a_column_of_units(save, readings, expect_readings):
    in_wh = readings["customer_id"] == "007"
    mixed = readings.assign(value=readings["kwh"] * np.where(in_wh, 1000, 1), UOM=np.where(in_wh, "WH", "kWh"))
    table = pd.concat([mixed, mixed.assign(value=9, UOM="kVArh")]).drop(columns="kwh")
    expect_readings(save(table.to_csv(index=False)))


def test_units_in_a_title_or_a_channels_name(save, readings, expect_readings):
    kwh = readings.pop("kwh")
    expect_readings(save("All values in Wh", readings.assign(value=kwh * 1000).to_csv(index=False)))
    expect_readings(save("Total: 5 MWh", readings.assign(value=kwh).to_csv(index=False)))
    power = readings.assign(value=kwh * 2, type="Active Import Interval (kW)")
    expect_readings(pd.concat([power, power.assign(type="Active Export Interval (kW)")]))
    expect_readings(readings.assign(**{"power (MW)": kwh / 500}))
    expect_readings(readings.assign(value=kwh * 2000, unit="W"))
    expect_readings(readings.assign(value=kwh, unit="Flat 3"))


def test_gas_is_no_electricity(readings, expect_readings):
    gas = readings.assign(customer_id="G1", Type="Erdgas")
    expect_readings(pd.concat([readings.assign(Type="Strom"), gas]))


@pytest.mark.parametrize(
    ("header", "actual", "estimate"),
    [
        ("Quality", "A", "S14"),
        ("is_estimated", "N", "Y"),
        ("Read Type", "Actual", "Estimated"),
        ("Row Quality", "", "NA"),
    ],
)
def test_an_estimate_is_a_gap_and_never_replaces_a_measurement(header, actual, estimate, save, read, check):
    rows = [("01", 1, actual), ("02", 50, estimate), ("03", 3, actual), ("03", 70, estimate)]
    path = save(f"id,date,kwh,{header}", *(f"1,2013-01-{day},{kwh},{flag}" for day, kwh, flag in rows))
    np.testing.assert_array_equal(read(path, "monthly").series.values[0, :, 0], [1, NAN, 3])
    found = check(path)
    assert (found["estimates"], list(found["dropped_kwh"].values())) == (2, [120])


def test_nem12_estimates_updates_and_other_quantities(save, read):
    lines = [NEM12, "200,N1,E1V1,1,E1,N1,M1,kWh,30,", nem12_day(12, 2, updated="20130205000000"), nem12_day(12, 1)]
    lines += [nem12_day(13, 5, "E52"), nem12_day(14, 3, "V"), "400,1,40,A,,", "400,41,48,F14,,"]
    path = save(*lines, "200,N1,E1V1,1,V1,N1,M1,V,30,", nem12_day(12, 240), "900")
    tables = read(path, "weekly")
    np.testing.assert_array_equal(tables.series.values[0, :, 0], [2] * 48 + [NAN] * 48 + [3] * 40 + [NAN] * 8)
    assert tables.notes["readings replaced by a newer version"] == 48
    assert read(path, "weekly", "values.actual=F").series.values[0, -1, 0] == 3


def test_the_newer_version_wins_wherever_it_stands(readings, expect_readings):
    newer, older = readings.assign(updated="2013-02-10 08:00"), readings.assign(kwh=7, updated="2013-02-09 23:00")
    expect_readings(pd.concat([newer, older]))
    expect_readings(
        pd.concat([newer.rename(columns={"updated": "version"}).assign(version=10), readings.assign(kwh=7, version=9)])
    )


def test_a_file_that_overrides_another_is_named_with_it(tmp_path, save, readings, check):
    save(readings.to_csv(index=False), name="january.csv")
    save(readings[20:23].assign(kwh=9).to_csv(index=False), name="late.csv")
    assert check(tmp_path)["notes"]["readings of january.csv replaced by those of late.csv"] == 3


def test_registers_that_take_turns(readings, expect_readings):
    by_day = readings["timestamp"].dt.hour.between(7, 21)
    expect_readings(readings.assign(register=np.where(by_day, "Offtake Day", "Offtake Night")))
    kwh = readings.pop("kwh")
    expect_readings(readings.assign(peak=kwh.where(by_day), valley=kwh.where(~by_day)))
    expect_readings(readings.assign(a=kwh.where(by_day), b=kwh.where(~by_day)), "columns.kwh=[a,b]")


def test_a_gap_in_one_of_two_meters_is_still_a_gap(readings, read):
    both = pd.concat([readings.assign(meter_id="a", kwh=1), readings.assign(meter_id="b", kwh=2).drop(1)])
    np.testing.assert_array_equal(read(both, "weekly").series.values[0, :3, 0], [3, NAN, 3])


def test_parts_beside_their_total_add_nothing(readings, expect_readings):
    expect_readings(readings.assign(oven_kwh=readings["kwh"] / 4, rest_kwh=readings["kwh"] * 0.75, cost_per_kwh=0.3))


def test_one_meter_with_no_id(save, readings, kwh, read):
    own = readings[:144]
    table = pd.DataFrame({"Verbrauch (kWh)": own["kwh"], "Von": own["timestamp"], "Bis": own["timestamp"] + HALF_HOUR})
    series = read(save(table.to_csv(), name="meter.csv"), "weekly").series
    assert list(series.ids) == ["meter"]
    np.testing.assert_allclose(series.values[0, :, 0], kwh[0], rtol=1e-6)


def test_a_column_per_meter(save, readings, expect_readings):
    wide = readings.pivot(index="timestamp", columns="customer_id", values="kwh").rename_axis(None)
    expect_readings(wide)
    expect_readings(save(wide.assign(Total=wide.sum(axis=1)).to_csv(sep=";", decimal=",")))
    expect_readings((1000 * wide).add_suffix(" (Wh)"))


def test_numbered_intervals(readings, kwh, expect_readings):
    times = readings.pop("timestamp").dt
    slot, day = 2 * times.hour + times.minute // 30, times.strftime("%d/%m/%Y")
    expect_readings(readings.assign(Fecha=day, Period=slot + 1))
    expect_readings(readings.assign(date=day, interval=slot))
    expect_readings(readings.assign(date=day, time=(slot + 1) // 2 * 100 + (slot + 1) % 2 * 30))
    by_day = pd.DataFrame(kwh.reshape(6, 48), columns=[f"P{number}" for number in range(1, 49)])
    expect_readings(by_day.assign(id=np.repeat(["007", "A1"], 3), date=day.unique().tolist() * 2))


@pytest.mark.parametrize(
    ("day", "hours", "night"), [("2022-10-30", 25, [1, 2, 3 + 4, 5]), ("2022-03-27", 23, [1, 2, NAN, 3])]
)
def test_numbered_hours_when_the_clocks_change(day, hours, night, read):
    frame = pd.DataFrame({"id": "1", "date": day, "Hora": range(1, hours + 1), "kwh": range(1, hours + 1)})
    halves = read(frame, "weekly", "timezone=Europe/Madrid").series.values[0, ::2, 0]
    np.testing.assert_array_equal(2 * halves[[0, 1, 2, 3, -1]], [*night, hours])


@pytest.mark.parametrize("written", ["oldest first", "newest first", "offsets"])
def test_interval_ends_in_the_repeated_hour(written, read):
    starts = pd.date_range("2023-10-29", periods=50, freq="30min", tz="Europe/Dublin")
    ends = starts + HALF_HOUR if written == "offsets" else (starts + HALF_HOUR).tz_localize(None)
    frame = pd.DataFrame({"id": "1", "Read End Time": ends, "kwh": np.arange(50) % 7})
    frame = frame[::-1] if written == "newest first" else frame
    expected = frame.sort_index().groupby(starts.tz_localize(None))["kwh"].sum()
    assert read(frame, "weekly").series.values[0, :, 0].tolist() == expected.tolist()


@pytest.mark.parametrize("minutes", [1, 2, 3, 4, 6, 12, 20])
def test_any_interval_that_divides_an_hour(minutes, read):
    times = pd.date_range("2013-01-12", periods=1440 // minutes, freq=f"{minutes}min")
    frame = pd.DataFrame({"id": "1", "timestamp": times, "kwh": (1 + times.hour % 2) * minutes / 30})
    np.testing.assert_allclose(read(frame, "weekly").series.values[0, :, 0], [1, 1, 2, 2] * 12, rtol=1e-5)


@pytest.mark.parametrize("spelling", ["%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%y/%m/%d", "%A, %d %B %Y"])
def test_short_years_and_weekdays(spelling, read):
    days = pd.date_range("2015-01-01", periods=59)
    series = read(pd.DataFrame({"id": "1", "date": days.strftime(spelling), "kwh": 1}), "monthly").series
    np.testing.assert_array_equal(series.times, days.to_numpy("datetime64[D]"))


@pytest.mark.parametrize(
    "months",
    [
        "fev/13 mar/13 abr/13",
        "Feb.13 Mrz.13 Apr.13",
        "févr.-13 mars-13 avr.-13",
        "lut-2013 mar-2013 kwi-2013",
        "02.2013 03.2013 04.2013",
    ],
)
def test_months_in_other_languages(months, save, read):
    series = read(
        save(";".join(["id", *months.split()]), "1;5;6;7", "Gesamtsumme;5;6;7", "Moyenne;5;6;7"), "labelled"
    ).series
    assert (series.times.astype(str).tolist(), series.values.ravel().tolist()) == (
        ["2013-02", "2013-03", "2013-04"],
        [5, 6, 7],
    )


def test_a_row_of_sums_or_means_is_no_customer_in_any_language(save, read):
    path = save("id,label,2013-01,2013-02", "1,0,1,2", "2,1,5,2", "Anna,0,7,1", "Összesen,,6,4", "Átlag,,3,2")
    assert list(read(path, "labelled").series.ids) == ["1", "2", "Anna"]


def test_midnight_at_the_end_of_its_date_and_a_footer(save, readings, expect_readings):
    times = readings.pop("timestamp")
    table = readings.assign(date=times.dt.date, time=(times + HALF_HOUR).dt.strftime("%H:%M"))
    expect_readings(table[::-1])
    expect_readings(save(table[["customer_id", "date", "time", "kwh"]].to_csv(index=False), "Exported by,Ann"))


def test_spanish_dates_and_times(readings, expect_readings):
    text = readings["timestamp"].dt.strftime("%d de enero de %Y %I:%M %p")
    expect_readings(readings.assign(timestamp=text.str.replace("AM", "a. m.").str.replace("PM", "p.\u00a0m.")))


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_other_compressions(compress, tmp_path, readings, expect_readings):
    (tmp_path / "data").write_bytes(compress(readings.to_csv(index=False).encode()))
    expect_readings(tmp_path / "data")


def test_one_name_in_windows_1252(save, read):
    rows = [f"{number},2013-01-01,1" for number in range(3000)]
    assert (
        "Müller"
        in read(save("id,date,kwh", *rows, "Müller,2013-01-01,1", *rows, encoding="cp1252"), "monthly").series.ids
    )


def test_chk_state_is_the_label(save, read):
    assert read(save("CONS_NO,CHK_STATE,2014/1/1,2014/1/2", "a,1,2,3"), "labelled").attributes()["label"].tolist() == [
        1
    ]


def test_short_rows_keep_their_place(save, read):
    tables = read(save("id,2013-01,2013-02", "c,1,2", "b,3", "", "a remark", 'a, "4,5", 6,,', "d,7,8"), "labelled")
    assert tables.attributes()["file_row"].to_dict() == {"c": 0, "b": 1, "a": 2, "d": 3}
    np.testing.assert_array_equal(tables.series.values[..., 0], [[4.5, 6], [3, NAN], [1, 2], [7, 8]])


def test_a_workbooks_numbers_need_no_decimal_mark(tmp_path, read):
    pd.DataFrame({"id": "1", "date": ["2013-01-01", "2013-01-02"], "kwh": [1.234, 980]}).to_excel(tmp_path / "a.xlsx")
    for options in ([], ["decimal=comma"]):
        assert read(tmp_path / "a.xlsx", "monthly", *options).series.values[0, :, 0] == pytest.approx([1.234, 980])


@pytest.mark.parametrize("dates", ["closing", "both", "both, shared"])
def test_bills_are_shared_among_their_days(dates, read, check, save):
    lengths = np.array([30, 24, 38, 30, 26, 35, 30, 30])
    closing = pd.Timestamp("2013-01-06") + pd.to_timedelta(lengths.cumsum() - 30, "D")
    bills = pd.DataFrame({"id": "1", "date": closing, "kwh": 10 * lengths})
    if dates != "closing":
        bills["start_date"] = closing - pd.to_timedelta(lengths - (dates == "both"), "D")
    series = read(bills, "labelled").series
    assert str(series.times[1]) == "2013-01"
    np.testing.assert_allclose(series.values[0, :, 0], [NAN, 310, 280, 310, 300, 310, 300, 310, NAN], rtol=1e-5)
    found = check(save(bills.to_csv(index=False)))
    assert (found["total_kwh"], found["obstacles"]["monthly"]) == (2430, "needs readings at least every day")


def test_a_row_that_covers_several_days_is_no_days_reading(read):
    start = pd.to_datetime(["2013-01-01", "2013-01-02", "2013-01-05", "2013-01-06"])
    frame = pd.DataFrame(
        {"id": "1", "from": start, "to": [*start[1:], pd.Timestamp("2013-01-07")], "kwh": [1, 9, 2, 3]}
    )
    np.testing.assert_array_equal(read(frame, "monthly").series.values[0, :, 0], [1, NAN, NAN, NAN, 2, 3])


def test_every_file_sheet_and_column_is_used_or_named(tmp_path, save, check):
    save("customer_id,date,kwh,Weather", "1,2013-01-01,1,fair", name="daily_jan.csv")
    save("customer_id,date,kwh", "1,2013-01-02,2", name="_daily_late.csv")
    save("a,b", "c,d", name="other.csv")
    save("Read me", name="README.md")
    with pd.ExcelWriter(tmp_path / "cases.xlsx") as workbook:
        pd.DataFrame({"id": ["1"], "date": "2013-01-02", "Inspector": "x"}).to_excel(workbook, index=False)
        pd.DataFrame({"Sum": [1]}).to_excel(workbook, sheet_name="Pivot", index=False)
    found = check(tmp_path)
    assert (found["total_kwh"], found["columns"]) == (
        3,
        {"customer_id": ["customer_id"], "timestamp": ["date"], "kwh": ["kwh"]},
    )
    assert all(name in str(found["notes"]) for name in ("Weather", "other.csv", "README.md", "Inspector", "Pivot"))
