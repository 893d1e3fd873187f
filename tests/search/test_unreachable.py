import pytest

from sweeps.cluster import map_on_ray
from sweeps.errors import SweepError
from sweeps.storage import open_server


def test_an_unreachable_database_is_one_line_without_its_password(sweep, closed_address):
    pytest.importorskip("psycopg", reason="needs the cluster extra")
    process = sweep.start("search=bowl", f"hydra.sweeper.storage=postgresql://me:hunter2@{closed_address}/db")
    (line,) = sweep.finish(process, status=1).splitlines()
    assert f"Cannot use the database postgresql://me@{closed_address}/db" in line and "hunter2" not in line


@pytest.mark.parametrize("url", ["me:hunter2", "postgresql://me:at@hunter2@{}/db", "mysql://me:hunter2@{}/db"])
def test_a_malformed_database_url_is_not_repeated(url, closed_address):
    with pytest.raises(SweepError, match="must be postgresql://") as refusal:
        open_server(url.format(closed_address))
    assert "hunter2" not in str(refusal.value)


def test_an_unreachable_cluster_is_one_line(sweep, closed_address):
    process = sweep.start("search=bowl", f"hydra.sweeper.ray_address={closed_address}")
    (line,) = sweep.finish(process, status=1).splitlines()
    assert f"Cannot reach the Ray cluster at {closed_address}" in line
    with pytest.raises(SweepError, match="Cannot reach"):
        list(map_on_ray(closed_address, abs, [1]))
