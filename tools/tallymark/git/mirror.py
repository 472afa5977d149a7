"""A copy of a remote's commits and tags in a cache folder: what a fresh clone of it would have."""

import os
import tempfile
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tallymark.git.client import Git
from tallymark.git.history import Refs, ref_targets
from tallymark.git.transfer import CLONE, NO_UPKEEP, Failure, Transfers
from tallymark.util.digests import digest

_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class Mirror:
    """`fetched` says whether this run has asked the remote, and `failure` why that did not work.

    `moving` are the refs that a push is about to change or delete, whose present tips vouch for nothing.
    """

    def __init__(self, address: str, cache: Path, settings: Sequence[str], moving: Container[str]) -> None:
        self.address, self._settings, self._moving = address, (*NO_UPKEEP, *settings), moving
        self._folder = cache / digest(os.fsencode(address))[:32]
        self._git = Git(self._folder, "--git-dir=.", *self._settings)
        self.fetched = False
        self.failure: Failure | None = None

    def fetch(self, transfers: Transfers) -> None:
        """Bring the copy up to date. One that cannot be, as after a fetch that was killed, is cloned afresh."""
        self.fetched = True
        vars(self).pop("refs", None)
        if stale := self._folder.exists():
            self.failure = transfers.run(self._git, "fetch", "--quiet", "--prune", "origin", *_REFS)
            if not self.failure or self.failure.timed_out:
                return
        with tempfile.TemporaryDirectory(dir=self._folder.parent, ignore_cleanup_errors=True) as name:
            scratch, clone = Path(name), (*CLONE, "--bare", "--filter=tree:0", "--", self.address, "new")
            self.failure = transfers.run(Git(scratch, *self._settings), *clone)
            if not self.failure:
                with suppress(OSError):  # Another run got there first, with a copy that is as fresh.
                    if stale:
                        self._folder.rename(scratch / "old")
                    (scratch / "new").rename(self._folder)

    @cached_property
    def refs(self) -> Refs:
        targets = ref_targets(self._git) if self._folder.exists() else {}
        return Refs(self._git, {name: target for name, target in targets.items() if name not in self._moving})
