"""What the remotes have. One is asked never offline, always online, and by default only for what the cache lacks."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.git.history import Refs, ref_targets
from tallymark.git.repository import Repository
from tallymark.git.transfer import Transfers
from tallymark.model import limits
from tallymark.model.errors import Refusal
from tallymark.model.options import TRUST_HINT, Options
from tallymark.model.repositories import Home
from tallymark.system.folders import cache_folder
from tallymark.system.workers import Workers
from tallymark.util.git_urls import without_credentials
from tallymark.util.url_scope import host_of

if TYPE_CHECKING:
    from tallymark.git.mirror import Mirror
    from tallymark.session.url_policy import Fence


class Remotes:
    def __init__(self, repository: Repository, workers: Workers, options: Options, timeout: float) -> None:
        self._repository, self._workers, self._options = repository, workers, options
        self._transfers = Transfers(workers.supervisor, timeout)
        self._mirrors: dict[str, Mirror] = {}
        self._by_home: dict[Home, list[Mirror]] = {}
        self._fenced_off: dict[Home, Refusal] = {}
        self._is_fresh_clone = options.cloned_from is not None
        self.online = options.network == "online"

    @cached_property
    def fence(self) -> "Fence | None":
        """The limit on the addresses that a stranger's record may reach, or None in a trusted clone."""
        if self._options.is_trusted and not self._is_fresh_clone:
            return None
        from tallymark.session.url_policy import Fence

        if self._is_fresh_clone:
            return Fence(self._options.cloned_from)
        remotes = self._repository.remotes
        return Fence(remotes.get("origin") or next(iter(remotes.values()), None), TRUST_HINT)

    @cached_property
    def _cache(self) -> Path:
        """The cache only saves time, so a temporary folder serves where it cannot be written, and for `verify`."""
        with suppress(OSError, RuntimeError):
            folder = cache_folder() / "repositories"
            if not self._is_fresh_clone:
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return folder
        return self._workers.scratch

    def refs(self, home: Home) -> list[Refs]:
        """What a fresh clone would have, as far as the cache knows. A push in hand is taken as made."""
        found = [mirror.refs for mirror in self._mirrors_of(home)]
        return [*self._in_this_clone, *found] if home.own else found

    @cached_property
    def _in_this_clone(self) -> list[Refs]:
        """The refs that are being pushed, or all those of a clone that was made a moment ago."""
        git = self._repository.git
        if push := self._options.push:
            return [Refs(git, {ref: new for ref, new, _ in push.updates if new})]
        if self._is_fresh_clone:
            targets = ref_targets(git).items()
            refs = {name.replace("refs/remotes/origin/", "refs/heads/"): tip for name, tip in targets}
            if "refs/heads/HEAD" in refs:
                refs["HEAD"] = refs.pop("refs/heads/HEAD")
            return [Refs(git, refs)]
        return []

    def _mirrors_of(self, home: Home) -> "list[Mirror]":
        if home not in self._by_home:
            addresses = list(map(self._repository.address, home.remotes if home.own else [home.address]))
            fence = None if home.own else self.fence  # The user chose this clone's own remotes.
            if self._is_fresh_clone and home.own:
                addresses = []
            elif fence:
                resolve = addresses == [home.address] and self._options.network != "offline"
                if refusal := fence.before_fetch(home.address, resolve=resolve):
                    self._fenced_off[home], addresses = refusal, []
            settings = fence.GIT_SETTINGS if fence else ()
            self._by_home[home] = [self._mirror(address, settings) for address in addresses]
        return self._by_home[home]

    def _mirror(self, address: str, settings: Sequence[str]) -> "Mirror":
        from tallymark.git.mirror import Mirror

        if address not in self._mirrors:
            push = self._options.push
            moving = (
                {ref for ref, *_ in push.updates} if push and self._repository.address(push.remote) == address else ()
            )
            self._mirrors[address] = Mirror(address, self._cache, settings, moving)
        return self._mirrors[address]

    def fetch(self, homes: Iterable[Home]) -> None:
        """Fetch side by side, and each repository at most once in a run."""
        if self._options.network != "offline":
            waiting = {mirror: None for home in homes for mirror in self._mirrors_of(home) if not mirror.fetched}
            pool = self._workers.pool("fetches", 16, limits.REQUESTS_TO_A_HOST)
            for job in [pool.submit(partial(self._fetch, mirror), host_of(mirror.address)) for mirror in waiting]:
                job.result()

    def _fetch(self, mirror: "Mirror") -> None:
        with self._options.watch(f"a fetch of {without_credentials(mirror.address)}"):
            mirror.fetch(self._transfers)

    def doubt(self, home: Home) -> Refusal | None:
        """Why the cache may be out of date, after `fetch` was called for this repository."""
        for mirror in self._mirrors_of(home):
            if not mirror.fetched:
                cached = "" if self._is_fresh_clone else ", and the cache does not settle it"
                message = f"--offline forbids a fetch of {home.name}{cached}"
                return Refusal(message, "run once without --offline", status="skip")
            if mirror.failure:
                hint = f"try again, or see that `git ls-remote {without_credentials(mirror.address)}` works"
                return Refusal(f"{_remote_of(home)} did not answer ({mirror.failure.reason})", hint, status="pending")
        if refusal := self._fenced_off.get(home):
            return Refusal(f"{home.name} was not fetched: {refusal.message}", refusal.hint, status=refusal.status)
        return None


def _remote_of(home: Home) -> str:
    return f"the remote of {home.name}" if home.own else home.name
