"""The model of each area's balance, on a district where we know what happened."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.batch import InputSpec
from datamodules.features.history import Fall, History, Usage
from datamodules.monthly.accounts import area_accounts, stolen_kwh
from datamodules.monthly.balance import model
from datamodules.monthly.balance.findings import fleet_features
from datamodules.monthly.district import District, of_customers
from datamodules.monthly.injection import reversed_in_time
from datamodules.monthly.lists import companions
from datamodules.monthly.work_orders import work_orders
from datamodules.simulation.district import rough_district
from datamodules.simulation.faults import Faults
from datamodules.tables import read_tables
from datamodules.tables.spec import DAILY_TABLE
from lightning_modules.members.drop_suspects import DropSuspects
from meterhound.config.components import build_data
from meterhound.config.compose import compose, plain

DAYS, JUNE = pd.date_range("2013-01-01", "2013-06-30", name="date"), pd.Period("2013-06")
IDS = pd.Index([f"{area}{home:02}" for area in "ABCDEF" for home in range(20)], name="customer_id")


def by_area(kwh):
    return kwh.T.groupby(kwh.columns.str[0].rename("area_id")).sum().T


@pytest.fixture
def used():
    """About 10 kWh a day each, in six areas."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        10 * rng.lognormal(0, 0.25, (len(DAYS), len(IDS))) * rng.lognormal(0, 0.1, (len(DAYS), 1)), DAYS, IDS
    )


def supply(used):
    return by_area(used) * np.random.default_rng(1).normal(1.04, 0.005, (len(DAYS), 6))


def tables_of(recorded, supplied, billed=None):
    billed = by_area(recorded) if billed is None else billed
    line_loss = pd.DataFrame({"supplied_kwh": supplied.stack(), "billed_kwh": billed.stack()})
    frames = {
        "daily": recorded.stack().dropna().rename("kwh").reset_index(),
        "customers": pd.DataFrame({"customer_id": IDS, "area_id": IDS.str[0]}),
        "line_loss": line_loss.dropna().reset_index(),
    }
    return read_tables(frames, DAILY_TABLE)


def test_sound_records_give_no_work_order_and_nothing_unexplained(used):
    tables = tables_of(used, supply(used))
    accounts = area_accounts(tables, JUNE)
    assert work_orders(tables, JUNE).empty and not accounts["faults"].any()
    assert accounts["supplied_kwh"].to_numpy() == pytest.approx(supply(used).loc["2013-06"].sum(), rel=1e-3)
    assert accounts["technical_kwh"].to_numpy() == pytest.approx(0.04 * by_area(used).loc["2013-06"].sum(), rel=0.12)
    assert accounts["unexplained_kwh"].abs().max() < 40


def test_each_fault_becomes_a_work_order_and_only_a_hook_stays_unexplained(used):
    supplied, recorded = supply(used.rename(columns={"A03": "B99"})), used.copy()
    recorded.loc["2013-06-05":, "A07"] = np.nan
    supplied["C"] *= 0.8
    supplied["D"] = 0.75 * supplied["D"] + 0.25 * supplied["D"].shift(1).bfill()
    supplied["E"] = np.nan
    supplied.loc["2013-05-10":, "F"] += 20
    tables = tables_of(recorded, supplied)

    orders = work_orders(tables, JUNE).set_index("fault")
    assert orders["customer_id"].fillna(orders["area_id"]).to_dict() == {
        "wrong_area": "A03",
        "unread_meter": "A07",
        "area_meter_scale": "C",
        "area_meter_clock": "D",
        "no_area_meter": "E",
    }
    assert len(orders) == 5 and orders.loc["wrong_area", "other_area_id"] == "B"
    assert "6 hours late" in orders.loc["area_meter_clock", "detail"]
    assert "-17%" in orders.loc["area_meter_scale", "detail"]

    accounts, june = area_accounts(tables, JUNE), used.loc["2013-06"]
    assert accounts.loc["A", "unread_kwh"] == pytest.approx(june.loc["2013-06-05":, "A07"].sum(), rel=0.2)
    assert accounts.loc[["A", "B"], "misfiled_kwh"].tolist() == pytest.approx(
        june["A03"].sum() * np.array([-1, 1]), rel=0.05
    )
    assert accounts["unexplained_kwh"].tolist() == pytest.approx([0, 0, 0, 0, np.nan, 600], abs=70, nan_ok=True)


def test_a_meter_that_is_a_whole_day_late(used):
    supplied = supply(used)
    supplied["B"] = supplied["B"].shift(1)
    orders = work_orders(tables_of(used, supplied), JUNE)
    assert orders["area_id"].tolist() == ["B"] and "24 hours late" in orders["detail"][0]


def test_an_unread_meter_is_no_loss_where_the_bill_holds_its_use(used):
    recorded = used.mask(np.random.default_rng(0).random(used.shape) < 0.05)
    accounts = area_accounts(tables_of(recorded, supply(used), by_area(used)), JUNE)
    assert not accounts["unread_kwh"].any() and accounts["unexplained_kwh"].abs().max() < 40


