"""Labels from the events table, and from inspections."""

import numpy as np
import pandas as pd

from datamodules.simulation.injection import AFTERMATH
from datamodules.tables.model import CAUSES, Tables
from datamodules.tou.history import past_sum


def event_labels(tables: Tables, events: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """[meters, months]: 0 or the cause that starts in each month, and whether it follows soon after an event."""
    times = tables.series.times
    # The calendar starts early, since an event before the first reading has an aftermath too.
    month = (events["month"].to_numpy().astype("datetime64[M]") - times[0]).astype(int) + AFTERMATH
    labels = np.zeros((len(tables.series.ids), len(times) + AFTERMATH), np.int8)
    inside = (month >= 0) & (month < labels.shape[1])
    causes = pd.Index(CAUSES).get_indexer(events["cause"]) + 1
    np.maximum.at(labels, (events["customer"].to_numpy()[inside], month[inside]), causes[inside])
    return labels[:, AFTERMATH:], aftermath(labels)[:, AFTERMATH:]


def aftermath(labels: np.ndarray) -> np.ndarray:
    """The months that hold an event's fault or its repair."""
    return past_sum(labels > 0, AFTERMATH) > 0
