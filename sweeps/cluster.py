"""Joining a Ray cluster, and mapping a function over it."""

import logging
import os
import signal
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sweeps.errors import SweepError, one_line

CONNECT_SECONDS = 5
ITEMS_IN_FLIGHT_PER_CPU = 2


def check_reachable(address: str) -> None:
    """Ray itself retries an unreachable address for minutes, and takes some words to mean "start a cluster"."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port or parts.path:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except ValueError:
        raise SweepError(f"A Ray address is HOST:PORT of the head node, or auto, and not {address}.") from None
    except OSError as error:
        raise SweepError(f"Cannot reach the Ray cluster at {address}: {error.strerror or error}.") from None


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """The `ray` module, joined to a running cluster."""
    check_reachable(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    from unittest.mock import patch  # slow to import, and a local search has no use for it

    try:
        import ray
    except ImportError:
        raise SweepError("Ray needs the cluster extra: pip install '.[cluster]'.") from None
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        # Ray sends the head this process's command line, password and all, and has no setting to stop that.
        with patch("ray._private.utils.get_entrypoint_name", lambda: Path(sys.argv[0]).name, create=True):
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise SweepError(f"Cannot join the Ray cluster at {address}: {one_line(error)}") from None
    try:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray's own exits with status 15
        yield ray
    finally:
        ray.shutdown()


def map_on_ray(address: str, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map(function, items)` on the cluster, in order, taking items only as fast as results are used."""
    with connected(address) as ray:
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if not cpus:
            raise SweepError(f"The Ray cluster at {address} has no CPUs to give.")
        # Stored once, since it may carry a model.
        shared, call = ray.put(function), ray.remote(lambda function, item: function(item))
        running: deque[Any] = deque()
        try:
            for item in items:
                running.append(call.remote(shared, item))
                if len(running) >= ITEMS_IN_FLIGHT_PER_CPU * cpus:
                    yield ray.get(running.popleft())
            while running:
                yield ray.get(running.popleft())
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise SweepError(f"The Ray cluster at {address} lost the work: {one_line(error)}") from None
