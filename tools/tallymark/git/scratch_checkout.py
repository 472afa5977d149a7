"""A temporary checkout that may be modified."""

import os
from itertools import takewhile
from pathlib import Path
from typing import Literal

from tallymark.git.client import NO_HOOKS_OPTIONS, Git

# These apply to our commits, and to those that a user's command makes in the checkout.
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
    """Changes a checkout's files and history. Files are changed through the index, so no symlink is followed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._git = Git(folder, *NO_HOOKS_OPTIONS)
        with open(folder / ".git/config", "ab") as config:
            config.write(_SETTINGS.encode())
        for hook in self._git.list_configured_hooks():  # `core.hooksPath` does not stop these.
            self._git.run("config", f"{hook}.enabled", "false")
        for remote in self._git.run_lines("remote"):  # A user's command must not push from here.
            self._git.run("config", f"remote.{remote}.pushurl", "a-scratch-clone-pushes-nowhere")

    def commit_changes(self, place: Literal["instead", "after", "alone"] = "instead") -> bool:
        """Commit the changes to tracked files, and tell whether a commit was made.

        The commit goes `instead` of HEAD, `after` it, or stands `alone` with no parent. It copies HEAD's author, date
        and message, so that a check which reads those, or counts commits, does not fail because of our commit.
        """
        self._git.run("add", "--update")
        (tree,) = self._git.run_lines("write-tree", "--missing-ok")
        head = self._git.run_lines("rev-parse", "--verify", "--quiet", "HEAD", ok_codes=(0, 1))
        if not head:
            (commit,) = self._git.run_lines("commit-tree", "-m", "Scratch", tree)
            self._git.run("update-ref", "HEAD", commit)
            return True
        tree_line, *other_lines = self._git.run_lines("cat-file", "commit", "HEAD")
        if tree_line == f"tree {tree}" and place != "alone":
            return False
        parent_lines = list(takewhile(lambda line: line.startswith("parent "), other_lines))
        copied_lines = other_lines[len(parent_lines) :]
        if place == "after":
            parent_lines = [f"parent {head[0]}"]
        elif place == "alone":
            parent_lines = []
        lines = [f"tree {tree}", *parent_lines, *copied_lines]
        (commit,) = self._git.run_lines("hash-object", "-t", "commit", "--literally", "-w", "--stdin", stdin=lines)
        self._git.run("update-ref", "HEAD", commit)
        return True

    def truncate_all_files(self) -> None:
        """Empty every regular tracked file, and commit that."""
        (empty_blob,) = self._git.run_lines("hash-object", "-w", "--stdin")
        index_lines = []
        for line in self._git.run_lines("ls-files", "-z", "--stage"):
            mode, _, _, path = line.replace("\t", " ", 1).split(" ", 3)
            if mode.startswith("100"):  # Neither a symlink nor a submodule.
                index_lines.append(f"{mode} {empty_blob}\t{path}")
        self._git.run("update-index", "-z", "--index-info", stdin=index_lines)
        self._git.run("checkout-index", "--all", "--force", "--index")
        self.commit_changes()

    def remove_all_files(self) -> None:
        """Delete every tracked file, and commit that."""
        (empty_tree,) = self._git.run_lines("mktree")
        self._git.run("read-tree", "--reset", "-u", empty_tree)
        self.commit_changes()

    def drop_history(self) -> None:
        """Replace the history with one commit that has the same files, and delete all branches and tags."""
        self._git.run("checkout", "--quiet", "--detach")
        self.commit_changes("alone")
        deletions = self._git.run_lines("for-each-ref", "--format=delete %(refname)")
        self._git.run("update-ref", "--no-deref", "--stdin", stdin=deletions)
