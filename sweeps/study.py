"""Opening a study, new or resumed. One search at a time owns a folder, and so its study."""

import secrets
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock, Timeout
from hydra.errors import InstantiationException
from hydra.utils import instantiate

from sweeps.errors import SweepError, one_line
from sweeps.settings import Settings
from sweeps.storage import open_file, open_server

FORMAT = 1


class Study(optuna.Study):
    exhausted = False

    def stop(self) -> None:
        """Samplers that run out of points call this. Optuna allows it only inside `optimize`."""
        self.exhausted = True

    def require_same(self, topic: str, current: dict[str, Any], *, new_keys: bool = False) -> None:
        """Record `current`, or refuse it if the study began with something else.

        With `new_keys`, a key that only one side has is no difference: a later release may add a setting.
        """
        stored = self.user_attrs.get(topic)
        if stored is None:
            self.set_user_attr(topic, current)
            return
        keys = stored.keys() & current.keys() if new_keys else stored.keys() | current.keys()
        changes = [
            f"{key} was {stored.get(key, 'absent')} and is now {current.get(key, 'absent')}"
            for key in sorted(keys)
            if stored.get(key) != current.get(key)
        ]
        if changes:
            more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
            raise SweepError(
                f"Cannot resume with different {topic}: {'; '.join(changes[:3])}{more}. "
                "Undo the change, or choose another hydra.sweep.dir."
            )


def trial_folder(folder: Path, number: int) -> Path:
    return folder / f"trial-{number:04d}"


def build(node: dict[str, Any] | None, trials_so_far: int = 0) -> Any:
    if node and node.get("seed") is not None:
        # With its first seed, a resumed search would draw its first trials again.
        node = node | {"seed": node["seed"] + 7919 * trials_so_far}
    try:
        return instantiate(node, _convert_="all")
    except InstantiationException as error:
        raise SweepError(one_line(error)) from None


def sweep_id(folder: Path) -> str:
    """A name for this sweep that no other has, and that stays when the folder is moved."""
    path = folder / "id.txt"
    if not path.exists():
        path.write_text(f"{folder.name}-{secrets.token_hex(3)}", encoding="utf-8")
    return path.read_text(encoding="utf-8")


def find_or_create(storage: optuna.storages.BaseStorage, name: str, folder: Path, directions: list[Any]) -> int:
    """Make sure that the study exists and is this folder's. Returns how many trials it has."""
    if name in optuna.get_all_study_names(storage):
        study_id = storage.get_study_id_from_name(name)
        trials, owner = storage.get_n_trials(study_id), storage.get_study_user_attrs(study_id).get("sweep")
        if (trials or owner) and owner != sweep_id(folder):
            raise SweepError(f"The study {name} belongs to another folder: resume there, or change study_name.")
        if trials:
            return trials
        storage.delete_study(study_id)  # a start that was refused binds the next one to nothing
    if any(folder.glob("trial-*")):
        raise SweepError(f"{folder} holds another study's trials: resume with its storage and study_name.")
    optuna.create_study(storage=storage, study_name=name, directions=directions)
    return 0


@contextmanager
def open_study(folder: Path, settings: Settings, objectives: dict[str, str]) -> Iterator[Study]:
    """`objectives` maps each metric to "maximize" or "minimize"."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / ".lock", blocking=False))
        except Timeout:
            raise SweepError(f"Another search is running in {folder}. For more workers, raise its n_jobs.") from None
        except OSError as error:
            raise SweepError(f"Cannot write to {folder}: {error.strerror}.") from None
        storage = open_server(settings.storage) if settings.storage else open_file(folder / "study.db")
        stack.callback(storage.engine.dispose)
        # Hyperband's brackets hash the name, so a study with a database to itself always has the same one.
        name = settings.study_name or (sweep_id(folder) if settings.storage else "search")
        trials = find_or_create(storage, name, folder, list(objectives.values()))
        study = Study(name, storage, build(settings.sampler, trials), build(settings.pruner))
        if study.user_attrs.get("format", FORMAT) > FORMAT:
            raise SweepError(f"The study in {folder} was made by a later release: upgrade to resume it.")
        study.require_same("objectives", {"objective": ", ".join(objectives)})
        study.set_user_attr("format", FORMAT)
        study.set_user_attr("sweep", sweep_id(folder))
        study.set_metric_names(list(objectives))
        yield study