def test_a_loss_goes_to_the_customer_who_fits_it_even_one_filed_elsewhere(used):
    """A01 is fed by area B and steals. In the same week, B02's use falls as far, but honestly."""
    used.loc["2013-04-20":, "B02"] *= 0.4
    recorded = used.copy()
    recorded.loc["2013-04-20":, "A01"] *= 0.4
    tables = tables_of(recorded, supply(used.rename(columns={"A01": "B99"})))
    features = fleet_features(District(tables), len(DAYS)).set_axis(IDS)
    assert features.loc["B02", "joint_own_odds"] == pytest.approx(features.loc["A01", "joint_own_odds"], abs=1.5)
    assert features.loc["A01", "joint_odds"] > 5 > -2 > features["joint_odds"].drop("A01").max()

    estimates = pd.DataFrame(stolen_kwh(tables, Fall(History(Usage(tables, DAILY_TABLE), JUNE))), IDS).loc["A01"]
    stolen = (used - recorded)["A01"]
    assert estimates[["kwh_lost", "kwh_lost_in_period"]].tolist() == pytest.approx(
        [stolen.sum(), stolen["2013-06"].sum()], rel=0.15
    )


def test_a_thief_older_than_the_data_shows_in_the_loss_alone(used):
    recorded = used.assign(C05=0.5 * used["C05"]).rename_axis(columns="customer_id")
    features = fleet_features(District(tables_of(recorded, supply(used))), len(DAYS)).set_axis(IDS)
    assert features["joint_odds"].idxmax() == "C05" and features.loc["C05", "joint_own_odds"] < -3
    assert features.loc["C05", "joint_stolen_kwh"] == pytest.approx(5, rel=0.25)


def test_work_orders_on_a_rough_district_are_mostly_right():
    world = rough_district(customers=1500, days=300)
    orders, truth = work_orders(world.tables, pd.Period("2015-09")), world.network.customers
    moves = orders.dropna(subset="other_area_id").join(truth["true_area_id"], on="customer_id")
    assert len(moves) > 20 and (moves["other_area_id"] == moves["true_area_id"]).mean() > 0.9


def test_features_use_nothing_later_and_a_fleet_is_modelled_in_groups(monkeypatch):
    tables = rough_district(customers=300, days=120).tables
    known = tables.until(tables.series.times[89])
    pd.testing.assert_frame_equal(fleet_features(District(tables), 90), fleet_features(District(known), 90))

    monkeypatch.setattr(model, "GROUP_CUSTOMERS", 150)
    _, second = model.group_rows(tables)
    alone = fleet_features(District(of_customers(tables, second)), 90)
    pd.testing.assert_frame_equal(fleet_features(District(tables), 90).iloc[second], alone.set_axis(second))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=12)
@given(
    st.sampled_from([1, 2, 80]),
    st.integers(1, 40),
    st.sampled_from([0.0, np.nan, 1e5]),
    st.sets(st.sampled_from(["line_loss", "customers"])),
)
def test_any_small_district_has_features_and_accounts(customers, days, odd, dropped):
    tables = rough_district(customers, days, faults=Faults(no_area_meter=0)).tables
    tables.series.values[0, days // 3 :] = odd
    tables = replace(tables, side={name: table for name, table in tables.side.items() if name not in dropped})
    features, period = fleet_features(District(tables), days), pd.Period(tables.series.times[-1], "M")
    assert np.isfinite(features[["joint_odds", "joint_stolen_kwh"]]).all(axis=None)
    assert not np.isinf(features.filter(regex="^(joint|drop|level)_")).any(axis=None)
    assert work_orders(tables, period)["area_id"].dropna().isin(area_accounts(tables, period).index).all()


def test_a_district_run_backwards_keeps_its_balance():
    tables = rough_district(customers=100, days=50).tables
    np.testing.assert_array_equal(District(reversed_in_time(tables)).balance[1], District(tables).balance[1][::-1])


def test_draws_hold_no_validation_customer_until_the_refit_which_reuses_them(monkeypatch):
    overrides = "experiment=best_monthly data.simulator={customers:300,days:120} data.draws=2 data.test_share=0"
    data = build_data(plain(compose([*overrides.split(), "data.case_weight=0"])))
    held_out = set(data.split("val").rows["customer"])
    assert not held_out & set(data.training_samples(0).rows["customer"])
    monkeypatch.setattr("datamodules.monthly.module.balance_draw", None)
    data.refitting = True
    assert held_out & set(data.training_samples(0).rows["customer"])


def test_uncaught_rows_weigh_their_chance_of_being_honest():
    """Only thieves have the sign, and 200 of them are labelled honest beside the 1,000 who are known."""
    sign, label = np.arange(6000) < 1200, (np.arange(6000) < 1000).astype(int)
    samples = {
        "features": sign[:, None].astype(np.float32),
        "label": label,
        "weight": np.ones(6000, np.float32),
        "customer": np.arange(6000),
        "trusted": np.arange(6000) == 1199,
    }
    weight = DropSuspects(InputSpec({"features": (1,)}, ("theft",)), hidden_odds=0.2).fit_transform(samples, 0)[
        "weight"
    ]
    # The first round finds odds of 5 and halves them. The second finds odds of 10.
    assert weight[1000:1199] == pytest.approx(1 / (1 + 0.2 * 10), abs=0.02)
    assert weight[:1000] == pytest.approx(1) and weight[1199:] == pytest.approx(1, abs=1e-3)


def test_real_cases_come_with_uncaught_customers_of_their_own_months():
    rows = pd.DataFrame({"period": np.arange(30_000) // 10_000, "label": 0})
    rows.loc[[*range(200), *range(10_000, 10_050)], "label"] = 1
    counts = companions(rows, 0.1, np.random.default_rng(0)).groupby(rows["period"]).sum()
    assert counts.tolist() == pytest.approx([2000, 500, 0], rel=0.1)
