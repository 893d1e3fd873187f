"""How many honest homes a weekly model flags when their meters are coarser than those that it trained on."""

from dataclasses import replace

import numpy as np

from meterhound.config.components import build_data
from meterhound.runs.description import read_training
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.predict import model_outputs

METERS = {
    "as recorded": lambda kwh: kwh,
    "hourly": lambda kwh: kwh.reshape(len(kwh), -1, 2, 1).mean(2).repeat(2, axis=1),
    "0.1 kWh": lambda kwh: np.round(kwh, 1),
}


def homes_flagged(run, splits=("val", "test")):
    """Of the homes that training did not see, untampered: those with any week over the threshold, and over 0.5."""
    saved, data = SavedModel.load(run), build_data(read_training(run)["config"])
    counts = dict.fromkeys((f"{what}, {meter}" for what in ("flagged", "over 0.5") for meter in METERS), 0)
    for tables in (data.recorded_split(name).tables for name in splits):
        for meter, coarsen in METERS.items():
            coarse = replace(tables, series=replace(tables.series, values=coarsen(tables.series.values)))
            highest = model_outputs(saved, coarse, saved.data.scorable(coarse)).groupby("customer")["score"].max()
            counts[f"flagged, {meter}"] += int((highest >= saved.threshold).sum())
            counts[f"over 0.5, {meter}"] += int((highest > 0.5).sum())
    return counts
