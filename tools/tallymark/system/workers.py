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
        self._pools: list[ThreadPoolExecutor] = []

    @cached_property
    def scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="tallymark-", ignore_cleanup_errors=True)
        return Path(self.cleanups.enter_context(folder))

    def pool(self, size: int) -> ThreadPoolExecutor:
        self._pools.append(ThreadPoolExecutor(size))
        return self._pools[-1]

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(wait=False, cancel_futures=True)
        self.supervisor.close()
        self.cleanups.close()
