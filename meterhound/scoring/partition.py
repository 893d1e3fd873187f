"""The list's rows for the customers of one partition."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from datamodules.cleaning.gaps import with_gaps
from datamodules.cleaning.units import refuse_change_of_unit
from datamodules.features.history import Fall, History, Usage
from datamodules.records import Records
from datamodules.tables.model import Tables
from meterhound.runs.provenance import last_day_read
from meterhound.runs.saved_model import SavedModel
from meterhound.scoring.adjust import lowered, not_listed
from meterhound.scoring.charts import MOST_CHARTS, chart_column
from meterhound.scoring.customers import chosen_columns
from meterhound.scoring.explain import estimates, in_words
from meterhound.scoring.options import ListOptions, period_names
from meterhound.scoring.predict import model_outputs
from meterhound.scoring.prevalence import Census
from meterhound.scoring.rank import within_reach
from meterhound.scoring.visits import lottery

OUTAGE = "too few readings outside an outage, in which the neighbours read zero too"
MONTH = np.timedelta64(2_629_746, "s")  # on average


class PeriodScores(NamedTuple):
    name: str
    period: pd.Period
    rows: pd.DataFrame  # one for each customer: the model's columns, adjusted, and `not_listed`
    history: History
    explained: pd.Series


class Scorer:
    """One model on the tables of one partition."""

    def __init__(self, saved: SavedModel, recorded: Tables, options: ListOptions) -> None:
        self.saved, self.data, self.recorded, self.options = saved, saved.data, recorded, options
        refuse_change_of_unit(Usage(recorded, self.data.task.table))
        self.tables = with_gaps(recorded, self.data.task.table)

    def _exclusions(self) -> dict[str, np.ndarray]:
        """Under the cause that a user can act on."""
        saved, recorded, tables = self.saved, self.recorded, self.tables
        found = saved.exclusions(tables)
        if tables is recorded:
            return found
        had_zeros = ((recorded.series.values == 0) & np.isnan(tables.series.values)).any(axis=(1, 2))
        before, after = (np.logical_or.reduce(list(each.values())) for each in (saved.exclusions(recorded), found))
        return {OUTAGE: after & ~before & had_zeros[:, None]} | found

    def scores(self, wanted: np.ndarray) -> Iterator[PeriodScores]:
        """Predicted and adjusted, for each of these periods."""
        data, tables, options = self.data, self.tables, self.options
        periods, exclusions = data.periods(tables), self._exclusions()
        scored = ~np.logical_or.reduce(list(exclusions.values())) & np.isin(np.arange(len(periods)), wanted)
        outputs = model_outputs(self.saved, tables, scored)
        by_period = outputs.groupby("period").indices

        usage, everyone = Usage(tables, data.task.table), np.arange(len(scored))
        for period in wanted:
            rows = outputs.iloc[by_period.get(period, [])].set_index("customer").drop(columns="period")
            rows, history = rows.reindex(everyone), History(usage, periods[period])
            records = Records(history, everyone, data.onset(history), options.for_today, options.hold_days)
            explained = records.explained()
            rows["score"] = lowered(rows["score"].to_numpy(), np.isin(everyone, explained.index))
            rows["not_listed"] = not_listed(tables, {why: mask[:, period] for why, mask in exclusions.items()}, records)
            yield PeriodScores(period_names(periods)[period], periods[period], rows, history, explained)

    @cached_property
    def details(self) -> pd.DataFrame:
        return chosen_columns(self.tables.attributes(), self.options.columns, self.options.split_by)

    def list_rows(self, scores: PeriodScores) -> pd.DataFrame:
        """With all that a list says of a customer. Words and charts are made only for those who may be on it."""
        (name, _, rows, history, explained), options, ids = scores, self.options, self.tables.series.ids
        fall = Fall(history, at=self.data.onset(history))
        listable = rows["score"].where(rows["not_listed"].isna())
        rows = rows.assign(
            customer_id=ids,
            period=name,
            evidence=self.saved.calibration.evidence(rows["score"].to_numpy(float)),
            **estimates(self.data.estimates(self.tables, fall), rows["score"].notna().to_numpy()),
            flagged=listable >= self.saved.threshold,
            months=(history.last_day + 1 - history.first_day) / MONTH,
            readings_until=min(history.last_day, last_day_read(self.tables)),
        )
        kwh = rows["kwh_lost_in_period"] if options.by_energy else None
        listed = within_reach(listable, kwh, options.top)
        if options.explore:
            rows["lottery"] = lottery(ids, name, options.seed)
            listed |= within_reach(-rows["lottery"].where(listable.notna()), None, options.top)
        if options.reasons:
            rows["reasons"] = in_words(fall, list(self.data.signs(self.tables, fall)), explained, listed)
        if options.charts:
            charted = within_reach(listable, kwh, min(options.top or MOST_CHARTS, MOST_CHARTS))
            rows["chart"] = chart_column(fall, np.flatnonzero(charted))
        return rows.join(self.details)

    def census(self, period: pd.Period, rows: pd.DataFrame) -> Census:
        unexplained, measured = self.data.unexplained_loss(self.tables, period)
        listable, kwh = rows["not_listed"].isna(), rows["kwh_lost_in_period"].fillna(0) * measured
        return Census.of(rows["evidence"][listable].to_numpy(), kwh[listable].to_numpy(), unexplained)
