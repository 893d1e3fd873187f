"""The servers that .ci/cluster makes possible."""

import os
import shlex
import subprocess
from contextlib import contextmanager

DATABASE = os.environ.get("METERHOUND_DATABASE")


def isolated():
    """Whether .ci/cluster started us, and no network is in reach."""
    if not DATABASE:
        return False
    import psutil

    return [name for name, state in psutil.net_if_stats().items() if state.isup] == ["lo"]


def control_database(*arguments):
    subprocess.run([*shlex.split(os.environ["METERHOUND_PG_CTL"]), *arguments], check=True)


def add_node(cluster, cpus=1, **options):
    return cluster.add_node(num_cpus=cpus, object_store_memory=100 * 2**20, include_dashboard=False, **options)


@contextmanager
def two_nodes(cpus=1):
    if not isolated():
        raise SystemExit("Ray starts only under .ci/cluster.")
    from ray.cluster_utils import Cluster

    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112 (by default any other busy process starves Ray's workers)
    cluster = Cluster()
    try:
        # By default Ray takes some twenty seconds to give up on a node.
        add_node(cluster, cpus, _system_config={"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000})
        add_node(cluster, cpus)
        yield cluster
    finally:
        cluster.shutdown()
