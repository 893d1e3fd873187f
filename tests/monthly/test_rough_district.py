import numpy as np
import pandas as pd
import pytest

from datamodules.monthly.district import District
from datamodules.simulation.district import rough_district
from datamodules.simulation.faults import Faults
from datamodules.tables import read_tables, write_tables
from datamodules.tables.spec import DAILY_TABLE

NO_FAULTS = dict.fromkeys(Faults.model_fields, 0)


@pytest.fixture(scope="module")
def world():
    return rough_district(customers=1500, days=300)


def test_a_visit_ends_a_theft_and_leaves_the_past_alone(world):
    ids, day = world.tables.series.ids, world.tables.series.times[200]
    thief, honest = world.stolen_kwh[:, 190:].min(1).argmax(), (~world.stealing.any(1)).argmax()
    after = world.visited(ids[[thief, honest]], day)
    assert after.tables.side["inspections"]["outcome"].tolist() == ["theft", "clean"]
    assert after.tables.side["cases"].set_index("customer_id")["date"][ids[thief]] == day
    assert after.stolen_kwh[thief, 199] > 0 == after.stolen_kwh[thief, 200:].sum()
    # An area meter whose clock is early books part of the visit's day on the day before.
    was, now = (each.tables.until(day - 2) for each in (world, after))
    np.testing.assert_array_equal(was.series.values, now.series.values)
    for name, table in was.side.items():
        pd.testing.assert_frame_equal(table.reset_index(drop=True), now.side[name].reset_index(drop=True))


def test_the_loss_that_a_visit_ends_is_the_energy_that_was_stolen():
    world = rough_district(customers=200, days=100, faults=Faults(**NO_FAULTS))
    thief = world.stolen_kwh[:, 49:].min(1).argmax()
    after = world.visited(world.tables.series.ids[[thief]], world.tables.series.times[50])
    saved = (District(world.tables).balance[1] - District(after.tables).balance[1])[:, world.network.wired[thief]]
    known = ~np.isnan(saved)
    assert saved[known].sum() == pytest.approx(world.stolen_kwh[thief, 50:][known[50:]].sum(), rel=0.05)


def test_catches_favour_the_obvious(world):
    stopped = world.thefts.groupby(world.thefts["kind"] == "stopped")["caught"].mean()
    assert stopped[True] > stopped[False] + 0.15


def test_the_tables_show_the_faults_and_can_be_saved(world, tmp_path):
    write_tables(world.tables, DAILY_TABLE, tmp_path)
    tables, areas = read_tables(tmp_path, DAILY_TABLE), world.network.areas
    assert set(tables.side["line_loss"]["area_id"]) == set(areas.index[areas["metered"]]) != set(areas.index)
    assert np.isnan(tables.series.values[:, :, 0]).mean() == pytest.approx(0.02, abs=0.004)
    assert len(world.network.customers.query("area_id != true_area_id")) == pytest.approx(60, abs=20)
