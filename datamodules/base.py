"""What every task's DataModule shares: reading, and the fixed exam."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from datamodules.batch import Batch, InputSpec
from datamodules.errors import InputError
from datamodules.exam_keys import EXAM_SETTINGS
from datamodules.loaders import SampleLoaders
from datamodules.memo import Value, remembered
from datamodules.samples import Samples, Split
from datamodules.settings import DataSettings
from datamodules.splits import SPLITS, TRAIN, VAL
from datamodules.tables import fingerprint, read_tables
from datamodules.tables.model import Tables
from datamodules.task import Task

SCORING_BATCH = 2048
TaskSettings = TypeVar("TaskSettings", bound=DataSettings)


class MeterDataModule(SampleLoaders, Generic[TaskSettings]):
    """A task. `seed` shapes training alone; the exam follows from the EXAM_SETTINGS and `fold`."""

    task: ClassVar[Task]
    settings: TaskSettings
    settings_type: type[TaskSettings]
    causes: ClassVar[tuple[str, ...]] = ("theft",)
    breakdowns: ClassVar[tuple[str, ...]] = ()  # columns of the rows that results are also given by

    def __init__(self, seed: int = 0, fold: int = 0, **settings: Any) -> None:
        super().__init__()
        self.settings = self.settings_type(**settings)
        self.seed, self.fold = seed, fold
        self.refitting = False  # a final model also trains on the validation part
        if self.settings.folds > 1 and self.settings.split == "time":
            raise InputError("data.folds needs a split by customer. Set data.split=customer.")

    # What a task supplies. The first three are all that scoring uses, so it runs the training's feature code.

    @abstractmethod
    def periods(self, tables: Tables) -> pd.PeriodIndex:
        """The weeks or months that the readings touch."""

    @abstractmethod
    def exclusions(self, tables: Tables) -> dict[str, np.ndarray]:
        """Each reason why a customer-period cannot be scored, with its mask of [customers, periods]."""

    @abstractmethod
    def inputs(self, tables: Tables, rows: pd.DataFrame) -> Batch:
        """Model inputs for `rows` (customer, period), from nothing later than each row's period."""

    @abstractmethod
    def simulate(self) -> Tables:
        """The data to use when there is no path."""

    @abstractmethod
    def make_split(self, name: str) -> Split:
        """train, val or test. `train` also covers `val` while refitting. May depend on the EXAM_SETTINGS alone."""

    def draw_training(self, rng: np.random.Generator) -> Samples:
        """One draw of training samples. By default, the training part as recorded."""
        return self.samples("train")

    def fit_encoders(self, train: Split) -> dict[str, Any]:
        return {}

    def findings(self) -> list[str]:
        """What a reader of the report should know about this data."""
        return []

    def latest_period(self, tables: Tables) -> int:
        """The period that is scored by default. It must follow from the calendar alone."""
        return len(self.periods(tables)) - 1

    # The shared machinery.

    def scorable(self, tables: Tables) -> np.ndarray:
        return ~np.logical_or.reduce(list(self.exclusions(tables).values()))

    @cached_property
    def _source_key(self) -> Hashable:
        content = self.settings.path and fingerprint(Path(self.settings.path).expanduser())
        return type(self), content, self.settings.model_dump_json(include={"read", "until", "simulator"})

    def prepared(self, stage: str, make: Callable[[], Value], *key: Hashable, keep: int = 1) -> Value:
        """A value that depends on the exam and on `key` alone, kept for later runs in this process."""
        exam = self.settings.model_dump_json(include=set(EXAM_SETTINGS))
        return remembered(stage, (self._source_key, exam, self.fold, self.refitting, key), make, keep)

    @cached_property
    def tables(self) -> Tables:
        return remembered("tables", self._source_key, self._read)

    def _read(self) -> Tables:
        path, until = self.settings.path, self.settings.until
        tables = (
            self.simulate()
            if path is None
            else read_tables(Path(path).expanduser(), self.task.table, self.settings.read)
        )
        if until is not None:
            tables = tables.until(np.datetime64(until))
            if not len(tables.series.times):
                raise InputError(f"data.until={until} leaves no readings.")
        return tables

    @property
    def has_test(self) -> bool:
        return self.settings.test_share > 0 or self.settings.folds > 1

    def mask_of(self, name: str, parts: np.ndarray) -> np.ndarray:
        """Where `parts`, from assign_splits, is this part. While refitting, `train` covers `val` too."""
        return np.isin(parts, [TRAIN, VAL] if self.refitting and name == "train" else SPLITS.index(name))

    def split(self, name: str) -> Split:
        part = self.prepared(f"{name} part", lambda: self.make_split(name))
        if part.rows.empty:
            raise InputError(f"No usable samples are left for the {name} part. Bring more customers or more periods.")
        return part

    def samples(self, name: str) -> Samples:
        part = self.split(name)
        make = lambda: Samples(part.rows, self.inputs(part.tables, part.rows))  # noqa: E731
        return self.prepared(f"{name} samples", make, self.feature_key(), keep=2)

    def feature_key(self) -> Hashable:
        """The settings, beside the exam's, that `inputs` depends on."""
        return self.settings.features, self.device

    @cached_property
    def encoders(self) -> dict[str, Any]:
        """Plain values, fitted on the training part. A saved model sets its own."""
        return self.prepared("encoders", lambda: self.fit_encoders(self.split("train")), self.feature_key())

    def input_spec(self) -> InputSpec:
        shapes = {name: tuple(values.shape[1:]) for name, values in self.samples("val").inputs.items()}
        return InputSpec(shapes, self.causes)

    def exam_fingerprint(self) -> str:
        """Equal for two runs only if they had the same validation and test customers, periods, labels and readings."""
        return self.prepared("fingerprint", self._hash_exam)

    def _hash_exam(self) -> str:
        digest = hashlib.sha256(f"{self.task.name} {self.settings.folds} {self.settings.repeats}".encode())
        for part in map(self.split, ("val", "test") if self.has_test else ("val",)):
            series, customers = part.tables.series, part.rows["customer"].unique()
            digest.update(f"{series.times[0]} {list(series.ids[customers])}".encode())
            digest.update(part.rows[["customer", "period", "label"]].to_numpy(np.int64).tobytes())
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
