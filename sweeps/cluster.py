"""Workers on a Ray cluster. The study stays with the process that started the search."""

import logging
import os
import queue
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch
from urllib.parse import urlsplit

from sweeps.errors import SweepError, one_line
from sweeps.pool import Pool
from sweeps.settings import Settings
from sweeps.worker import DIED, Outcome, Progress, serve

CONNECT_SECONDS = 5
ITEMS_IN_FLIGHT_PER_CPU = 2


def knock(address: str) -> None:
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
    knock(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise SweepError("Ray needs the cluster extra: pip install '.[cluster]'.") from None
    try:
        # Ray sends the head this process's command line, password and all, and has no setting to stop that.
        with patch("ray._private.utils.get_entrypoint_name", lambda: Path(sys.argv[0]).name, create=True):
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise SweepError(f"Cannot join the Ray cluster at {address}: {one_line(error)}") from None
    try:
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


class RemoteWorker:
    """The same loop as a local worker's, with queues in place of its pipe."""

    def __init__(self, directory: Path) -> None:
        with suppress(OSError):  # so that relative paths mean what they meant to the user
            os.chdir(directory)
        self.inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        try:
            serve(self.inbox.get, self.outbox.put)
        finally:
            os._exit(1)

    def exchange(self, message: Any) -> Any:
        self.inbox.put(message)
        return self.outbox.get()


class RayPool(Pool):
    """A worker that has no node to run on gets no trial, so the search goes on with those that are left."""

    def __init__(self, settings: Settings, module: str) -> None:
        super().__init__(settings.n_jobs or 0, settings.cpus_per_trial or 1, module)
        self.needs = {"CPU": self.threads, "GPU": settings.gpus_per_trial}
        self.connection = connected(str(settings.ray_address))
        self.actors: dict[int, Any] = {}
        self.awaited: dict[Any, int] = {}

    def __enter__(self) -> Self:
        self.ray = self.connection.__enter__()
        room = sum(
            int(min(node["Resources"].get(name, 0) / need for name, need in self.needs.items() if need))
            for node in self.ray.nodes()
            if node["Alive"]
        )
        if not room:
            self.close()
            raise SweepError(
                f"No Ray node has the {self.needs['CPU']} CPUs and {self.needs['GPU']:g} GPUs that a trial asks for."
            )
        self.size = self.size or room
        return super().__enter__()

    def _start(self, slot: int) -> None:
        # Ray sets OMP_NUM_THREADS and CUDA_VISIBLE_DEVICES to match.
        actor = self.ray.remote(num_cpus=self.needs["CPU"], num_gpus=self.needs["GPU"], scheduling_strategy="SPREAD")
        self.actors[slot] = actor(RemoteWorker).remote(Path.cwd())

    def _send(self, slot: int, message: Any) -> None:
        self.awaited[self.actors[slot].exchange.remote(message)] = slot

    def _receive(self, timeout: float) -> list[tuple[int, Progress | Outcome]]:
        self.ray.wait(list(self.awaited), timeout=timeout)
        ready, _ = self.ray.wait(list(self.awaited), num_returns=len(self.awaited), timeout=0)
        events = []
        for reply in ready:
            slot = self.awaited.pop(reply)
            try:
                events.append((slot, self.ray.get(reply)))
            except self.ray.exceptions.RayError:
                self.ray.kill(self.actors[slot])
                events.append((slot, DIED))
        return events

    def close(self) -> None:
        self.connection.__exit__(None, None, None)  # Ray ends a driver's actors with it
