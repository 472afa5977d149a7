"""A thread pool that limits how many jobs run at once for each host.

In `concurrent.futures`, jobs that wait for their turn at one slow host would fill the pool and hold up all others.
"""

import _thread
import threading
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")


class PoolJob(Generic[_Result]):
    """A function that was submitted to a pool, and its result once it has run."""

    def __init__(self, work: Callable[[], _Result], host: str) -> None:
        self._work = work
        self.host = host
        self._finished = threading.Event()
        self._error: BaseException | None = None

    def run(self) -> None:
        """Call the function, and keep what it returns or raises."""
        try:
            self._result = self._work()
        except BaseException as error:  # noqa: BLE001 - `wait_for_result` raises it
            self._error = error
        self._finished.set()

    def wait_for_result(self) -> _Result:
        """Wait until the function has run. Return its result, or raise its exception."""
        self._finished.wait()
        if self._error:
            raise self._error
        return self._result


class HostLimitedPool:
    """Runs at most `size` jobs at once, and at most `max_per_host` for one host. A thread ends when it has no job."""

    def __init__(self, size: int, max_per_host: int) -> None:
        self._size = size
        self._max_per_host = max_per_host
        self._lock = threading.Lock()
        self._waiting_by_host: dict[str, deque[PoolJob[Any]]] = {}
        self._running_by_host = Counter[str]()
        self._is_starting_thread = False

    def submit(self, work: Callable[[], _Result], host: str | None = None) -> PoolJob[_Result]:
        """Queue a function, and return its job. All the jobs without a host count as those of one host."""
        job = PoolJob(work, host or "")
        with self._lock:
            self._waiting_by_host.setdefault(job.host, deque()).append(job)
        self._start_thread()
        return job

    def close(self) -> None:
        """Drop the jobs that have not started."""
        with self._lock:
            self._waiting_by_host.clear()

    def _start_thread(self) -> None:
        """Start a thread if a job may run, unless another thread is starting. Each new thread starts the next.

        This uses `_thread`, because `Thread.start` would make the caller wait behind the threads that are busy.
        """
        with self._lock:
            if self._is_starting_thread:
                return
            job = self._take_next_job()
            if not job:
                return
            self._is_starting_thread = True
        try:
            _thread.start_new_thread(self._run_thread, (job,))
        except RuntimeError:  # No more threads can be started, so the caller runs the jobs itself.
            self._is_starting_thread = False
            self._run_jobs(job)

    def _run_thread(self, first_job: PoolJob[Any]) -> None:
        self._is_starting_thread = False
        self._start_thread()
        self._run_jobs(first_job)

    def _run_jobs(self, job: PoolJob[Any] | None) -> None:
        """Run this job, and then further ones until the limits allow none."""
        while job:
            job.run()
            with self._lock:
                self._running_by_host -= Counter([job.host])  # This drops a host whose count reaches zero.
                job = self._take_next_job()

    def _take_next_job(self) -> PoolJob[Any] | None:
        """Dequeue the next job that the limits allow, and count it as running. The caller must hold the lock."""
        host = next((host for host in self._waiting_by_host if self._running_by_host[host] < self._max_per_host), None)
        if host is None or self._running_by_host.total() == self._size:
            return None
        self._running_by_host[host] += 1
        job = self._waiting_by_host[host].popleft()
        if not self._waiting_by_host[host]:
            del self._waiting_by_host[host]
        return job
