"""The list's rows for the customers of one partition."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from datamodules.features.history import Fall, History, Usage
from datamodules.records import Records
from datamodules.tables.model import Tables
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.adjust import lowered, not_listed
from meterhound.scoring.charts import chart_column
from meterhound.scoring.explain import estimates, in_words
from meterhound.scoring.options import ListOptions, chosen_periods, period_names
from meterhound.scoring.predict import model_outputs
from meterhound.scoring.rank import within_reach

OUTAGE = "too few readings outside an outage, in which the neighbours read zero too"


def _exclusions(saved: SavedModel, recorded: Tables, tables: Tables) -> dict[str, np.ndarray]:
    """Under the cause that a user can act on."""
    found = saved.exclusions(tables)
    if tables is recorded:
        return found
    had_zeros = ((recorded.series.values == 0) & np.isnan(tables.series.values)).any(axis=(1, 2))
    before, after = (np.logical_or.reduce(list(each.values())) for each in (saved.exclusions(recorded), found))
    return {OUTAGE: after & ~before & had_zeros[:, None]} | found


def score_partition(
    saved: SavedModel, recorded: Tables, tables: Tables, options: ListOptions
) -> Iterator[pd.DataFrame]:
    """For each period asked for, a row for each customer. `priority` orders the list; it is NaN for those off it."""
    data, periods = saved.data, saved.data.periods(tables)
    wanted, exclusions = chosen_periods(data, tables, options.period), _exclusions(saved, recorded, tables)
    scored = ~np.logical_or.reduce(list(exclusions.values())) & np.isin(np.arange(len(periods)), wanted)
    outputs = model_outputs(saved, tables, scored)
    by_period = outputs.groupby("period").indices

    usage, everyone = Usage(tables, data.task.table), np.arange(len(scored))
    prevalence = options.prevalence or saved.prevalence
    place = tables.attributes().filter(["area_id"]).reset_index(drop=True)
    for period in wanted:
        rows = outputs.iloc[by_period.get(period, [])].set_index("customer").drop(columns="period").reindex(everyone)
        history = History(usage, periods[period])
        records = Records(history, everyone, data.onset(history), options.for_today, options.hold_days)

        explained = records.explained()
        rows["score"] = lowered(rows["score"].to_numpy(), np.isin(everyone, explained.index))
        off = not_listed(tables, {cause: mask[:, period] for cause, mask in exclusions.items()}, records)

        fall = Fall(history, at=data.onset(history))
        rows = rows.assign(
            probability=saved.calibration.probability(rows["score"].to_numpy(), prevalence),
            assumed_prevalence=prevalence,
            **estimates(fall, scored[:, period]),
        )
        gain = rows["probability"] * rows["kwh_lost_in_period"] if options.rank_by == "kwh" else rows["score"]
        priority = gain.where(off.isna())
        listed = within_reach(priority, options.top)

        rows = rows.assign(
            customer_id=tables.series.ids,
            period=period_names(periods)[period],
            priority=priority,
            reasons=in_words(fall, list(data.signs(tables, fall)), explained, listed),
            not_listed=off,
        ).join(place)
        rows["flagged"] = (rows["score"] >= saved.threshold) & off.isna()
        if options.charts:
            rows["chart"] = chart_column(fall, priority)
        yield rows.assign(wanted=listed | off.notna())
