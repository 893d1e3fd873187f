"""Bills as utilities export them."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.errors import InputError
from datamodules.simulation.billing import simulate_billing
from datamodules.tables import ReadOptions, fleet, partitions, read_tables, write_tables
from datamodules.tables.spec import BILLS_TABLE

TABLES = simulate_billing(customers=120, months=36, dated=False)


@pytest.fixture
def read(tmp_path):
    def of_lines(*lines, options=()):
        (tmp_path / "bills.csv").write_text("\n".join(lines) + "\n")
        return read_tables(tmp_path / "bills.csv", BILLS_TABLE, ReadOptions().with_overrides(options))

    return of_lines


def months(tables):
    return pd.Series(tables.series.values[0, :, 0], tables.series.times.astype(str)).dropna().round(2).to_dict()


def test_a_bill_is_shared_among_its_days_and_a_missing_one_is_a_gap(read):
    tables = read("id,date,months,kwh", "007,2013-02-28,2,590", "007,2013-04-30,2,122", "007,2013-10-31,2,61")
    assert list(tables.series.ids) == ["007"]
    first = round(590 / 61, 6)  # two mean months
    expected = {
        "2013-01": 31 * first,
        "2013-02": 28 * first,
        "2013-03": 62,
        "2013-04": 60,
        "2013-09": 30,
        "2013-10": 31,
    }
    assert months(tables) == pytest.approx(expected, abs=0.01)
    assert tables.notes["bills that follow a missing one, which is left as a gap"] == 1


def test_indexes_give_the_energy_across_roll_overs_resets_and_new_meters(read):
    tables = read(
        "customer_id,date,meter_id,previous reading,current reading,multiplier",
        "1,2013-01-31,A,9900,9950,2",
        "1,2013-02-28,A,9950,20,2",
        "1,2013-03-31,A,20,5,2",
        "1,2013-04-30,B,0,30,",
    )
    np.testing.assert_array_equal(tables.side["bills"]["kwh"], [100, 140, np.nan, 30])
    assert tables.side["bills"]["meter_id"].tolist() == [0, 0, 0, 1]


def test_one_index_a_row_will_do(read):
    rows = ("1,2013-01-31,100", "1,2013-03-31,690", "1,2013-04-30,750")
    assert months(read("id,date,meter reading", *rows)) == {"2013-02": 280, "2013-03": 310, "2013-04": 60}


def test_an_estimate_is_never_a_measurement(read):
    tables = read(
        "id,start_date,date,kwh,estimated",
        "1,2013-01-01,2013-01-31,31,no",
        "1,2013-02-01,2013-02-28,500,yes",
        "1,2013-03-01,2013-03-31,-382,no",
        "1,2013-04-01,2013-04-30,999,yes",
    )
    assert months(tables) == {"2013-01": 31, "2013-02": 56, "2013-03": 62}


def test_meters_and_bands_are_added_and_gas_is_kept_apart(read):
    lines = [
        "customer_id,start_date,date,meter_id,commodity,band a,band b,Remark",
        *(
            f"1,2012-12-31,2013-01-31,{row}"
            for row in ("A,Strom,10,1,7", "B,Strom,20,,x", "A,Gas,500,0,7", "W,Water,9,0,")
        ),
    ]
    tables = read(*lines, options=["columns.kwh=[band a,band b]"])
    assert months(tables) == {"2013-01": 31}
    bills = tables.side["bills"]
    assert bills[["commodity", "kwh", "remark", "band_a"]].to_numpy().tolist() == [
        ["electricity", 11, "7", 10],
        ["electricity", 20, "x", 20],
        ["gas", 500, "7", 500],
    ]
    assert tables.notes["bills for neither gas nor the use of electricity, not read"] == 1


def test_a_meter_that_was_not_billed_does_not_look_like_a_fall(read):
    ends = ["2012-12-31", "2013-01-31", "2013-02-28", "2013-03-31"]
    rows = [f"1,{meter},{ends[at]},{ends[at + 1]},10" for meter in "AB" for at in range(3) if (meter, at) != ("B", 1)]
    assert months(read("customer_id,meter_id,start_date,date,kwh", *rows)) == {"2013-01": 20, "2013-03": 20}


def test_a_repeated_row_counts_once_and_a_correction_wins(read):
    rows = [f"1,2013-{month:02},{10 + month % 3}" for month in range(1, 13)]
    tables = read("id,month,kwh", *rows, rows[0], "1,2013-02,56")
    assert tables.side["bills"]["kwh"].tolist()[:3] == [11, 56, 10]
    assert months(tables)["2013-02"] == 56


@pytest.mark.parametrize(
    ("lines", "way_out"),
    [
        (["id,date,kwh", *(f"1,2013-0{m}-28,{k}" for m in range(1, 7) for k in (m, 20))], "columns.meter_id"),
        (["id,date,kwh", *(f"1,2013-01-{day},{day % 3}" for day in range(13, 30))], "holds no bills"),
        (["id,date,kwh,commodity", "1,2013-01-31,5,Electric", "1,2013-01-31,5,Gas", "1,2013-02-28,5,Oil"], "values."),
        (["id,date,usage low,usage high", "1,2013-01-31,5,6"], r"columns.kwh=\[usage low,usage high\]"),
        (["client_id,meter_id,date,kwh", "1,A,2013-01-31,5"], "columns.customer_id=client_id"),
        (["id,date,kwh", *(f"{n},2013-01-31,5" for n in range(200)), "1,2031-01-31,5"], "stray_dates"),
        (["id,date,kwh", *(f"{n},2013-{m}-28,{m * m}" for n in range(9) for m in range(1, 9))], "cumulative"),
        (["id,date,kwh", "1,01/02/2013,5", "1,03/04/2013,5"], "day_first"),
        (["id,date,kwh"], "holds no bills"),
    ],
)
def test_what_is_ambiguous_is_refused(read, lines, way_out):
    with pytest.raises(InputError, match=way_out):
        read(*lines)


def same_bills(one, other):
    one, other = (each.drop(columns="meter_id").astype({"customer_id": str, "remark": str}) for each in (one, other))
    pd.testing.assert_frame_equal(one.reset_index(drop=True), other.reset_index(drop=True))


@given(st.integers(0, 100))
def test_the_order_of_rows_changes_nothing_and_no_energy_is_lost(seed):
    bills = TABLES.side["bills"][lambda bills: bills["customer_id"].cat.codes % 20 == seed % 20]
    tables = read_tables({"bills": bills.sample(frac=1, random_state=seed)}, BILLS_TABLE)
    same_bills(tables.side["bills"], bills)
    daily = pd.concat(
        pd.Series(bill.kwh / (bill.date - bill.start_date).days, pd.date_range(bill.start_date, bill.date)[1:])
        for bill in bills.query("commodity == 'electricity' and customer_id == customer_id.iloc[0]").itertuples()
    )
    if not bills["estimated"][bills["customer_id"] == tables.series.ids[0]].any():
        by_month = daily.groupby(daily.index.strftime("%Y-%m")).sum()
        assert months(tables) == pytest.approx(by_month[list(months(tables))].to_dict(), abs=0.01)


def test_files_read_back_whole_or_in_partitions(tmp_path, monkeypatch):
    write_tables(TABLES, BILLS_TABLE, tmp_path / "data")
    whole = read_tables(tmp_path / "data", BILLS_TABLE)
    same_bills(whole.side["bills"], TABLES.side["bills"])
    monkeypatch.setattr(fleet, "PARTITION_CELLS", 1)
    monkeypatch.setattr(fleet, "MIN_CUSTOMERS", 40)
    parts = [part.load() for part in partitions(tmp_path / "data", BILLS_TABLE, ReadOptions(), tmp_path / "parts")]
    assert len(parts) == 3
    same_bills(pd.concat(part.side["bills"] for part in parts), whole.side["bills"])
    np.testing.assert_array_equal(np.vstack([part.series.values for part in parts]), whole.series.values)


def test_check_leads_from_an_export_to_training(tmp_path, meterhound, refusal, capsys, train):
    bills = TABLES.side["bills"].query("not estimated")
    swapped = np.where(bills["date"].dt.day <= 12, bills["date"].dt.strftime("%Y-%d-%m"), bills["date"].astype(str))
    theirs = {"customer_id": "client", "reading_start": "old_index", "reading_end": "new_index", "meter_id": "meter_no"}
    export = bills[[*theirs, "months"]].rename(columns=theirs).assign(invoice_date=swapped, sort=bills["commodity"])
    export.rename(columns={"meter_no": "counter_number"}).to_csv(tmp_path / "invoice.csv", index=False)
    clients = TABLES.side["customers"].rename(columns={"customer_id": "client", "label": "target"})
    clients.to_csv(tmp_path / "client.csv", index=False)

    def check(*options):
        meterhound("check --json", tmp_path, *(f"--read={option}" for option in options))
        return json.loads(capsys.readouterr().out)

    assert "columns.customer_id=NAME" in refusal("check", tmp_path)
    assert "columns.commodity=sort" in refusal("check --read columns.customer_id=client", tmp_path)
    options = ["columns.customer_id=client", "columns.commodity=sort"]
    assert "columns.label=target" in check(*options)["obstacles"]["billing"]
    found = check(*options, "columns.label=target")
    assert found["total_kwh"] == bills.query("commodity == 'electricity' and kwh > 0")["kwh"].sum()
    assert found["models"] == ["best_billing"]
    tables = read_tables(tmp_path, BILLS_TABLE, ReadOptions().with_overrides(options))
    assert tables.side["bills"]["date"].tolist() == bills["date"].tolist()
    assert "test/auroc" in train("model.trees=5", *shlex.split(found["next"][0])[2:])[1]


def test_bills_beside_other_readings_take_nothing_from_them(tmp_path, meterhound, capsys):
    write_tables(TABLES, BILLS_TABLE, tmp_path)
    days = pd.date_range("2013-01-01", periods=60)
    pd.DataFrame({"id": "00000001", "date": days, "kwh": days.day % 3}).to_csv(tmp_path / "export.csv", index=False)
    meterhound("check --json", tmp_path)
    found = json.loads(capsys.readouterr().out)
    assert found["interval"] == "1 day"
    assert {"best_monthly", "best_billing"} <= set(found["models"])
