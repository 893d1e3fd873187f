import pytest

from tests.cluster.servers import isolated, two_nodes


@pytest.fixture(scope="session", autouse=True)
def only_under_ci_cluster():
    if not isolated():
        pytest.skip("needs Ray and PostgreSQL in a loopback-only namespace: .ci/cluster pytest tests/cluster")


@pytest.fixture(scope="module")
def cluster():
    with two_nodes() as started:
        yield started
