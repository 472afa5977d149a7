"""Locate what git and tallymark remember about one working tree, without starting git where that can be avoided."""

import os
from pathlib import Path

from tallymark.git.repository import Repository

JOURNAL_FOLDER = "tallymark-journal"
PENDING_PICKS_FILE = "tallymark-picks"


def locate_state_file(repository: Repository, name: str) -> Path:
    """Return the path of a file or folder in the git folder that belongs to this working tree alone."""
    dot_git = repository.root / ".git"
    if dot_git.is_dir():
        return dot_git / name
    if dot_git.is_file():  # In a linked worktree or a submodule, it has one line: `gitdir: PATH`.
        git_folder = dot_git.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n")
        return repository.root / os.fsdecode(git_folder) / name
    return repository.resolve_git_path(name)
