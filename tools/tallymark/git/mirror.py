"""A copy of a remote's commits and tags in the user's cache folder: what a fresh clone of it would have."""

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tallymark.git.client import NO_HOOKS, Git, complaint
from tallymark.git.history import Commits
from tallymark.model import limits
from tallymark.system.processes import Finished, Supervisor

_NO_PROMPT = {
    "GIT_ALLOW_PROTOCOL": "https:ssh:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}
_SETTINGS = (*NO_HOOKS, "-c", "gc.auto=0", "-c", "maintenance.auto=false")
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_CLONE = ("clone", "--quiet", "--bare", "--no-local", "--filter=tree:0", "--template=", "--origin=origin")


class Mirror:
    """`fetched` says whether this run has asked the remote, and `failure` why that did not work."""

    def __init__(self, address: str, cache: Path) -> None:
        self.address = address
        self.folder = cache / hashlib.sha256(os.fsencode(address)).hexdigest()[:32]
        self.git = Git(self.folder, "--git-dir=.", *_SETTINGS)
        self.fetched = False
        self.failure: str | None = None

    def fetch(self, supervisor: Supervisor, timeout: float) -> None:
        """Bring the copy up to date. One that cannot be, as after a fetch that was killed, is cloned afresh."""
        self.fetched = True
        for known in ("_refs", "commits", "on_topic_branches"):
            vars(self).pop(known, None)

        def run(git: Git, *args: str) -> Finished:
            running = git.start(*args, env=_NO_PROMPT, start_new_session=True)
            return supervisor.finish(running.proc, timeout, limits.OUTPUT_BYTES)

        stale = self.folder.exists()
        done = run(self.git, "fetch", "--quiet", "--prune", "origin", *_REFS) if stale else None
        if done is None or (done.exit and not done.stopped):
            with tempfile.TemporaryDirectory(dir=self.folder.parent, ignore_cleanup_errors=True) as name:
                scratch = Path(name)
                done = run(Git(scratch, *_SETTINGS), *_CLONE, "--", self.address, "new")
                if not done.exit:
                    with suppress(OSError):  # Another run got there first, with a copy that is as fresh.
                        if stale:
                            self.folder.rename(scratch / "old")
                        (scratch / "new").rename(self.folder)
        if done.exit:
            self.failure = f"no answer in {timeout:g} s" if done.stopped else complaint(done.stderr)

    @cached_property
    def _refs(self) -> list[list[str]]:
        if not self.folder.exists():
            return []
        # `--dereference` adds a line `NAME^{}` with the commit behind each annotated tag.
        return [line.split(" ", 1) for line in self.git.lines("show-ref", "--head", "--dereference", allow=(0, 1, 128))]

    @cached_property
    def commits(self) -> Commits:
        return Commits(self.git, "--branches", "--tags") if self._refs else Commits(self.git)

    @cached_property
    def on_topic_branches(self) -> Commits:
        """The commits that neither the default branch nor a tag reaches."""
        names = {name for _, name in self._refs}
        default = next((name for name in ("HEAD", "refs/heads/main", "refs/heads/master") if name in names), None)
        return Commits(self.git, "--branches", "--not", "--tags", default) if default else Commits(self.git)

    @property
    def tags(self) -> dict[str, str]:
        """The commit of each tag."""
        tags = ((name, target) for target, name in self._refs if name.startswith("refs/tags/"))
        return {name.removeprefix("refs/tags/").removesuffix("^{}"): target for name, target in tags}
