"""Find out what remote repositories have, through a cache of mirrors.

A remote is never fetched with --offline, always with --online, and by default only for what the cache lacks.
"""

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


_MAX_PARALLEL_FETCHES = 16


class Remotes:
    """Fetches the repositories that a record cites, and lists their branches and tags."""

    def __init__(self, repository: Repository, workers: Workers, options: Options, timeout: float) -> None:
        self._repository = repository
        self._workers = workers
        self._options = options
        self._transfers = TransferRunner(workers.supervisor, timeout)
        self._mirrors_by_url: dict[str, RemoteMirror] = {}
        self._mirrors_by_repository: dict[CitedRepository, list[RemoteMirror]] = {}
        self._policy_errors: dict[CitedRepository, CheckError] = {}
        self._is_fresh_clone = options.cloned_from is not None  # `verify` has just made this clone.
        self.is_online = options.network == "online"

    @cached_property
    def url_policy(self) -> "UrlPolicy | None":
        """The limit on the addresses that an untrusted record may reach, or None in a trusted clone."""
        if self._options.is_trusted and not self._is_fresh_clone:
            return None
        from tallymark.session.url_policy import UrlPolicy

        if self._is_fresh_clone:
            return UrlPolicy(self._options.cloned_from)
        urls = self._repository.remote_urls
        first_url = next(iter(urls.values()), None)
        return UrlPolicy(urls.get("origin") or first_url, TRUST_HINT)

    @cached_property
    def _cache_folder(self) -> Path:
        """The folder of the mirrors. It is a temporary one for `verify`, or if the user's cache cannot be written."""
        with suppress(OSError, RuntimeError):
            folder = get_cache_folder() / "repositories"
            if not self._is_fresh_clone:
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return folder
        return self._workers.scratch_folder

    def list_refs(self, cited: CitedRepository) -> list[RemoteRefs]:
        """List the refs that a fresh clone would have, as far as the cache knows. A pending push counts as made."""
        mirrored_refs = [mirror.refs for mirror in self._get_mirrors(cited)]
        if cited.is_this_repository:
            return [*self._published_local_refs, *mirrored_refs]
        return mirrored_refs

    def fetch(self, repositories: Iterable[CitedRepository]) -> None:
        """Fetch the repositories in parallel, unless the run is offline. None is fetched twice in a run."""
        if self._options.network == "offline":
            return
        mirrors = dict.fromkeys(mirror for cited in repositories for mirror in self._get_mirrors(cited))
        unfetched = [mirror for mirror in mirrors if not mirror.has_tried_fetch]
        pool = self._workers.get_pool("fetches", _MAX_PARALLEL_FETCHES, limits.MAX_REQUESTS_PER_HOST)
        jobs = [pool.submit(partial(self._fetch_mirror, mirror), parse_host(mirror.url)) for mirror in unfetched]
        for job in jobs:
            job.wait_for_result()

    def find_fetch_error(self, cited: CitedRepository) -> CheckError | None:
        """Return why the cache may be out of date for a repository, or None. Call `fetch` for it first."""
        for mirror in self._get_mirrors(cited):
            if not mirror.has_tried_fetch:
                cache_note = "" if self._is_fresh_clone else ", and the cache does not settle it"
                message = f"--offline forbids a fetch of {cited.name}{cache_note}"
                return CheckError(message, "run once without --offline", status="skip")
            if mirror.failure:
                name = f"the remote of {cited.name}" if cited.is_this_repository else cited.name
                hint = f"try again, or see that `git ls-remote {strip_url_credentials(mirror.url)}` works"
                return CheckError(f"{name} did not answer ({mirror.failure.reason})", hint, status="pending")
        if error := self._policy_errors.get(cited):
            return CheckError(f"{cited.name} was not fetched: {error.message}", error.hint, status=error.status)
        return None

    @cached_property
    def _published_local_refs(self) -> list[RemoteRefs]:
        """The refs of this clone that count as the remote's: those being pushed, or all those of a fresh clone."""
        git = self._repository.git
        if push := self._options.push:
            return [RemoteRefs(git, {update.ref: update.new for update in push.updates if update.new})]
        if self._is_fresh_clone:
            targets = read_ref_targets(git)
            refs = {name.replace("refs/remotes/origin/", "refs/heads/"): tip for name, tip in targets.items()}
            if "refs/heads/HEAD" in refs:
                refs["HEAD"] = refs.pop("refs/heads/HEAD")
            return [RemoteRefs(git, refs)]
        return []

    def _get_mirrors(self, cited: CitedRepository) -> "list[RemoteMirror]":
        if cited not in self._mirrors_by_repository:
            if cited.is_this_repository:
                self._mirrors_by_repository[cited] = self._list_own_mirrors(cited)
            else:
                self._mirrors_by_repository[cited] = self._list_foreign_mirrors(cited)
        return self._mirrors_by_repository[cited]

    def _list_own_mirrors(self, cited: CitedRepository) -> "list[RemoteMirror]":
        """List the mirrors of this clone's remotes. The user chose those, so the URL policy does not apply."""
        urls = [self._repository.resolve_remote_url(remote) for remote in cited.remotes]
        if self._is_fresh_clone:  # It already has all that its remote has.
            return []
        return [self._get_mirror(url, settings=()) for url in urls]

    def _list_foreign_mirrors(self, cited: CitedRepository) -> "list[RemoteMirror]":
        """List the one mirror of another repository, or none if the URL policy forbids its address."""
        url = self._repository.resolve_remote_url(cited.address)
        policy = self.url_policy
        if not policy:
            return [self._get_mirror(url, settings=())]
        # Git does not connect to the cited host if the user's `insteadOf` rewrites the address.
        should_resolve = url == cited.address and self._options.network != "offline"
        if error := policy.check_fetch(cited.address, resolve=should_resolve):
            self._policy_errors[cited] = error
            return []
        return [self._get_mirror(url, policy.GIT_SETTINGS)]

    def _get_mirror(self, url: str, settings: Sequence[str]) -> "RemoteMirror":
        from tallymark.git.mirror import RemoteMirror

        if url not in self._mirrors_by_url:
            push = self._options.push
            pushed_refs: set[str] = set()
            if push and self._repository.resolve_remote_url(push.remote) == url:
                pushed_refs = {update.ref for update in push.updates}
            self._mirrors_by_url[url] = RemoteMirror(url, self._cache_folder, settings, pushed_refs)
        return self._mirrors_by_url[url]

    def _fetch_mirror(self, mirror: "RemoteMirror") -> None:
        with self._options.track_progress(f"a fetch of {strip_url_credentials(mirror.url)}"):
            mirror.fetch(self._transfers)
