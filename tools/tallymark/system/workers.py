"""The threads, processes and scratch space of one run, all of which end with it."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from tallymark.system.processes import Supervisor


class Workers:
    def __init__(self) -> None:
        self.supervisor = Supervisor()
        self._pools: list[ThreadPoolExecutor] = []
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    @cached_property
    def scratch(self) -> Path:
        self._scratch = tempfile.TemporaryDirectory(prefix="tallymark-", ignore_cleanup_errors=True)
        return Path(self._scratch.name)

    def pool(self, size: int) -> ThreadPoolExecutor:
        self._pools.append(ThreadPoolExecutor(size))
        return self._pools[-1]

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(wait=False, cancel_futures=True)
        self.supervisor.close()
        if self._scratch:
            self._scratch.cleanup()
