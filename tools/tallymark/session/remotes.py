"""What the remotes have. One is asked never offline, always online, and by default only for what the cache lacks."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.git.history import RemoteRefs, read_ref_targets
from tallymark.git.repository import Repository
from tallymark.git.transfer import TransferRunner
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.options import TRUST_HINT, Options
from tallymark.model.repositories import CitedRepository
from tallymark.system.folders import get_cache_folder
from tallymark.system.workers import Workers
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.url_scope import parse_host

if TYPE_CHECKING:
    from tallymark.git.mirror import RemoteMirror
    from tallymark.session.url_policy import UrlPolicy


class Remotes:
    def __init__(self, repository: Repository, workers: Workers, options: Options, timeout: float) -> None:
        self._repository, self._workers, self._options = repository, workers, options
        self._transfers = TransferRunner(workers.supervisor, timeout)
        self._mirrors: dict[str, RemoteMirror] = {}
        self._by_home: dict[CitedRepository, list[RemoteMirror]] = {}
        self._fenced_off: dict[CitedRepository, CheckError] = {}
        self._is_fresh_clone = options.cloned_from is not None
        self.is_online = options.network == "online"

    @cached_property
    def url_policy(self) -> "UrlPolicy | None":
        """The limit on the addresses that a stranger's record may reach, or None in a trusted clone."""
        if self._options.is_trusted and not self._is_fresh_clone:
            return None
        from tallymark.session.url_policy import UrlPolicy

        if self._is_fresh_clone:
            return UrlPolicy(self._options.cloned_from)
        remotes = self._repository.remote_urls
        return UrlPolicy(remotes.get("origin") or next(iter(remotes.values()), None), TRUST_HINT)

    @cached_property
    def _cache(self) -> Path:
        """The cache only saves time, so a temporary folder serves where it cannot be written, and for `verify`."""
        with suppress(OSError, RuntimeError):
            folder = get_cache_folder() / "repositories"
            if not self._is_fresh_clone:
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return folder
        return self._workers.scratch_folder

    def list_refs(self, home: CitedRepository) -> list[RemoteRefs]:
        """What a fresh clone would have, as far as the cache knows. A push in hand is taken as made."""
        found = [mirror.refs for mirror in self._mirrors_of(home)]
        return [*self._in_this_clone, *found] if home.is_this_repository else found

    @cached_property
    def _in_this_clone(self) -> list[RemoteRefs]:
        """The refs that are being pushed, or all those of a clone that was made a moment ago."""
        git = self._repository.git
        if push := self._options.push:
            return [RemoteRefs(git, {ref: new for ref, new, _ in push.updates if new})]
        if self._is_fresh_clone:
            targets = read_ref_targets(git).items()
            refs = {name.replace("refs/remotes/origin/", "refs/heads/"): tip for name, tip in targets}
            if "refs/heads/HEAD" in refs:
                refs["HEAD"] = refs.pop("refs/heads/HEAD")
            return [RemoteRefs(git, refs)]
        return []

    def _mirrors_of(self, home: CitedRepository) -> "list[RemoteMirror]":
        if home not in self._by_home:
            addresses = list(
                map(self._repository.resolve_remote_url, home.remotes if home.is_this_repository else [home.address])
            )
            fence = None if home.is_this_repository else self.url_policy  # The user chose this clone's own remotes.
            if self._is_fresh_clone and home.is_this_repository:
                addresses = []
            elif fence:
                resolve = addresses == [home.address] and self._options.network != "offline"
                if refusal := fence.check_fetch(home.address, resolve=resolve):
                    self._fenced_off[home], addresses = refusal, []
            settings = fence.GIT_SETTINGS if fence else ()
            self._by_home[home] = [self._mirror(address, settings) for address in addresses]
        return self._by_home[home]

    def _mirror(self, address: str, settings: Sequence[str]) -> "RemoteMirror":
        from tallymark.git.mirror import RemoteMirror

        if address not in self._mirrors:
            push = self._options.push
            moving = (
                {ref for ref, *_ in push.updates}
                if push and self._repository.resolve_remote_url(push.remote) == address
                else ()
            )
            self._mirrors[address] = RemoteMirror(address, self._cache, settings, moving)
        return self._mirrors[address]

    def fetch(self, homes: Iterable[CitedRepository]) -> None:
        """Fetch side by side, and each repository at most once in a run."""
        if self._options.network != "offline":
            waiting = {
                mirror: None for home in homes for mirror in self._mirrors_of(home) if not mirror.has_tried_fetch
            }
            pool = self._workers.get_pool("fetches", 16, limits.MAX_REQUESTS_PER_HOST)
            for job in [pool.submit(partial(self._fetch, mirror), parse_host(mirror.url)) for mirror in waiting]:
                job.wait_for_result()

    def _fetch(self, mirror: "RemoteMirror") -> None:
        with self._options.track_progress(f"a fetch of {strip_url_credentials(mirror.url)}"):
            mirror.fetch(self._transfers)

    def find_fetch_error(self, home: CitedRepository) -> CheckError | None:
        """Why the cache may be out of date, after `fetch` was called for this repository."""
        for mirror in self._mirrors_of(home):
            if not mirror.has_tried_fetch:
                cached = "" if self._is_fresh_clone else ", and the cache does not settle it"
                message = f"--offline forbids a fetch of {home.name}{cached}"
                return CheckError(message, "run once without --offline", status="skip")
            if mirror.failure:
                hint = f"try again, or see that `git ls-remote {strip_url_credentials(mirror.url)}` works"
                return CheckError(
                    f"{_remote_of(home)} did not answer ({mirror.failure.reason})", hint, status="pending"
                )
        if refusal := self._fenced_off.get(home):
            return CheckError(f"{home.name} was not fetched: {refusal.message}", refusal.hint, status=refusal.status)
        return None


def _remote_of(home: CitedRepository) -> str:
    return f"the remote of {home.name}" if home.is_this_repository else home.name
