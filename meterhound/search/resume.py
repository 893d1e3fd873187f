"""A study resumes under the settings and the space that it began with, whatever a later release's defaults are."""

from itertools import accumulate
from typing import Any

from meterhound.search import format_1
from sweeps.overrides import ABSENT, as_override, differences, flattened
from sweeps.request import SweepRequest
from sweeps.space import Space
from sweeps.study import FORMAT, Study, refuse_changes

# These say where a search runs, and what it reports. The data is known by its fingerprint, wherever it lies.
FREE_KEYS = (
    "logger",
    "paper",
    "comparisons",
    "data.path",
    "trainer.accelerator",
    "trainer.devices",
    "trainer.enable_progress_bar",
)


def within(key: str, blocks: tuple[str, ...]) -> bool:
    return any(f"{key}.".startswith(f"{block}.") for block in blocks)


def lasting_settings(request: SweepRequest) -> dict[str, Any]:
    """The settings that must stay the same for old and new trials to be comparable."""
    return {key: value for key, value in flattened(request.configure({})).items() if not within(key, FREE_KEYS)}


def chosen_groups(request: SweepRequest) -> dict[str, str | None]:
    return {group: choice for group, choice in request.choices.items() if not group.startswith(("hydra/", "logger"))}


def has_moved(key: str, began: dict[str, Any], now: dict[str, Any]) -> bool:
    """Whether the key names the same class in both. Where a class lives is for the release to say."""
    return key.endswith("_target_") and began[key].split(".")[-1] == now.get(key, "").split(".")[-1]


def first_new_block(key: str, began: dict[str, Any]) -> str:
    blocks = accumulate(key.split("."), "{}.{}".format)
    return next(block for block in blocks if block == key or not any(within(old, (block,)) for old in began))


def keep_settings(study: Study, request: SweepRequest) -> None:
    """Refuse what the user has changed by name. Where only a default differs, the study's value takes its place."""
    stored, now = study.user_attrs, lasting_settings(request)
    if "settings" not in stored:
        return
    began, typed = stored["settings"], request.typed_keys()
    if stored["format"] == 1:
        began, typed = format_1.settings(stored), (*typed, *format_1.NAMING_KEYS)
    groups = differences(stored.get("groups", {}), chosen_groups(request))
    refuse_changes("configs", {group: pair for group, pair in groups.items() if ABSENT not in pair})
    changes = differences(began, now)
    refuse_changes("settings", {key: pair for key, pair in changes.items() if within(key, typed)})
    request.keep({key: began[key] for key in changes if key in began and not has_moved(key, began, now)})
    if request.kept:
        print("The study keeps its own", *(as_override(*item) for item in request.kept.items()))
    # Today's configs may turn on what is new. A class's own default is what it did before it had the setting.
    request.drop({first_new_block(key, began) for key in now if key not in began and within(key, ("data", "model"))})


def keep_space(study: Study, space: Space) -> None:
    """As with settings: a range that is typed must be the study's, and the study's takes the place of any other."""
    stored, now = study.user_attrs.get("search space"), space.describe()
    if stored and stored != now:
        space.keep(stored)
    study.require_same("search space", space.describe())
    if space.describe() != now:
        print("The study keeps its own search space, which differs from today's.")


def record_settings(study: Study, request: SweepRequest) -> None:
    """Once nothing can refuse the search any more, so that the release that began a refused study still opens it."""
    if study.user_attrs["format"] == 1:
        format_1.rename_tags(study)
    study.set_user_attr("settings", lasting_settings(request))
    study.set_user_attr("groups", chosen_groups(request))
    study.set_user_attr("format", FORMAT)
