import gc
import weakref

import pytest

from meterhound.loading import loading_libraries


class Circle:
    def __init__(self):
        self.itself = self


def test_garbage_is_still_collected_after_a_block_that_loads_nothing_and_fails():
    garbage = weakref.ref(Circle())
    with pytest.raises(ImportError), loading_libraries():
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled()
    gc.collect()
    assert garbage() is None
