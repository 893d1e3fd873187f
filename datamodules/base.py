"""What every task's DataModule shares: reading, the splits, and the samples of each."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from datamodules.batch import Batch, InputSpec
from datamodules.cache import DataCache, Value
from datamodules.cases import last_days
from datamodules.cleaning.gaps import with_gaps
from datamodules.cleaning.units import refuse_change_of_unit
from datamodules.errors import InputError
from datamodules.exam_keys import EXAM_SETTINGS
from datamodules.features.history import Fall, History, Usage
from datamodules.features.losses import losses
from datamodules.loaders import SampleLoaders
from datamodules.profile import Profile
from datamodules.reasons import Sign
from datamodules.records import Records
from datamodules.samples import Samples, Split
from datamodules.settings import DataSettings
from datamodules.splits import SPLITS, TEST, TRAIN, VAL, assign_splits, first_test_period, sites
from datamodules.tables import Source, fingerprint, read_tables
from datamodules.tables.model import Tables
from datamodules.task import Task

TaskSettings = TypeVar("TaskSettings", bound=DataSettings)


class MeterDataModule(SampleLoaders, Generic[TaskSettings]):
    """A task. `seed` shapes training alone; validation and test follow from the EXAM_SETTINGS and the folds.

    `source` is data in memory, in place of the setting `path`. DataModules that share a `cache` prepare data once.
    """

    task: ClassVar[Task]
    settings: TaskSettings
    settings_type: type[TaskSettings]
    causes: ClassVar[tuple[str, ...]] = ("theft",)
    breakdowns: ClassVar[tuple[str, ...]] = ()  # columns of the rows that results are also given by

    def __init__(
        self,
        seed: int = 0,
        fold: int = 0,
        val_fold: int = 0,
        source: Source | None = None,
        cache: DataCache | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.settings = self.settings_type(**settings)
        self.seed, self.fold, self.val_fold, self.cache = seed, fold, val_fold, cache or DataCache()
        self.source = self.settings.path if source is None else source
        self.refitting = False  # a final model also trains on the validation split
        if self.settings.folds > 1 and self.settings.split == "time":
            raise InputError("data.folds needs a split by customer. Set data.split=customer.")

    @classmethod
    def for_scoring(cls, settings: dict[str, Any], encoders: dict[str, Any]) -> Self:
        """From what a saved model holds. It can compute features, but has no data of its own."""
        data = cls.__new__(cls)
        SampleLoaders.__init__(data)
        data.settings, data.encoders = cls.settings_type.partial(settings), encoders
        return data

    # What a task supplies for scoring, which so runs the training's feature code.

    @abstractmethod
    def periods(self, tables: Tables) -> pd.PeriodIndex:
        """The weeks or months that the readings touch."""

    @abstractmethod
    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        """Each reason why a customer-period cannot be scored, with its mask of [customers, periods]."""

    @abstractmethod
    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        """Model inputs for `rows` (customer, period), from nothing later than each row's period. See `Inputs`."""

    def latest_period(self, tables: Tables) -> int:
        """The period that is scored by default. It must follow from the calendar alone."""
        return len(self.periods(tables)) - 1

    def onset(self, history: History) -> int | None:
        """When a theft began, if the task itself says so. By default that is searched for."""
        return None

    def estimates(self, tables: Tables, fall: Fall) -> dict[str, np.ndarray]:
        """Each customer's `start_date`, `kwh_lost` and `kwh_lost_in_period`, if they steal."""
        return losses(fall)

    def unexplained_loss(self, tables: Tables, period: pd.Period) -> tuple[float, np.ndarray]:
        """The kWh that areas with a sound meter lost for no innocent reason, and the mask of their customers."""
        return 0.0, np.zeros(len(tables.series.ids), bool)

    def signs(self, tables: Tables, fall: Fall) -> Iterable[Sign]:
        """The task's own reasons for a suspect."""
        return ()

    def missing(self, tables: Tables) -> list[str]:
        """The optional tables and columns that the features would use, and that this data lacks."""
        return []

    # What a task supplies for training.

    @abstractmethod
    def make_split(self, name: str) -> Split:
        """train, val or test, usually from `known_to`. May depend on the EXAM_SETTINGS alone."""

    @property
    def unseen_kinds(self) -> tuple[str, ...]:
        """The kinds of event that are kept for evaluation, and that training must not inject."""
        return ()

    def make_unseen_split(self, name: str) -> Split:
        """val or test once more, with the `unseen_kinds` injected. The rows' `kind` names each event's."""
        raise NotImplementedError

    def simulate(self) -> Tables:
        """The data to use when there is no other."""
        return self.task.simulate(**self.settings.simulator)

    def strata(self, tables: Tables) -> np.ndarray:
        """[customers, 1 or periods]: classes that every split gets its share of."""
        return np.zeros((len(tables.series.ids), 1), int)

    def evaluable(self, tables: Tables) -> np.ndarray:
        """[customers, periods]: what a split by time may test on."""
        return self.scorable(tables)

    def draw_training(self, rng: np.random.Generator) -> Samples:
        """One draw of training samples. By default, the training split as recorded."""
        samples, size = self.samples("train"), self.settings.epoch_size
        return samples if size is None else samples.take(rng.permutation(len(samples))[:size])

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        return {}

    def feature_key(self) -> Hashable:
        """The settings, beside the EXAM_SETTINGS, that `inputs` depends on."""
        return self.settings.features, self.device

    def calibration_splits(self) -> tuple[Split, Split] | None:
        """Where validation's labels miss most thieves: all customers as recorded, and thieves injected among them."""
        return None

    def data_metrics(self) -> dict[str, float]:
        """Metrics of the data itself, which no model changes, for a finished run's headline."""
        return {}

    def findings(self) -> list[str]:
        """What a reader of the report should know about this data."""
        return []

    @property
    def evaluates_the_list(self) -> bool:
        """Whether validation and test are adjusted as a list is."""
        return self.settings.exam.rules > 1

    # The shared machinery.

    def scorable(self, tables: Tables) -> np.ndarray:
        return ~np.logical_or.reduce(list(self.exclusions(tables).values()))

    @cached_property
    def _source_key(self) -> Hashable:
        content = fingerprint(self.source) if isinstance(self.source, str | Path) else id(self.source)
        return type(self), content, self.settings.model_dump_json(include={"read", "until", "simulator"})

    def prepared(self, stage: str, make: Callable[[], Value], *key: Hashable, keep: int = 1) -> Value:
        """A value that depends on the EXAM_SETTINGS and on `key` alone, kept in the cache."""
        exam = self.settings.model_dump_json(include=set(EXAM_SETTINGS))
        return self.cache.get(
            stage, (self._source_key, exam, self.fold, self.val_fold, self.refitting, key), make, keep
        )

    @cached_property
    def recorded(self) -> Tables:
        return self.cache.get("recorded", self._source_key, self._read)

    def _read(self) -> Tables:
        source, until = self.source, self.settings.until
        tables = self.simulate() if source is None else read_tables(source, self.task.table, self.settings.read)
        if until is not None:
            tables = tables.until(np.datetime64(until))
            if not len(tables.series.times):
                raise InputError(f"data.until={until} leaves no readings.")
        refuse_change_of_unit(Usage(tables, self.task.table))
        return tables

    @cached_property
    def tables(self) -> Tables:
        """As recorded, but with outages as gaps. Test customers have no say in what is one."""
        if self.settings.exam.rules == 1:
            return self.recorded
        return self.prepared("tables", lambda: with_gaps(self.recorded, self.task.table, ~self.test_customers))

    @property
    def has_test(self) -> bool:
        return self.settings.test_share > 0 or self.settings.folds > 1

    @cached_property
    def assignment(self) -> np.ndarray:
        """TRAIN, VAL or TEST for each of [customers, periods]."""
        return self.prepared("assignment", self._assign)

    def _assign(self) -> np.ndarray:
        tables, settings = self.recorded, self.settings
        periods = test_start = len(self.periods(tables))
        if settings.split == "time" and self.has_test:
            test_start = first_test_period(self.evaluable(tables), settings.test_share)
        strata = self.strata(self._first_periods(tables, test_start))
        return assign_splits(sites(tables), strata, periods, test_start, settings, self.fold, self.val_fold)

    @property
    def test_customers(self) -> np.ndarray:
        return (self.assignment == TEST).all(axis=1)

    def _first_periods(self, tables: Tables, count: int) -> Tables:
        periods = self.periods(tables)
        return tables if count == len(periods) else tables.until(last_days(periods)[count - 1])

    def known_to(self, name: str) -> tuple[Tables, np.ndarray]:
        """The tables as they stood at a split's end, and its mask. While refitting, `train` covers `val` too."""
        mask = np.isin(self.assignment, [TRAIN, VAL] if self.refitting and name == "train" else SPLITS.index(name))
        if not mask.any():
            raise self._no_samples(name)
        periods = np.flatnonzero(mask.any(axis=0))[-1] + 1
        return self._first_periods(self.tables, periods), mask[:, :periods]

    @staticmethod
    def _no_samples(name: str) -> InputError:
        return InputError(f"No usable samples are left for the {name} split. Bring more customers or more periods.")

    def split(self, name: str) -> Split:
        split = self.prepared(f"{name} split", lambda: self._as_listed(name, self.make_split(name)))
        if split.rows.empty:
            raise self._no_samples(name)
        return split

    def _as_listed(self, name: str, split: Split) -> Split:
        """Without the rows that a list would hold back, and with those marked whose scores it would lower."""
        if name == "train" or not self.evaluates_the_list:
            return split
        usage, periods, rows = Usage(split.tables, self.task.table), self.periods(split.tables), split.rows
        held, explained = np.zeros((2, len(split.tables.series.ids), len(periods)), bool)
        for period, customers in rows.groupby("period")["customer"]:
            history = History(usage, periods[period])
            records = Records(history, customers.to_numpy(), self.onset(history))
            held[records.held_back().index, period] = explained[records.explained().index, period] = True
        at = rows["customer"], rows["period"]
        return Split(split.tables, rows.assign(explained=explained[at])[~held[at]].reset_index(drop=True))

    def samples(self, name: str) -> Samples:
        return self._with_inputs(name, self.split(name))

    def _with_inputs(self, name: str, split: Split) -> Samples:
        make = lambda: Samples(split.rows, self.inputs(split.tables, split.rows))  # noqa: E731
        return self.prepared(f"{name} samples", make, self.feature_key(), keep=2)

    def unseen_split(self, name: str) -> Split | None:
        """None where no kinds are kept from training, or the split is too small to hold such a theft."""
        if not self.unseen_kinds or self.settings.exam.rules == 1:
            return None
        split = self.prepared(f"unseen {name} split", lambda: self._as_listed(name, self.make_unseen_split(name)))
        return split if (split.rows["label"] == len(self.causes)).nunique() == 2 else None

    def unseen_samples(self, name: str) -> Samples | None:
        split = self.unseen_split(name)
        return None if split is None else self._with_inputs(f"unseen {name}", split)

    @cached_property
    def encoders(self) -> dict[str, Any]:
        """Plain values, fitted on the training split."""
        return self.prepared("encoders", lambda: self.fit_encoders(self.split("train")), self.feature_key())

    def profile(self) -> Profile:
        """What the training split looks like."""
        tables, mask = self.known_to("train")
        return Profile.of(tables, self.task.table, self.missing(self.tables), mask.sum(axis=1) > 0)

    def input_spec(self) -> InputSpec:
        shapes = {name: tuple(values.shape[1:]) for name, values in self.samples("val").inputs.items()}
        return InputSpec(shapes, self.causes)

    def exam_fingerprint(self) -> str:
        """Equal for two runs only if they had the same validation and test customers, periods, labels and readings."""
        return self.prepared("fingerprint", self._hash_exam)

    def _hash_exam(self) -> str:
        digest = hashlib.sha256(f"{self.task.name} {self.settings.folds} {self.settings.repeats}".encode())
        if self.settings.exam.rules > 1:
            digest.update(" ".join(sorted(self.unseen_kinds)).encode())
        for split in map(self.split, SPLITS[1 : 2 + self.has_test]):
            series, rows = split.tables.series, split.rows
            customers = rows["customer"].unique()
            digest.update(f"{series.times[0]} {list(series.ids[customers])}".encode())
            digest.update(rows[["customer", "period", "label"]].to_numpy(np.int64).tobytes())
            digest.update(np.flatnonzero(rows.get("explained", [])).tobytes())
            for customer in customers:
                digest.update(series.values[customer].tobytes())
        return digest.hexdigest()[:16]

    def training_samples(self, epoch: int) -> Samples:
        """Shuffled, and a function of the seed and the epoch alone, so that a resumed run equals an unbroken one."""
        # A stream apart from the split's, or equal seeds would put all the training theft in the test rows.
        rng = np.random.default_rng([self.seed, epoch]).spawn(1)[0]
        samples = Samples.join([self.draw_training(rng) for _ in range(self.settings.draws)])
        if samples.rows["label"].nunique() < 2:
            raise InputError("The training samples all have one label. Bring more data, or inject more theft.")
        return samples.take(rng.permutation(len(samples)))
