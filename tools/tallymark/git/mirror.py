"""Keep a copy of a remote's commits and tags in a cache folder, to know what a fresh clone of it would have."""

import os
import tempfile
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tallymark.git.client import Git
from tallymark.git.history import RemoteRefs, read_ref_targets
from tallymark.git.transfer import CLONE_ARGUMENTS, NO_MAINTENANCE_OPTIONS, TransferFailure, TransferRunner
from tallymark.util.digests import compute_sha256

_REFSPECS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class RemoteMirror:
    """A bare clone of one remote, without its files, in the folder `cache`.

    `pushed_refs` are the refs that a push is about to change or delete. They are left out of `refs`, since their
    present commits may not stay on the remote.
    """

    def __init__(self, url: str, cache: Path, settings: Sequence[str], pushed_refs: Container[str]) -> None:
        self.url = url
        self._settings = (*NO_MAINTENANCE_OPTIONS, *settings)
        self._pushed_refs = pushed_refs
        self._folder = cache / compute_sha256(os.fsencode(url))[:32]
        self._git = Git(self._folder, "--git-dir=.", *self._settings)
        self.has_tried_fetch = False
        self.failure: TransferFailure | None = None  # Why this run's fetch did not work.

    def fetch(self, transfers: TransferRunner) -> None:
        """Bring the copy up to date. If that fails, as it may after a fetch that was killed, clone the remote again."""
        self.has_tried_fetch = True
        vars(self).pop("refs", None)  # Drop the cached property.
        has_old_copy = self._folder.exists()
        if has_old_copy:
            self.failure = transfers.run(self._git, "fetch", "--quiet", "--prune", "origin", *_REFSPECS)
            if not self.failure or self.failure.is_timeout:
                return
        self._clone(transfers, has_old_copy)

    def _clone(self, transfers: TransferRunner, has_old_copy: bool) -> None:
        """Clone into a temporary folder and then rename the clone, so that no other run sees half of it."""
        with tempfile.TemporaryDirectory(dir=self._folder.parent, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            arguments = (*CLONE_ARGUMENTS, "--bare", "--filter=tree:0", "--", self.url, "new")
            self.failure = transfers.run(Git(scratch, *self._settings), *arguments)
            if self.failure:
                return
            with suppress(OSError):  # Another run got there first, with a copy that is as fresh.
                if has_old_copy:
                    self._folder.rename(scratch / "old")
                (scratch / "new").rename(self._folder)

    @cached_property
    def refs(self) -> RemoteRefs:
        """The branches and tags of the copy. There are none if the remote has never been fetched."""
        targets = read_ref_targets(self._git) if self._folder.exists() else {}
        unchanged = {name: target for name, target in targets.items() if name not in self._pushed_refs}
        return RemoteRefs(self._git, unchanged)
