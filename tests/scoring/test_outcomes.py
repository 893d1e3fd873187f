"""What visits found, as labels."""

import numpy as np
import pandas as pd

from datamodules.cases import recorded_events, visit_labels
from datamodules.tables import read_tables
from datamodules.tables.spec import REGISTERS_TABLE

MONTHS = pd.period_range("2013-01", periods=8, freq="M").astype(str)


def test_visits_become_labels_and_events_dated_by_the_fall():
    use = {
        "thief": [100, 20, 20, 20, 10, 10, 10, 10],  # the older fall is the larger
        "fault": [100] * 5 + [0] * 3,
        "known": [100] * 5 + [10] * 3,
        "clean": [100] * 8,
        "other": [100] * 8,
    }
    registers = pd.concat(
        pd.DataFrame({"customer_id": name, "month": MONTHS, "import_peak": kwh, "import_valley": 5})
        for name, kwh in use.items()
    )
    visits = pd.DataFrame(
        {"customer_id": list(use)[:4], "date": "2013-07-10", "outcome": ["theft", "meter_fault", "theft", "clean"]}
    )
    events = pd.DataFrame({"customer_id": ["known"], "month": ["2013-05"], "cause": ["theft"]})
    tables = read_tables({"registers": registers, "inspections": visits, "events": events}, REGISTERS_TABLE)

    found = recorded_events(tables)
    assert list(zip(found["customer_id"], found["month"].dt.month, found["cause"], strict=True)) == [
        ("known", 5, "theft"),
        ("thief", 5, "theft"),
        ("fault", 6, "meter_fault"),
    ]
    assert len(recorded_events(tables.until(np.datetime64("2013-06-30")))) == 1
    labels = pd.Series(visit_labels(tables), tables.series.ids)
    assert labels.dropna().to_dict() == {"thief": 1, "known": 1, "fault": 0, "clean": 0}
