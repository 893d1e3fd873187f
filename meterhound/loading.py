"""A quick start and exit for a command that needs torch and Lightning."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_libraries() -> Iterator[None]:
    """They make many objects that last as long as the process.

    The garbage collector would go through them all, again and again as they load and then at exit, for seconds.
    """
    loaded = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > loaded:  # or each run of a grid would keep the last one's garbage for good
            gc.freeze()
        gc.enable()
