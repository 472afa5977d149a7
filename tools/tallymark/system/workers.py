"""The threads, processes and scratch space of one run, all of which end with it."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tallymark.system.processes import Supervisor


class Workers:
    """`cleanups` run once every process has been ended, the latest first."""

    def __init__(self) -> None:
        self.supervisor, self.cleanups = Supervisor(), ExitStack()
        self._pools: dict[str, ThreadPoolExecutor] = {}

    @cached_property
    def scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="tallymark-", ignore_cleanup_errors=True)
        return Path(self.cleanups.enter_context(folder))

    def pool(self, job: str, size: int) -> ThreadPoolExecutor:
        if job not in self._pools:
            self._pools[job] = ThreadPoolExecutor(size)
        return self._pools[job]

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
        self.supervisor.close()
        self.cleanups.close()
