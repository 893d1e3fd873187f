"""What a catch may leave in the bills."""

import numpy as np

from datamodules.billing.attributes import BillAttributes
from datamodules.billing.features import new_meters
from datamodules.billing.histories import Histories
from datamodules.features.categories import digest
from datamodules.labelled.traces import traces_in_use


def traces_in_bills(histories: Histories, attributes: BillAttributes) -> dict[str, np.ndarray]:
    """For each kind, [rows, bills]: where it shows."""
    traces = {"a new meter": new_meters(histories), **traces_in_use(histories["daily_kwh"])}
    for name, common in attributes.encoders.items():
        codes = attributes.values[name][histories.places]
        begins = np.pad(histories.given[:, :-1] & (codes[:, 1:] != codes[:, :-1]), ((0, 0), (1, 0)))
        texts = {digest(text): text.removesuffix(".0") for text in attributes.texts[name].categories}
        for code, value in enumerate([*map(texts.get, common), "a rare value"] if common else ()):
            traces[f"{name} turning to {value}"] = begins & (codes == code)
    return traces


def days_before(histories: Histories, shows: np.ndarray) -> np.ndarray:
    """[rows]: the day before the bill that precedes the first trace, since the visit may lie in that bill. Or NaN."""
    days = histories["day"]
    earlier = np.fmin(days, np.roll(days, 1, axis=1))
    return np.fmin.reduce(np.where(shows, earlier - 1, np.nan), axis=1)
