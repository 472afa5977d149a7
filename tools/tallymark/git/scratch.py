"""A checkout that is ours to spoil."""

import os
from pathlib import Path

from tallymark.git.client import NO_HOOKS, Git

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


class Scratch:
    """Files are changed through the index, so that no symlink is followed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._git = folder, Git(folder, *NO_HOOKS)
        with open(folder / ".git/config", "ab") as config:
            config.write(_SETTINGS.encode())
        for remote in self._git.lines("remote"):
            self._git.run("config", f"remote.{remote}.pushurl", "a-scratch-clone-pushes-nowhere")

    def commit(self, *, orphan: bool = False) -> bool:
        """Make a commit of all that git tracks, if that has changed."""
        self._git.run("add", "--update")
        (tree,) = self._git.lines("write-tree", "--missing-ok")
        head = self._git.lines("rev-parse", "--verify", "--quiet", "HEAD", allow=(0, 1))
        if head and not orphan and self._git.lines("rev-parse", "HEAD^{tree}") == [tree]:
            return False
        parents = ["-p", *head] if head and not orphan else []
        self._git.run("update-ref", "HEAD", *self._git.lines("commit-tree", "-m", "Scratch", *parents, tree))
        return True

    def empty_the_files(self) -> None:
        (nothing,) = self._git.lines("hash-object", "-w", "--stdin")
        staged = (line.partition("\t") for line in self._git.lines("ls-files", "-z", "--stage"))
        lines = [f"{about[:6]} {nothing}\t{path}" for about, _, path in staged if about.startswith("100")]
        self._git.run("update-index", "-z", "--index-info", stdin=lines)
        self._git.run("checkout-index", "--all", "--force", "--index")
        self.commit()

    def remove_the_files(self) -> None:
        self._git.run("read-tree", "--reset", "-u", *self._git.lines("mktree"))
        self.commit()

    def forget_the_history(self) -> None:
        """The files stay, in one commit, with no other ref."""
        self._git.run("checkout", "--quiet", "--detach")
        self.commit(orphan=True)
        refs = self._git.lines("for-each-ref", "--format=delete %(refname)")
        self._git.run("update-ref", "--no-deref", "--stdin", stdin=refs)
