"""Workers on a Ray cluster. The study stays with the process that started the search."""

import os
import queue
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from sweeps.cluster import connected
from sweeps.errors import SweepError
from sweeps.settings import Settings
from sweeps.workers.pool import Pool
from sweeps.workers.worker import DIED, EpochReport, Outcome, serve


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

    def _receive(self, timeout: float) -> list[tuple[int, EpochReport | Outcome]]:
        self.ray.wait(list(self.awaited), timeout=timeout)
        ready, _ = self.ray.wait(list(self.awaited), num_returns=len(self.awaited), timeout=0)
        events = []
        for reply in ready:
            slot = self.awaited.pop(reply)
            try:
                events.append((slot, self.ray.get(reply)))
            except self.ray.exceptions.RayError:
                self.kill(slot)
                events.append((slot, DIED))
        return events

    def kill(self, slot: int) -> None:
        self.ray.kill(self.actors[slot])

    def close(self) -> None:
        self.connection.__exit__(None, None, None)  # Ray ends a driver's actors with it
