"""Zeros that neighbours share are gaps. Zeros that they do not share, and an area that steals, still show."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.cleaning.gaps import OUTAGES, with_gaps
from datamodules.cleaning.outages import shared_zeros
from datamodules.cleaning.spikes import impossible_readings
from datamodules.simulation.households import simulate_households
from datamodules.simulation.registers import simulate_registers
from datamodules.tables import write_tables
from datamodules.tables.spec import READINGS_TABLE, REGISTERS_TABLE
from meterhound import InputError, load_run


def found(kwh, area=None):
    return shared_zeros(kwh, np.zeros(len(kwh), int) if area is None else area, np.ones(len(kwh), bool))


def likely(rows):
    return set(rows.loc[rows["rank"].notna() & rows["flagged"], "customer_id"])


@pytest.mark.parametrize("billing_is_down_too", [False, True])
def test_an_area_whose_collection_is_down_is_not_listed_as_thieves(run, district, billing_is_down_too):
    billed = district.recorded.copy()
    district.recorded.loc["2013-06-14":, district.area("A")] = 0
    rows = run.score(district.tables(None if billing_is_down_too else billed))
    assert likely(rows) == {"C03"}
    assert f"{25 * 17}: {OUTAGES}" in rows.attrs["notes"]
    assert any("area A at zero together" in note for note in rows.attrs["notes"]) == billing_is_down_too


def test_a_month_that_is_all_outage_says_so(run, district):
    district.used.loc["2013-06-01":, district.area("A")] = district.recorded.loc["2013-06-01":, district.area("A")] = 0
    rows = run.score(district.tables()).set_index("customer_id")
    assert rows.loc[district.area("A"), "not_listed"].str.contains("outage").all()
    district.recorded.loc["2013-06-01":] = 0
    with pytest.raises(InputError, match="outage"):
        run.score(district.tables())


@pytest.mark.parametrize("theft", ["all scale at once", "all stop, one after another", "all stop at once, for months"])
def test_a_whole_area_that_steals_still_shows(run, district, theft):
    for number, home in enumerate(district.area("A")):
        start = pd.Timestamp("2013-04-10") + pd.Timedelta(days=2 * number * ("another" in theft))
        district.recorded.loc[start:, home] *= 0.3 * ("scale" in theft)
    first = run.score(district.tables(), top=26, prevalence=1 / 6).dropna(subset="rank")["customer_id"]
    assert first.isin(district.area("A")).sum() >= 20


def test_who_was_at_zero_before_an_outage_or_stays_there_after_it_keeps_those_zeros():
    kwh = np.ones((10, 12))
    kwh[:, 5:8] = kwh[0, 1:] = kwh[1, 5:] = 0
    expected = np.zeros(kwh.shape, bool)
    expected[1:, 5:8] = True
    np.testing.assert_array_equal(found(kwh), expected)


def test_empty_homes_are_no_outage_at_the_start_or_after_a_gap():
    kwh = np.ones((100, 20))
    kwh[:30] = 0
    kwh[:, 10] = np.nan
    assert not found(kwh).any()


@given(st.integers(0, 1000), st.integers(1, 39))
def test_no_gap_depends_on_later_readings_or_takes_a_reading_above_zero(seed, cut):
    rng, area = np.random.default_rng(seed), np.arange(30) // 10
    kwh = rng.choice([np.nan, 0, 1, 99_999], (30, 40), p=[0.1, 0.1, 0.78, 0.02])
    kwh[(rng.random((3, 40)) < 0.15)[area]] = 0
    np.testing.assert_array_equal(found(kwh, area)[:, :cut], found(kwh[:, :cut], area))
    np.testing.assert_array_equal(impossible_readings(kwh, "D")[:, :cut], impossible_readings(kwh[:, :cut], "D"))
    assert (kwh[found(kwh, area)] == 0).all()


def scored(folder, tables, table, home, period="latest"):
    write_tables(tables, table, home)
    return load_run(folder).score(home, period=period)


def with_values(tables, values):
    return replace(tables, series=replace(tables.series, values=values))


@pytest.mark.parametrize("blocks", [1, 4])
def test_load_shedding_flags_no_more_honest_homes(train, tmp_path, blocks):
    folder, _ = train("model=lightgbm model.trees=40 data.simulator={customers:120,days:56} objective.min_dr=0.7")
    tables = simulate_households(customers=80, days=28, seed=1)
    days = tables.series.values.copy().reshape(80, 28, 48)
    for block in range(blocks):
        days[block::blocks, 14:, 36 - 9 * block : 44 - 9 * block] *= 0
    shed = with_values(tables, days.reshape(80, -1, 1))
    assert np.nanmin(with_gaps(shed, READINGS_TABLE).series.values) > 0
    usual, rows = (scored(folder, each, READINGS_TABLE, tmp_path / name) for name, each in (("a", tables), ("b", shed)))
    assert rows["rank"].count() >= usual["rank"].count() - 2  # a week with other gaps may now have too few readings
    assert len(likely(rows)) <= len(likely(usual)) + 4


def test_a_zero_month_gets_no_theft_verdicts_and_is_a_gap_in_training_too(train, tmp_path):
    tables = simulate_registers(customers=200, months=18)
    values = tables.series.values.copy()
    values[:, 15] *= 0
    write_tables(with_values(tables, values), REGISTERS_TABLE, tmp_path / "data")
    folder, _ = train("model=lightgbm data=tou_diff model.trees=10", f"data.path={tmp_path / 'data'}")
    assert OUTAGES in (folder / "report.html").read_text()
    rows = load_run(folder).score(tmp_path / "data", period="all")
    assert rows.loc[rows["period"].isin(["2013-04", "2013-05"]), "verdict"].isna().all()
    assert rows.loc[rows["period"] == "2013-06", "verdict"].count() > 150
