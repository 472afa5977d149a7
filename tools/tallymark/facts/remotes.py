"""When to ask a remote: never offline, always online, and by default only for what the cache lacks."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tallymark.git.mirror import Mirror
from tallymark.git.repository import Repository
from tallymark.model.addresses import Home, without_credentials
from tallymark.model.findings import Refusal
from tallymark.model.options import Options
from tallymark.system.folders import cache_folder
from tallymark.system.workers import Workers


class Remotes:
    def __init__(self, repository: Repository, workers: Workers, options: Options, timeout: float) -> None:
        self._repository, self._workers, self._options, self._timeout = repository, workers, options, timeout
        self._mirrors: dict[str, Mirror] = {}
        self._by_home: dict[Home, list[Mirror]] = {}
        self.online = options.network == "online"

    @cached_property
    def _cache(self) -> Path:
        """The cache only saves time, so where it cannot be written a temporary folder serves."""
        with suppress(OSError, RuntimeError):
            folder = cache_folder() / "repositories"
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
        return self._workers.scratch

    def mirrors(self, home: Home) -> list[Mirror]:
        if home not in self._by_home:
            addresses = map(self._repository.address, home.remotes if home.own else [home.address])
            self._by_home[home] = [self._mirrors.setdefault(url, Mirror(url, self._cache)) for url in addresses]
        return self._by_home[home]

    def fetch(self, homes: Iterable[Home]) -> None:
        """Fetch side by side, and each repository at most once in a run."""
        if self._options.network != "offline":
            waiting = {mirror: None for home in homes for mirror in self.mirrors(home) if not mirror.fetched}
            if waiting:
                list(self._workers.pool(8).map(self._fetch, waiting))

    def _fetch(self, mirror: Mirror) -> None:
        with self._options.watch(f"a fetch of {without_credentials(mirror.address)}"):
            mirror.fetch(self._workers.supervisor, self._timeout)

    def doubt(self, home: Home) -> Refusal | None:
        """Why the cache may be out of date, after `fetch` was called for this repository."""
        for mirror in self.mirrors(home):
            if not mirror.fetched:
                message = f"--offline forbids a fetch of {home.name}, and the cache does not settle it"
                return Refusal(message, "run once without --offline", status="skip")
            if mirror.failure:
                hint = f"try again, or see that `git ls-remote {without_credentials(mirror.address)}` works"
                return Refusal(f"{_remote_of(home)} did not answer ({mirror.failure})", hint, status="pending")
        return None


def _remote_of(home: Home) -> str:
    return f"the remote of {home.name}" if home.own else home.name
