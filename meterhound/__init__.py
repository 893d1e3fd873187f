"""Find electricity theft and faulty meters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from datamodules.errors import InputError
from meterhound.threads import set_thread_defaults

if TYPE_CHECKING:
    from meterhound.api import Run, build, compare, load_run, review, train

__all__ = ["InputError", "Run", "build", "compare", "load_run", "review", "train"]

set_thread_defaults()


def __getattr__(name: str) -> Any:
    """The interface needs torch, which takes seconds to import, and the command line's help does not."""
    if name in __all__:
        return getattr(import_module("meterhound.api"), name)
    raise AttributeError(name)
