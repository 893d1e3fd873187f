import pytest

from tests.search.harness import Sweep


@pytest.fixture
def sweep(tmp_path):
    return Sweep(tmp_path)
