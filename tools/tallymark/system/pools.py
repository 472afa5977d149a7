"""Work side by side, with a limit for each host.

In `concurrent.futures`, jobs that wait for their turn at one slow host would fill the pool and hold up all others.
"""

import _thread
import threading
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")


class PoolJob(Generic[_Result]):
    def __init__(self, work: Callable[[], _Result], host: str) -> None:
        self._work, self.host, self._done = work, host, threading.Event()
        self._error: BaseException | None = None

    def run(self) -> None:
        try:
            self._result = self._work()
        except BaseException as error:  # noqa: BLE001 - `result` raises it
            self._error = error
        self._done.set()

    def wait_for_result(self) -> _Result:
        self._done.wait()
        if self._error:
            raise self._error
        return self._result


class HostLimitedPool:
    def __init__(self, size: int, for_each_host: int) -> None:
        self._size, self._for_each_host, self._lock = size, for_each_host, threading.Lock()
        self._waiting: dict[str, deque[PoolJob[Any]]] = {}
        self._running = Counter[str]()
        self._is_growing = False

    def submit(self, work: Callable[[], _Result], host: str | None = None) -> PoolJob[_Result]:
        job = PoolJob(work, host or "")
        with self._lock:
            self._waiting.setdefault(job.host, deque()).append(job)
        self._add_thread()
        return job

    def _add_thread(self) -> None:
        """Each thread starts the next. `Thread.start` would make the caller wait behind those that are busy."""
        with self._lock:
            if self._is_growing or not (job := self._take()):
                return
            self._is_growing = True
        try:
            _thread.start_new_thread(self._begin, (job,))
        except RuntimeError:  # The machine has no more threads to give.
            self._is_growing = False
            self._serve(job)

    def _begin(self, job: PoolJob[Any]) -> None:
        self._is_growing = False
        self._add_thread()
        self._serve(job)

    def close(self) -> None:
        """Drop the jobs that have not started."""
        with self._lock:
            self._waiting.clear()

    def _take(self) -> PoolJob[Any] | None:
        host = next((host for host in self._waiting if self._running[host] < self._for_each_host), None)
        if host is None or self._running.total() == self._size:
            return None
        self._running[host] += 1
        job = self._waiting[host].popleft()
        if not self._waiting[host]:
            del self._waiting[host]
        return job

    def _serve(self, job: PoolJob[Any] | None) -> None:
        while job:
            job.run()
            with self._lock:
                self._running -= Counter([job.host])
                job = self._take()
