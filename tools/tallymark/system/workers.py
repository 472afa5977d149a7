"""The threads, processes and scratch space of one run, all of which end with it."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tallymark.system.pools import HostLimitedPool
from tallymark.system.processes import ProcessSupervisor


class Workers:
    """Owns the thread pools, the child processes and the scratch folder of a run."""

    def __init__(self) -> None:
        self.supervisor = ProcessSupervisor()
        self.cleanups = ExitStack()  # These run after every process has been killed, the latest first.
        self._pools: dict[str, HostLimitedPool] = {}

    @cached_property
    def scratch_folder(self) -> Path:
        """A temporary folder, which is created on first use and deleted when the run ends."""
        import tempfile

        folder = tempfile.TemporaryDirectory(prefix="tallymark-", ignore_cleanup_errors=True)
        self.supervisor.watchdog.set_folder(Path(folder.name))
        return Path(self.cleanups.enter_context(folder))

    def get_pool(self, name: str, size: int, max_per_host: int | None = None) -> HostLimitedPool:
        """Return the thread pool with this name. The first call creates it, with that call's limits."""
        if name not in self._pools:
            self._pools[name] = HostLimitedPool(size, max_per_host or size)
        return self._pools[name]

    def close(self) -> None:
        """Drop the waiting jobs, kill the running processes, and then run the cleanups."""
        for pool in self._pools.values():
            pool.close()
        self.supervisor.close()
        self.cleanups.close()
