"""Find out what remote repositories have, through a cache of mirrors.

A remote that is needed is asked for its refs once a run, and fetched if they differ from its mirror's. With --offline
none is asked.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from tallymark.git.advertised_refs import AdvertisedRefs, RemoteConnection
from tallymark.git.client import NO_LAZY_FETCH_ENV, Git
from tallymark.git.history import RemoteRefs, read_ref_targets
from tallymark.git.repository import Repository
from tallymark.git.transfer import (
    NO_MAINTENANCE_OPTIONS,
    OBJECT_FETCH_ARGUMENTS,
    RECORD_PROTOCOLS,
    USER_PROTOCOLS,
    TransferFailure,
    TransferRunner,
)
from tallymark.model import limits
from tallymark.model.errors import CheckError
from tallymark.model.options import TRUST_HINT, Options
from tallymark.model.repositories import CitedRepository
from tallymark.system.folders import get_cache_folder
from tallymark.system.pools import PoolJob
from tallymark.system.workers import Workers
from tallymark.util.git_urls import strip_url_credentials
from tallymark.util.url_scope import parse_host

if TYPE_CHECKING:
    from tallymark.git.mirror import RemoteMirror
    from tallymark.git.objects import ObjectFetcher, ObjectReader
    from tallymark.git.pull_requests import PullRequests
    from tallymark.session.url_policy import UrlPolicy


_MAX_PARALLEL_FETCHES = 16
_OFFLINE_HINT = "run once without --offline"


class _ReachedRemotes(NamedTuple):
    """The connections and the mirrors of one run, by URL."""

    connections: dict[str, RemoteConnection]
    mirrors: "dict[str, RemoteMirror]"
    object_readers: "dict[Path, ObjectReader]"  # By the folder of the mirror or the clone.


# Each snapshot has a `Remotes` with its own timeout. Those of one run have the same workers, and share what they learn.
_REACHED_BY_RUN: WeakKeyDictionary[Workers, _ReachedRemotes] = WeakKeyDictionary()


class Remotes:
    """Fetches the repositories that a record cites, and lists their branches and tags."""

    def __init__(self, repository: Repository, workers: Workers, options: Options, timeout: float) -> None:
        self._repository = repository
        self._workers = workers
        self._options = options
        self._timeout = timeout
        self._reached = _REACHED_BY_RUN.setdefault(workers, _ReachedRemotes({}, {}, {}))
        self._connections_by_remote: dict[str, RemoteConnection] = {}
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

    def read_advertised_refs(self, remote_name: str) -> AdvertisedRefs | CheckError:
        """Return the refs that one of this clone's remotes has now, before any pending push, or why that is unknown."""
        if self._is_fresh_clone:
            default = self._repository.default_branches.get(remote_name)
            return AdvertisedRefs(default.name if default else None, self._fresh_clone_targets)
        if self._options.network == "offline":
            message = f"--offline forbids asking the remote {strip_url_credentials(remote_name)}"
            return CheckError(message, _OFFLINE_HINT, status="skip")
        connection = self._connect_to_own_remote(remote_name)
        answer = connection.answer or self._ask_for_refs(connection)
        if isinstance(answer, TransferFailure):
            return _describe_failure(f"the remote {strip_url_credentials(remote_name)}", connection.url, answer)
        return answer

    def start_asking(self, remote_names: Iterable[str]) -> None:
        """Begin to ask these remotes of this clone, so that `read_advertised_refs` waits for all at once."""
        if self._options.network != "offline" and not self._is_fresh_clone:
            for connection in map(self._connect_to_own_remote, remote_names):
                self._submit(connection.ask_for_refs, connection.url)

    def list_refs(self, cited: CitedRepository) -> list[RemoteRefs]:
        """List the refs that a fresh clone would have. A pending push counts as made.

        A remote that does not answer adds none, and `find_fetch_error` says why. With --offline the cache is believed.
        """
        self.fetch([cited])
        mirrored_refs = [mirror.read_refs() for mirror in self._get_mirrors(cited) if not mirror.failure]
        if cited.is_this_repository:
            return [*self._published_local_refs, *mirrored_refs]
        return mirrored_refs

    def fetch(self, repositories: Iterable[CitedRepository]) -> None:
        """Bring the mirrors up to date side by side, unless the run is offline. No remote is asked twice in a run."""
        for job in self.start_fetching(repositories):
            job.wait_for_result()

    def start_fetching(self, repositories: Iterable[CitedRepository]) -> list[PoolJob[object]]:
        """Begin what `fetch` does, and return its jobs."""
        if self._options.network == "offline":
            return []
        mirrors = dict.fromkeys(mirror for cited in repositories for mirror in self._get_mirrors(cited))
        unfetched = [mirror for mirror in mirrors if not mirror.has_tried_fetch]
        return [self._submit(partial(self._fetch_mirror, mirror), mirror.url) for mirror in unfetched]

    def find_fetch_error(self, cited: CitedRepository) -> CheckError | None:
        """Return why a repository may have refs that `list_refs` lacks, or None."""
        self.fetch([cited])
        for mirror in self._get_mirrors(cited):
            if not mirror.has_tried_fetch:
                cache_note = "" if self._is_fresh_clone else ", and the cache does not settle it"
                message = f"--offline forbids a fetch of {cited.name}{cache_note}"
                return CheckError(message, _OFFLINE_HINT, status="skip")
            if mirror.failure:
                return _describe_failure(_name_remote(cited), mirror.url, mirror.failure)
        if error := self._policy_errors.get(cited):
            return CheckError(f"{cited.name} was not fetched: {error.message}", error.hint, status=error.status)
        return None

    def list_pull_requests(self, cited: CitedRepository) -> "list[PullRequests] | CheckError":
        """Fetch the commits of the pull requests of each remote that has any, or return why that could not be done."""
        mirrors = self._get_mirrors(cited)
        # A clone has no pull requests. One that `witness` has made is its own remote, and so has none to ask for.
        source = self._options.cloned_from
        if cited.is_this_repository and source and Path(source).resolve() != self._repository.root.resolve():
            mirrors = [self._get_mirror(self._connect_to_own_remote(remote), settings=()) for remote in cited.remotes]
        if mirrors and self._options.network == "offline":
            return CheckError(f"--offline forbids a fetch of {cited.name}", _OFFLINE_HINT, status="skip")
        found = []
        for mirror in mirrors:
            with self._options.track_progress(f"the pull requests of {strip_url_credentials(mirror.url)}"):
                pull_requests = mirror.fetch_pull_requests()
            if isinstance(pull_requests, TransferFailure):
                return _describe_failure(_name_remote(cited), mirror.url, pull_requests)
            if pull_requests:
                found.append(pull_requests)
        return found

    def open_objects(self, folder: str, cited: CitedRepository) -> "ObjectReader":
        """Return the reader of a repository's trees and blobs. `folder` is that of this clone, or of a mirror."""
        readers = self._reached.object_readers
        clone = Path(folder)
        if clone not in readers:
            from tallymark.git.objects import ObjectReader

            options = () if clone == self._repository.root else ("--git-dir=.",)
            git = Git(clone, *options, env=NO_LAZY_FETCH_ENV)
            readers[clone] = ObjectReader(git, self._choose_object_fetcher(clone, cited))
        return readers[clone]

    def _choose_object_fetcher(self, clone: Path, cited: CitedRepository) -> "ObjectFetcher | None":
        for mirror in self._reached.mirrors.values():
            if mirror.git.folder == clone:
                return partial(self._fetch_objects, cited, mirror.url, mirror.fetch_objects)
        if remote := self._repository.promisor_remote:
            connection = self._connect_to_own_remote(remote)
            return partial(self._fetch_objects, cited, connection.url, partial(self._fetch_into_clone, remote))
        return None

    def _fetch_objects(
        self,
        cited: CitedRepository,
        url: str,
        fetch: Callable[[Sequence[str]], TransferFailure | None],
        object_ids: Sequence[str],
    ) -> CheckError | None:
        """Call `fetch` with the ids, unless the run is offline, and return why it did not succeed."""
        if self._options.network == "offline":
            return CheckError(f"--offline forbids a fetch of files from {cited.name}", _OFFLINE_HINT, status="skip")
        with self._options.track_progress(f"a fetch of files from {strip_url_credentials(url)}"):
            failure = fetch(object_ids)
        return _describe_failure(_name_remote(cited), url, failure) if failure else None

    def _fetch_into_clone(self, remote: str, object_ids: Sequence[str]) -> TransferFailure | None:
        git = Git(self._repository.root, *NO_MAINTENANCE_OPTIONS)
        arguments = (*OBJECT_FETCH_ARGUMENTS, "--filter=blob:none", "--", remote, *object_ids)
        return self._connect_to_own_remote(remote).transfers.run(git, *arguments)

    @cached_property
    def _published_local_refs(self) -> list[RemoteRefs]:
        """The refs of this clone that count as the remote's: those being pushed, or all those of a fresh clone."""
        git = self._repository.git
        if push := self._options.push:
            return [RemoteRefs(git, {update.ref: update.new for update in push.updates if update.new})]
        if self._is_fresh_clone:
            return [RemoteRefs(git, self._fresh_clone_targets)]
        return []

    @cached_property
    def _fresh_clone_targets(self) -> dict[str, str]:
        """The refs of a fresh clone, under the names that they have on its remote."""
        targets = read_ref_targets(self._repository.git)
        refs = {name.replace("refs/remotes/origin/", "refs/heads/"): tip for name, tip in targets.items()}
        if "refs/heads/HEAD" in refs:
            refs["HEAD"] = refs.pop("refs/heads/HEAD")
        return refs

    def _get_mirrors(self, cited: CitedRepository) -> "list[RemoteMirror]":
        if cited not in self._mirrors_by_repository:
            if cited.is_this_repository:
                self._mirrors_by_repository[cited] = self._list_own_mirrors(cited)
            else:
                self._mirrors_by_repository[cited] = self._list_foreign_mirrors(cited)
        return self._mirrors_by_repository[cited]

    def _list_own_mirrors(self, cited: CitedRepository) -> "list[RemoteMirror]":
        """List the mirrors of this clone's remotes. The user chose those, so the URL policy does not apply."""
        if self._is_fresh_clone:  # It already has all that its remote has.
            return []
        return [self._get_mirror(self._connect_to_own_remote(remote), settings=()) for remote in cited.remotes]

    def _list_foreign_mirrors(self, cited: CitedRepository) -> "list[RemoteMirror]":
        """List the one mirror of another repository, or none if the URL policy forbids its address."""
        url = self._repository.resolve_remote_url(cited.address)
        policy = self.url_policy
        if not policy:
            return [self._get_foreign_mirror(url, settings=())]
        # Git does not connect to the cited host if the user's `insteadOf` rewrites the address.
        should_resolve = url == cited.address and self._options.network != "offline"
        if error := policy.check_fetch(cited.address, resolve=should_resolve):
            self._policy_errors[cited] = error
            return []
        return [self._get_foreign_mirror(url, policy.GIT_SETTINGS)]

    def _get_foreign_mirror(self, url: str, settings: Sequence[str]) -> "RemoteMirror":
        git = Git(self._cache_folder, "--git-dir=.", *settings)  # This keeps git from finding a repository.
        return self._get_mirror(self._connect(git, url, url, RECORD_PROTOCOLS), settings)

    def _get_mirror(self, connection: RemoteConnection, settings: Sequence[str]) -> "RemoteMirror":
        from tallymark.git.mirror import RemoteMirror

        url = connection.url
        if url not in self._reached.mirrors:
            push = self._options.push
            pushed_refs: set[str] = set()
            if push and self._connect_to_own_remote(push.remote).url == url:
                pushed_refs = {update.ref for update in push.updates}
            self._reached.mirrors[url] = RemoteMirror(connection, self._cache_folder, settings, pushed_refs)
        return self._reached.mirrors[url]

    def _connect_to_own_remote(self, name: str) -> RemoteConnection:
        """Return the connection to a remote of this clone, which is asked with the clone's settings and credentials."""
        if name not in self._connections_by_remote:
            url = self._repository.resolve_remote_url(name)
            self._connections_by_remote[name] = self._connect(self._repository.git, name, url, USER_PROTOCOLS)
        return self._connections_by_remote[name]

    def _connect(self, git: Git, name: str, url: str, protocols: str) -> RemoteConnection:
        transfers = TransferRunner(self._workers.supervisor, self._timeout, protocols)
        return self._reached.connections.setdefault(url, RemoteConnection(git, name, url, transfers))

    def _submit(self, work: Callable[[], object], url: str) -> PoolJob[object]:
        pool = self._workers.get_pool("fetches", _MAX_PARALLEL_FETCHES, limits.MAX_REQUESTS_PER_HOST)
        return pool.submit(work, parse_host(url))

    def _ask_for_refs(self, connection: RemoteConnection) -> AdvertisedRefs | TransferFailure:
        with self._options.track_progress(f"an answer from {strip_url_credentials(connection.url)}"):
            return connection.ask_for_refs()

    def _fetch_mirror(self, mirror: "RemoteMirror") -> None:
        with self._options.track_progress(f"a fetch of {strip_url_credentials(mirror.url)}"):
            mirror.fetch()


def _name_remote(cited: CitedRepository) -> str:
    return f"the remote of {cited.name}" if cited.is_this_repository else cited.name


def _describe_failure(name: str, url: str, failure: TransferFailure) -> CheckError:
    hint = failure.remedy or f"try again, or see that `git ls-remote {strip_url_credentials(url)}` works"
    return CheckError(f"{name} did not answer ({failure.reason})", hint, status="pending")
