"""Keep a copy of a remote's commits and tags in a cache folder, to know what a fresh clone of it would have."""

import os
import tempfile
import threading
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tallymark.git.advertised_refs import PULL_REQUEST_REFSPECS, AdvertisedRefs, RemoteConnection, select_pull_requests
from tallymark.git.client import Git
from tallymark.git.history import RemoteRefs, read_ref_targets, select_branches_and_tags
from tallymark.git.transfer import (
    CLONE_ARGUMENTS,
    FETCH_ARGUMENTS,
    NO_MAINTENANCE_OPTIONS,
    OBJECT_FETCH_ARGUMENTS,
    TransferFailure,
)
from tallymark.model.errors import CheckError
from tallymark.util.digests import compute_sha256

if TYPE_CHECKING:
    from tallymark.git.pull_requests import PullRequests

_REFSPECS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class RemoteMirror:
    """A bare clone of one remote, without its files, in the folder `cache`.

    `pushed_refs` are the refs that a push is about to change or delete. They are left out of `read_refs`, since
    their present commits may not stay on the remote.
    """

    def __init__(
        self, connection: RemoteConnection, cache: Path, settings: Sequence[str], pushed_refs: Container[str]
    ) -> None:
        self.url = connection.url
        self._connection = connection
        self._settings = (*NO_MAINTENANCE_OPTIONS, *settings)
        self._pushed_refs = pushed_refs
        self._folder = cache / compute_sha256(os.fsencode(self.url))[:32]
        self.git = Git(self._folder, "--git-dir=.", *self._settings)
        self._lock = threading.Lock()
        self._targets: dict[str, str] | None = None
        self._refs: RemoteRefs | None = None
        self._pull_requests: PullRequests | TransferFailure | None = None
        self.has_tried_fetch = False
        self.failure: TransferFailure | None = None  # Why this run could not bring the copy up to date.

    def fetch(self) -> None:
        """Bring the copy up to date, unless this run has tried that already."""
        with self._lock:
            if not self.has_tried_fetch:
                self.failure = self._update()
                self.has_tried_fetch = True

    def _update(self) -> TransferFailure | None:
        """Fetch if the remote's refs differ. If that fails, as it may after a fetch that was killed, clone it again."""
        has_old_copy = self._folder.exists()
        if not has_old_copy and self._connection.answer is None:
            return self._clone(has_old_copy)
        advertised = self._connection.ask_for_refs()
        if isinstance(advertised, TransferFailure):
            return advertised
        if not has_old_copy:
            return self._clone(has_old_copy)
        if select_branches_and_tags(advertised.targets) != select_branches_and_tags(self._read_targets()):
            self._targets = None
            failure = self._connection.transfers.run(self.git, "fetch", "--quiet", "--prune", "origin", *_REFSPECS)
            if failure:
                return failure if failure.is_timeout else self._clone(has_old_copy)
        self._follow_default_branch(advertised)
        return None

    def _follow_default_branch(self, advertised: AdvertisedRefs) -> None:
        """Point HEAD where the remote's points, which a fetch does not do."""
        targets = self._read_targets()
        if targets.get("HEAD") == advertised.targets.get("HEAD"):
            return
        targets.pop("HEAD", None)
        default_ref = f"refs/heads/{advertised.default_branch}"
        if advertised.default_branch and default_ref in targets:
            targets["HEAD"] = targets[default_ref]
            with suppress(CheckError):  # Another run holds the lock, and is making the same change.
                self.git.run("symbolic-ref", "HEAD", default_ref)

    def _clone(self, has_old_copy: bool) -> TransferFailure | None:
        """Clone into a temporary folder and then rename the clone, so that no other run sees half of it."""
        with tempfile.TemporaryDirectory(dir=self._folder.parent, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            arguments = (*CLONE_ARGUMENTS, "--bare", "--filter=tree:0", "--", self.url, "new")
            if failure := self._connection.transfers.run(Git(scratch, *self._settings), *arguments):
                return failure
            with suppress(OSError):  # Another run got there first, with a copy that is as fresh.
                if has_old_copy:
                    self._folder.rename(scratch / "old")
                (scratch / "new").rename(self._folder)
        return None

    def fetch_pull_requests(self) -> "PullRequests | TransferFailure | None":
        """Bring the copy's pull requests up to date, once in a run, and return them. Return None if there are none."""
        advertised = self._connection.ask_for_refs()
        if isinstance(advertised, TransferFailure):
            return advertised
        heads = select_pull_requests(advertised.targets)
        if heads and not self._pull_requests:
            self.fetch()
            self._pull_requests = self.failure or self._update_pull_requests(heads)
        return self._pull_requests

    def _update_pull_requests(self, heads: Mapping[str, str]) -> "PullRequests | TransferFailure":
        from tallymark.git.pull_requests import PullRequests

        stored = select_pull_requests(self._read_targets())
        if stored != heads:
            arguments = (*FETCH_ARGUMENTS, "--prune", "origin", *PULL_REQUEST_REFSPECS)
            failure = self._connection.transfers.run(self.git, *arguments)
            stored = select_pull_requests(read_ref_targets(self.git))
            if failure and stored != heads:  # Another run may have done the same meanwhile.
                return failure
        return PullRequests(self.url, self.read_refs(), stored)

    def fetch_objects(self, object_ids: Sequence[str]) -> TransferFailure | None:
        """Fetch trees or blobs by their ids, without what is in those trees."""
        arguments = (*OBJECT_FETCH_ARGUMENTS, "--filter=tree:0", "--", "origin", *object_ids)
        return self._connection.transfers.run(self.git, *arguments)

    def _read_targets(self) -> dict[str, str]:
        if self._targets is None:
            self._targets = read_ref_targets(self.git) if self._folder.exists() else {}
        return self._targets

    def read_refs(self) -> RemoteRefs:
        """Return the branches and tags of the copy, if there is one. Any call of `fetch` must have ended."""
        if self._refs is None:
            unchanged = {name: tip for name, tip in self._read_targets().items() if name not in self._pushed_refs}
            self._refs = RemoteRefs(self.git, unchanged)
        return self._refs
