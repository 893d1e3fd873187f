"""Long-lived workers, each of which takes the next job when it is free. Subclasses say where they run."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import Any, Self, TypeVar

import cloudpickle

from sweeps.errors import SweepError
from sweeps.workers.worker import Done, EpochReport, Failed, Job, Outcome, lasting, preload

Tag = TypeVar("Tag", bound=Hashable)
ShouldStop = Callable[[EpochReport], bool]


class Pool(ABC):
    def __init__(self, size: int, threads: int, module: str) -> None:
        self.size, self.threads = size, threads
        self.idle: deque[int] = deque()
        self.busy: dict[int, tuple[Any, ShouldStop]] = {}
        # Every worker, a replacement too, does these before it takes any other job.
        self._preparations: list[Job] = [partial(preload, module)]
        self._prepared: dict[int, Any] = {}
        self._stage: dict[int, int] = {}
        self._deaths_while_preparing = 0

    @abstractmethod
    def _start(self, slot: int) -> None: ...

    @abstractmethod
    def _send(self, slot: int, message: Any) -> None: ...

    @abstractmethod
    def _receive(self, timeout: float) -> list[tuple[int, EpochReport | Outcome]]: ...

    @abstractmethod
    def kill(self, slot: int) -> None:
        """End the worker at once. Its job fails as after any other death."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        for slot in range(self.size):
            self._replace(slot)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _replace(self, slot: int) -> None:
        self._start(slot)
        self._stage[slot] = 0
        self._free(slot)

    def _free(self, slot: int) -> None:
        if self._stage[slot] < len(self._preparations):
            self._send(slot, cloudpickle.dumps(self._preparations[self._stage[slot]]))
        else:
            self.idle.append(slot)

    def prepare(self, job: Job) -> Any:
        """Have every worker run `job` once. Returns as soon as the first has, with its result."""
        self._preparations.append(partial(lasting, job))
        for _ in range(len(self.idle)):
            self._free(self.idle.popleft())
        while len(self._preparations) - 1 not in self._prepared:
            self.poll()
        return self._prepared[len(self._preparations) - 1]

    def submit(self, tag: Any, job: Job, should_stop: ShouldStop = lambda report: False) -> None:
        """Give `job` to an idle worker."""
        slot = self.idle.popleft()
        self.busy[slot] = tag, should_stop
        self._send(slot, cloudpickle.dumps(job))

    def poll(self) -> list[tuple[Any, Outcome]]:
        """Answer the workers, waiting a moment for one. Returns the tags and outcomes of the jobs that ended."""
        ended = []
        for slot, event in self._receive(timeout=0.5):
            if isinstance(event, EpochReport):
                self._send(slot, self.busy[slot][1](event))
                continue
            if slot in self.busy:
                ended.append((self.busy.pop(slot)[0], event))
            elif slot in self.idle:
                self.idle.remove(slot)
            else:
                self._note_preparation(slot, event)
            if isinstance(event, Failed) and event.kind == "died":
                self._replace(slot)
            else:
                self._free(slot)
        return ended

    def _note_preparation(self, slot: int, outcome: Outcome) -> None:
        if isinstance(outcome, Done):
            self._prepared.setdefault(self._stage[slot], outcome.result)
            self._stage[slot] += 1
            if self._stage[slot] == len(self._preparations) > 1:
                self._deaths_while_preparing = 0
        elif isinstance(outcome, Failed) and outcome.kind != "died":
            raise SweepError(outcome.message)
        else:
            self._deaths_while_preparing += 1
            if self._deaths_while_preparing > 2 * self.size:
                raise SweepError("Workers keep dying as they start. If memory is short, lower hydra.sweeper.n_jobs.")

    def run_all(self, jobs: Mapping[Tag, Job]) -> Iterator[tuple[Tag, Outcome]]:
        """The outcome of each job, as it ends. One whose worker died gets a second try."""
        waiting, retried = deque(jobs), set()
        while waiting or self.busy:
            while waiting and self.idle:
                self.submit(waiting[0], jobs[waiting.popleft()])
            for tag, outcome in self.poll():
                if isinstance(outcome, Failed) and outcome.kind == "died" and tag not in retried:
                    retried.add(tag)
                    waiting.append(tag)
                else:
                    yield tag, outcome
