"""The threads, processes and scratch space of one run, all of which end with it."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tallymark.system.pools import HostLimitedPool
from tallymark.system.processes import ProcessSupervisor


class Workers:
    """`cleanups` run once every process has been ended, the latest first."""

    def __init__(self) -> None:
        self.supervisor, self.cleanups = ProcessSupervisor(), ExitStack()
        self._pools: dict[str, HostLimitedPool] = {}

    @cached_property
    def scratch_folder(self) -> Path:
        import tempfile

        folder = tempfile.TemporaryDirectory(prefix="tallymark-", ignore_cleanup_errors=True)
        self.supervisor.watchdog.set_folder(Path(folder.name))
        return Path(self.cleanups.enter_context(folder))

    def get_pool(self, job: str, size: int, for_each_host: int | None = None) -> HostLimitedPool:
        if job not in self._pools:
            self._pools[job] = HostLimitedPool(size, for_each_host or size)
        return self._pools[job]

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()
        self.supervisor.close()
        self.cleanups.close()
