"""The monthly task: which doors to knock on, learned from the thieves who were caught."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from datamodules.base import MeterDataModule
from datamodules.batch import Batch
from datamodules.cases import CaseLabels, case_labels, last_days
from datamodules.errors import InputError
from datamodules.exam_keys import EXAM_SETTINGS
from datamodules.features.history import Fall
from datamodules.features.named import Features
from datamodules.features.neighbours import area_codes
from datamodules.monthly.accounts import area_accounts, stolen_kwh
from datamodules.monthly.balance.draws import balance_draw
from datamodules.monthly.balance.findings import fleet_features
from datamodules.monthly.calibration import recorded_and_injected
from datamodules.monthly.context import context_features
from datamodules.monthly.district import District, month_periods
from datamodules.monthly.draws import context_draw, history_features
from datamodules.monthly.explanations import loss_signs
from datamodules.monthly.injection import Injected, TheftInjection, thinned
from datamodules.monthly.lists import companions, field_lists, published_lists
from datamodules.monthly.paper_features import TABLE_FEATURES, fit_categories, paper_features, series_summaries
from datamodules.monthly.task import TASK
from datamodules.reasons import Sign
from datamodules.samples import Inputs, Samples, Split, hiding, rows_of
from datamodules.settings import DataSettings, ExamSettings, Share
from datamodules.simulation.theft import AnyKind
from datamodules.splits import SPLITS
from datamodules.tables.model import DAILY_CHANNELS, Tables
from datamodules.unseen import only, unseen_rng, without

HISTORY_FEATURES = {"context": context_features, "balance": fleet_features}
MOST_TRIES = 50  # at a draw that holds some training customer
OPTIONAL_TABLES = ("customers", "areas", "line_loss", "alarms")
OPTIONAL_ATTRIBUTES = ("area_id", "industry", "usage_class", "urban", "contract_kva")


class MonthlyExam(ExamSettings):
    horizon_days: PositiveInt
    min_days: int = Field(ge=1, le=28)
    population: Literal["everyone", "lists"]
    list_loss_threshold: Share
    min_cases: NonNegativeInt
    injection: TheftInjection
    unseen: tuple[AnyKind, ...] = ()
    training_only = ("horizon_days", "population", "list_loss_threshold", "min_cases", "injection", "unseen")


class MonthlySettings(DataSettings):
    exam: MonthlyExam
    features: Literal["paper", "paper+context", "hand", "context", "balance"]
    lists: Literal["field", "published"]
    loss_threshold: Share
    unlisted_weight: Share
    trusted_weight: PositiveFloat
    case_weight: float = Field(ge=0)
    injection: TheftInjection
    training_only = ("lists", "unlisted_weight", "trusted_weight", "case_weight", "injection")


class MonthlyData(MeterDataModule[MonthlySettings]):
    task = TASK
    settings_type = MonthlySettings

    def periods(self, tables: Tables) -> pd.PeriodIndex:
        return month_periods(tables)

    def latest_period(self, tables: Tables) -> int:
        district = District(tables)
        last = district.month(len(district.periods) - 1)
        return super().latest_period(tables) - int(last.stop - last.start < self.settings.exam.min_days)

    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        days = self.settings.exam.min_days
        return {f"readings on under {days} days of the month": District(tables).days_read < days}

    def feature_key(self) -> Hashable:
        return self.settings.features, self.settings.loss_threshold

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        return fit_categories(train.tables.attributes().iloc[train.rows["customer"].unique()])

    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        district, view = District(tables), self.settings.features
        stops = district.month_stops.clip(max=district.days)[rows["period"]]
        if view in HISTORY_FEATURES:
            return Inputs(features=history_features(HISTORY_FEATURES[view], district, rows["customer"], stops))
        series, table = paper_features(district, rows, self.encoders, self.settings.loss_threshold)
        if view == "hand":
            return Inputs(
                features=Features.of(series_summaries(series) | dict(zip(TABLE_FEATURES, table.T, strict=True)))
            )
        inputs: dict[str, Features | np.ndarray] = {"series": series, "table": Features(table, list(TABLE_FEATURES))}
        if view == "paper+context":
            inputs["features"] = history_features(context_features, district, rows["customer"], stops)
        return Inputs(**inputs)

    def estimates(self, tables: Tables, fall: Fall) -> dict[str, np.ndarray]:
        if self.settings.features != "balance":
            return super().estimates(tables, fall)
        return stolen_kwh(tables, fall)

    def unexplained_loss(self, tables: Tables, period: pd.Period) -> tuple[float, np.ndarray]:
        if self.settings.features != "balance":
            return super().unexplained_loss(tables, period)
        sound = area_accounts(tables, period).dropna(subset="unexplained_kwh").query("faults == ''")
        area, ids = area_codes(tables)
        return float(sound["unexplained_kwh"].clip(lower=0).sum()), ids.isin(sound.index)[area]

    def signs(self, tables: Tables, fall: Fall) -> Iterable[Sign]:
        return loss_signs(tables, fall)

    def missing(self, tables: Tables) -> list[str]:
        channels = zip(DAILY_CHANNELS, np.isnan(tables.series.values).all(axis=(0, 1)), strict=True)
        stale = "line_loss" in tables.side and np.isnan(District(tables).balance[0][-30:]).mean() > 0.5
        return [
            *["most of the last 30 days' line loss"] * bool(stale),
            *(f"the {name} table" for name in OPTIONAL_TABLES if tables.table(name).empty),
            *(name for name in OPTIONAL_ATTRIBUTES if name not in tables.table("customers")),
            *(name for name, empty in channels if empty),
        ]

    # Who is in which split, and what each may know.

    def _labelled(self, tables: Tables) -> np.ndarray:
        """The months whose horizon does not run past the end of the data."""
        return last_days(self.periods(tables)) + self.settings.exam.horizon_days <= tables.series.times[-1]

    def _cases(self, tables: Tables) -> CaseLabels:
        return case_labels(tables, self.periods(tables), self.settings.exam.horizon_days)

    def _too_few_cases(self, tables: Tables) -> bool:
        return len(tables.records("cases")) < self.settings.exam.min_cases

    def strata(self, tables: Tables) -> np.ndarray:
        return self._cases(tables).catch.any(axis=1, keepdims=True).astype(int)

    def evaluable(self, tables: Tables) -> np.ndarray:
        needs_horizon = self.settings.exam.population == "everyone" and not self._too_few_cases(tables)
        return self.scorable(tables) & (self._labelled(tables) | (not needs_horizon))

    def _side(self, name: str) -> tuple[Tables, np.ndarray]:
        """Features compare neighbours, so test customers are hidden from the other splits."""

        def make() -> tuple[Tables, np.ndarray]:
            tables, mask = self.known_to(name)
            if name != "test" and self.settings.exam.rules > 1:
                tables = hiding(tables, self.test_customers)
            return tables, mask & self.scorable(tables)

        return self.prepared(f"{name} side", make)

    @property
    def evaluates_the_list(self) -> bool:
        return super().evaluates_the_list and self.settings.exam.population == "everyone"

    @property
    def exam_is_injected(self) -> bool:
        return self._too_few_cases(self.known_to("val")[0])

    def make_split(self, name: str) -> Split:
        (tables, mask), exam = self._side(name), self.settings.exam
        cases, district = self._cases(tables), District(tables)
        if name == "train":
            return Split(tables, rows_of(mask, label=cases.stealing.astype(int)))
        if exam.population == "lists":
            return Split(tables, published_lists(mask, cases, district.whitelist(exam.list_loss_threshold)))
        if not self.exam_is_injected:
            if not cases.catch.any():
                raise InputError(
                    "There are no caught thieves to learn from. Add a cases table, or use experiment=best_monthly."
                )
            return Split(
                tables, rows_of(mask & self._labelled(tables) & ~cases.catch, label=cases.stealing.astype(int))
            )

        rng = np.random.default_rng([exam.seed, self.fold, SPLITS.index(name)])
        return self._injected_split(name, without(exam.injection, exam.unseen), rng, with_cases=True)

    def _injected_split(
        self, name: str, injection: TheftInjection, rng: np.random.Generator, with_cases: bool
    ) -> Split:
        tables, mask = self._side(name)
        cases, district = self._cases(tables), District(tables)
        uncaught = cases.catch.sum(axis=1) == 0
        injected = Injected(tables, (mask.sum(axis=1) > 0) & uncaught, np.zeros(len(mask), bool), injection, rng)
        stops = district.month_stops.clip(max=district.days)
        kept = mask & ~cases.catch & ~injected.unclear(stops) & (uncaught | with_cases)[:, None]
        rows = rows_of(kept, label=(injected.stealing(stops) | cases.stealing).astype(int))
        return Split(injected.tables, rows if with_cases else rows.assign(kind=injected.kind[rows["customer"]]))

    @property
    def unseen_kinds(self) -> tuple[str, ...]:
        return self.settings.exam.unseen

    def unseen_split(self, name: str) -> Split | None:
        """With no `min_cases`, a model is judged on real catches alone."""
        return super().unseen_split(name) if self.settings.exam.min_cases else None

    def make_unseen_split(self, name: str) -> Split:
        exam = self.settings.exam
        rng = unseen_rng(exam.seed, self.fold, name)
        return self._injected_split(name, only(exam.injection, exam.unseen), rng, with_cases=False)

    def calibration_splits(self) -> tuple[Split, Split] | None:
        injection, tables = self.settings.injection, self._side("train")[0]
        if not injection.rate:
            return None
        rng = np.random.default_rng(self.settings.exam.seed)
        recorded, injected = recorded_and_injected(tables, self.scorable(tables), injection, rng)
        recorded = self._as_listed("val", recorded)
        return (recorded, injected) if len(recorded.rows) and len(injected.rows) else None

    # Training samples.

    def listed_months(self) -> pd.DataFrame:
        (tables, mask), settings = self._side("train"), self.settings
        cases, whitelist = self._cases(tables), District(tables).whitelist(settings.loss_threshold)
        if settings.lists == "published":
            return published_lists(mask, cases, whitelist)
        weights = settings.unlisted_weight, settings.trusted_weight
        return field_lists(mask, self._labelled(tables), cases, whitelist, *weights)

    def _recorded_samples(self) -> Samples:
        tables, rows = self.split("train").tables, self.listed_months()
        if not self.settings.features.startswith("paper"):  # reversal is for a network that reads the series
            rows = rows[~rows["reversed"] | (self.settings.lists == "published")]
        if self.settings.injection.rate:  # the injected districts bring the uncaught customers
            kept = (rows["label"] > 0) | rows["trusted"]
            if self.settings.features == "balance":
                kept |= companions(rows, self.settings.injection.rate, np.random.default_rng(self.settings.exam.seed))
            rows = rows[kept]
            rows = rows.assign(weight=rows["weight"] * self.settings.case_weight)
        elif rows["label"].nunique() < 2:
            raise InputError("The training split lacks caught thieves or honest months. Use experiment=best_monthly.")
        return Samples(rows, self.inputs(tables, rows) if len(rows) else {})

    def _injected_samples(self, rng: np.random.Generator) -> Samples:
        (tables, mask), settings = self._side("train"), self.settings
        injection = without(settings.injection, self.unseen_kinds)
        if settings.features == "context":
            return context_draw(tables, mask, self._cases(tables), injection, settings.epoch_size, rng)

        def draw(seed: int) -> Samples:
            return balance_draw(tables, self.scorable(tables), self._cases(tables), injection, seed)

        # A draw covers the validation customers too, whose rows are left out here, so that a refit can reuse it.
        key = self._source_key, settings.model_dump_json(include={*EXAM_SETTINGS, "injection"}), self.fold, mask.shape
        for seed in rng.integers(2**63, size=MOST_TRIES).tolist():
            drawn = self.cache.get("injected draws", (key, seed), partial(draw, seed), keep=settings.draws)
            rows = drawn.rows[mask[drawn.rows["customer"], drawn.rows["period"]]]
            if len(rows):
                return drawn.take(
                    rows.index.to_numpy()[thinned(rows, settings.epoch_size, np.random.default_rng(seed))]
                )
        raise self._no_samples("train")

    def draw_training(self, rng: np.random.Generator) -> Samples:
        settings = self.settings
        if settings.injection.rate and (settings.features not in HISTORY_FEATURES or settings.lists != "field"):
            raise InputError("data.injection.rate needs data.features=balance or context, and data.lists=field.")
        key = settings.model_dump_json(exclude={"batch_size", "epoch_size", "draws"})
        recorded = self.prepared("recorded months", self._recorded_samples, key)
        if not settings.injection.rate:
            return recorded.take(thinned(recorded.rows, settings.epoch_size, rng))
        if settings.features == "balance":
            rng = rng.spawn(1)[0]  # so that a draw's seed does not depend on the size of those before it
        injected = self._injected_samples(rng)
        if not len(recorded):
            return injected
        # Every draw would repeat the same few cases, so each takes its share of them.
        share = recorded.take(np.flatnonzero(rng.random(len(recorded)) < min(1, 4 / settings.draws)))
        return Samples.join([injected, Samples(share.rows.reindex(columns=injected.rows.columns), share.inputs)])

    def findings(self) -> list[str]:
        tables, exam = self.tables, self.settings.exam
        if exam.population == "lists":
            notes = ["Only the paper's own lists are evaluated, and their labels leak. These are not field metrics."]
        elif self.exam_is_injected:
            notes = [
                f"With under {exam.min_cases} cases, the thefts evaluated are simulated: injected into the readings."
            ]
        else:
            notes = [
                "Only caught thieves are known, so precision is a lower bound.",
                f"A month is positive if it ends within {exam.horizon_days} days before a catch, "
                "or after the theft's known start.",
            ]
        if missing := self.missing(tables):
            notes.append(f"Missing from the data, and done without: {', '.join(missing)}.")
        left_out = ~self.scorable(tables)
        notes.append(f"{left_out.sum():,} of {left_out.size:,} customer-months had too few readings and were left out.")
        return notes
