"""Find the repository that holds a folder, with the first git call of a run."""

from pathlib import Path
from typing import NamedTuple

from tallymark.git.client import Git, GitError
from tallymark.model.errors import CheckError

_OLDEST_GIT = (2, 34)
_CLONE_HINT = "run tallymark inside a clone, or start a repository with `git init`"


class RepositoryLocation(NamedTuple):
    """Where a repository is, and what the same call tells about it."""

    root: Path  # The top of the working tree, or the folder of a bare repository.
    is_shallow: bool
    head: str | None  # None before the first commit.


def locate_repository(folder: Path, *, allow_bare: bool) -> RepositoryLocation:
    """Find the repository that holds a folder. Raise CheckError if there is none, or if git is too old."""
    # A tracked folder can pose as a bare repository, with a configuration that runs programs or grants trust.
    git = Git(folder) if allow_bare else Git(folder, "-c", "safe.bareRepository=explicit")
    problem = f"cannot open a git repository at {folder.absolute()}"
    try:
        is_bare = allow_bare and git.run_lines("rev-parse", "--is-inside-work-tree") == ["false"]
        root_option = "--absolute-git-dir" if is_bare else "--show-toplevel"
        query = ("--is-shallow-repository", root_option, "--absolute-git-dir", "--verify", "--quiet", "HEAD")
        lines = git.run_lines_noting_version("rev-parse", *query, ok_codes=(0, 1))
    except GitError as error:
        raise CheckError(f"{problem}: {error.reason}", error.remedy or _CLONE_HINT) from error
    _require_supported_version(git)
    shallow, root, git_folder, *head = lines
    if not allow_bare and folder.resolve().is_relative_to(git_folder):  # Before 2.38, git ignores the setting above.
        raise CheckError(f"{problem}: cannot use bare repository '{git_folder}'", _CLONE_HINT)
    return RepositoryLocation(Path(root), shallow == "true", head[0] if head else None)


def _require_supported_version(git: Git) -> None:
    version = git.read_version()
    if version < _OLDEST_GIT:
        message = "this git is {}.{}, and tallymark needs {}.{} or later".format(*version, *_OLDEST_GIT)
        raise CheckError(message, "install a newer git, and put it first on the PATH")
