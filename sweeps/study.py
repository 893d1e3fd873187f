"""Opening a study, new or resumed."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import text

from sweeps.errors import SweepError
from sweeps.folder import ID_FILE, TRIAL_FOLDERS, locked, name_sweep, refuse_taken, sweep_id
from sweeps.overrides import differences
from sweeps.settings import Settings
from sweeps.storage import STUDY_FILE, open_database, stored_sweep_id, waiting_out_outages

FORMAT = 2
COUNTED = (TrialState.COMPLETE, TrialState.PRUNED)


def refuse_changes(topic: str, changes: dict[str, tuple[Any, Any]]) -> None:
    if lines := [f"{key} was {before} and is now {now}" for key, (before, now) in changes.items()]:
        more = f"; and {len(lines) - 3} more" if len(lines) > 3 else ""
        raise SweepError(
            f"Cannot resume with different {topic}: {'; '.join(lines[:3])}{more}. "
            "Undo the change, or choose another hydra.sweep.dir."
        )


class Study(optuna.Study):
    exhausted = False

    def __init__(self, name: str, database: RDBStorage) -> None:
        self.engine, self.storage = database.engine, waiting_out_outages(database)
        self.id = self.storage.get_study_id_from_name(name)
        super().__init__(name, self.storage)

    def stop(self) -> None:
        """Samplers that run out of points call this. Optuna allows it only inside `optimize`."""
        self.exhausted = True

    def id_of(self, trial: FrozenTrial) -> int:
        return self.storage.get_trial_id_from_study_id_trial_number(self.id, trial.number)

    def annotate(self, trial: FrozenTrial, attributes: dict[str, Any]) -> None:
        """Set a running trial's user attributes, where there is no `Trial` at hand."""
        for key, value in attributes.items():
            self.storage.set_trial_user_attr(self.id_of(trial), key, value)
            trial.set_user_attr(key, value)

    def require_same(self, topic: str, current: dict[str, Any]) -> None:
        """Record `current`, or refuse it if the study began with something else."""
        if (stored := self.user_attrs.get(topic)) is None:
            self.set_user_attr(topic, current)
        else:
            refuse_changes(topic, differences(stored, current))

    def rename_tag(self, old: str, new: str) -> None:
        """In SQL, since Optuna changes no finished trial. It caches them too, so this comes before any is read."""
        statement = text(
            "UPDATE trial_user_attributes SET key = :new "
            "WHERE key = :old AND trial_id IN (SELECT trial_id FROM trials WHERE study_id = :study)"
        )
        with self.engine.begin() as connection:
            connection.execute(statement, {"old": old, "new": new, "study": self.id})


def claim(folder: Path, in_file: bool) -> str:
    """The sweep's id, once it is certain that the folder's files are this search's, and whole."""
    file, trials = folder / STUDY_FILE, sorted(folder.glob(TRIAL_FOLDERS))
    stored = stored_sweep_id(file) if in_file else None
    if not (folder / ID_FILE).exists():
        if not stored:
            refuse_taken([file, *trials])
        name_sweep(folder, stored)
    name = sweep_id(folder)
    if stored and stored != name:
        raise SweepError(f"{folder / ID_FILE} is damaged, or is another search's. Move it away, and resume.")
    if in_file and trials and not stored:
        raise SweepError(
            f"{file} is {'damaged' if file.exists() else 'missing'}: the trials beside it have no study. "
            "Restore it from a copy, or, if the study is in PostgreSQL, resume with its storage and study_name."
        )
    return name


def find_or_create(database: RDBStorage, name: str, folder: Path, directions: list[Any]) -> bool:
    """Make sure that the study exists and is this folder's. Returns whether it is new."""
    if name in optuna.get_all_study_names(database):
        study_id = database.get_study_id_from_name(name)
        trials, owner = database.get_n_trials(study_id), database.get_study_user_attrs(study_id).get("sweep")
        if (trials or owner) and owner != sweep_id(folder):
            raise SweepError(f"The study {name} belongs to another folder: resume there, or change study_name.")
        if trials:
            return False
        database.delete_study(study_id)  # a start that was refused binds the next one to nothing
    if any(folder.glob(TRIAL_FOLDERS)):
        raise SweepError(f"{folder} holds another study's trials: resume with its storage and study_name.")
    optuna.create_study(storage=database, study_name=name, directions=directions)
    return True


@contextmanager
def open_study(folder: Path, settings: Settings, objectives: dict[str, str]) -> Iterator[Study]:
    """`objectives` maps each metric of a new study to "maximize" or "minimize"."""
    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    with locked(folder):
        owner = claim(folder, in_file=not settings.storage)
        with open_database(folder, settings.storage) as database:
            # Hyperband's brackets hash the name, so a study with a database to itself always has the same one.
            name = settings.study_name or (owner if settings.storage else "search")
            new = find_or_create(database, name, folder, list(objectives.values()))
            study = Study(name, database)
            if new:
                study.set_user_attr("sweep", owner)
                study.set_user_attr("format", FORMAT)
            elif study.user_attrs["format"] > FORMAT:
                raise SweepError(f"The study in {folder} was made by a later release: upgrade to resume it.")
            yield study
