"""A checkout that is ours to spoil."""

import os
from itertools import takewhile
from pathlib import Path
from typing import Literal

from tallymark.git.client import NO_HOOKS_OPTIONS, Git

# For our commits, and for those that a user's command makes there. No push of theirs leaves the folder.
_SETTINGS = f"""
[user]
name = tallymark
email = tallymark@localhost
[commit]
gpgSign = false
[tag]
gpgSign = false
[gc]
auto = 0
[core]
hooksPath = {os.devnull}
"""


class ScratchCheckout:
    """Files are changed through the index, so that no symlink is followed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._git = folder, Git(folder, *NO_HOOKS_OPTIONS)
        with open(folder / ".git/config", "ab") as config:
            config.write(_SETTINGS.encode())
        for remote in self._git.run_lines("remote"):
            self._git.run("config", f"remote.{remote}.pushurl", "a-scratch-clone-pushes-nowhere")

    def commit_changes(self, place: Literal["instead", "after", "alone"] = "instead") -> bool:
        """Put all that git tracks into a copy of the last commit, so that no new author, date or count is a fault."""
        self._git.run("add", "--update")
        (tree,) = self._git.run_lines("write-tree", "--missing-ok")
        if not (head := self._git.run_lines("rev-parse", "--verify", "--quiet", "HEAD", ok_codes=(0, 1))):
            self._git.run("update-ref", "HEAD", *self._git.run_lines("commit-tree", "-m", "Scratch", tree))
            return True
        first, *rest = self._git.run_lines("cat-file", "commit", "HEAD")
        if first == f"tree {tree}" and place != "alone":
            return False
        own = list(takewhile(lambda line: line.startswith("parent "), rest))
        parents = {"instead": own, "after": [f"parent {head[0]}"], "alone": []}[place]
        lines = [f"tree {tree}", *parents, *rest[len(own) :]]
        (commit,) = self._git.run_lines("hash-object", "-t", "commit", "--literally", "-w", "--stdin", stdin=lines)
        self._git.run("update-ref", "HEAD", commit)
        return True

    def truncate_all_files(self) -> None:
        (nothing,) = self._git.run_lines("hash-object", "-w", "--stdin")
        staged = (line.partition("\t") for line in self._git.run_lines("ls-files", "-z", "--stage"))
        lines = [f"{about[:6]} {nothing}\t{path}" for about, _, path in staged if about.startswith("100")]
        self._git.run("update-index", "-z", "--index-info", stdin=lines)
        self._git.run("checkout-index", "--all", "--force", "--index")
        self.commit_changes()

    def remove_all_files(self) -> None:
        self._git.run("read-tree", "--reset", "-u", *self._git.run_lines("mktree"))
        self.commit_changes()

    def drop_history(self) -> None:
        """The files stay, in one commit, with no other ref."""
        self._git.run("checkout", "--quiet", "--detach")
        self.commit_changes("alone")
        refs = self._git.run_lines("for-each-ref", "--format=delete %(refname)")
        self._git.run("update-ref", "--no-deref", "--stdin", stdin=refs)
