"""A copy of a remote's commits and tags in a cache folder: what a fresh clone of it would have."""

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

_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class RemoteMirror:
    """`fetched` says whether this run has asked the remote, and `failure` why that did not work.

    `moving` are the refs that a push is about to change or delete, whose present tips vouch for nothing.
    """

    def __init__(self, address: str, cache: Path, settings: Sequence[str], moving: Container[str]) -> None:
        self.url, self._settings, self._moving = address, (*NO_MAINTENANCE_OPTIONS, *settings), moving
        self._folder = cache / compute_sha256(os.fsencode(address))[:32]
        self._git = Git(self._folder, "--git-dir=.", *self._settings)
        self.has_tried_fetch = False
        self.failure: TransferFailure | None = None

    def fetch(self, transfers: TransferRunner) -> None:
        """Bring the copy up to date. One that cannot be, as after a fetch that was killed, is cloned afresh."""
        self.has_tried_fetch = True
        vars(self).pop("refs", None)
        if stale := self._folder.exists():
            self.failure = transfers.run(self._git, "fetch", "--quiet", "--prune", "origin", *_REFS)
            if not self.failure or self.failure.is_timeout:
                return
        with tempfile.TemporaryDirectory(dir=self._folder.parent, ignore_cleanup_errors=True) as name:
            scratch, clone = Path(name), (*CLONE_ARGUMENTS, "--bare", "--filter=tree:0", "--", self.url, "new")
            self.failure = transfers.run(Git(scratch, *self._settings), *clone)
            if not self.failure:
                with suppress(OSError):  # Another run got there first, with a copy that is as fresh.
                    if stale:
                        self._folder.rename(scratch / "old")
                    (scratch / "new").rename(self._folder)

    @cached_property
    def refs(self) -> RemoteRefs:
        targets = read_ref_targets(self._git) if self._folder.exists() else {}
        return RemoteRefs(self._git, {name: target for name, target in targets.items() if name not in self._moving})
