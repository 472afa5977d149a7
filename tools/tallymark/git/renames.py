"""Ask git which files were renamed."""

from tallymark.git.repository import Repository
from tallymark.model.errors import CheckError
from tallymark.model.limits import MAX_RENAME_CANDIDATES

# Empty files are all alike, so they are never paired.
_OPTIONS = ("-r", "-z", "--name-status", "--diff-filter=R", "--no-rename-empty", f"-l{MAX_RENAME_CANDIDATES}")


def find_renames(repository: Repository, old_commit: str, new_commit: str | None) -> dict[str, str]:
    """Return the new path of each file that was renamed between two commits, or since a commit in the working tree."""
    command = ("diff-tree", old_commit, new_commit) if new_commit else ("diff-index", old_commit)
    try:
        fields = repository.git.run_lines(command[0], *_OPTIONS, "-M", *command[1:], "--")
    except CheckError:  # The clone lacks the contents of a file. An unchanged file is recognised without them.
        fields = repository.git.run_lines(command[0], *_OPTIONS, "-M100%", *command[1:], "--")
    return dict(zip(fields[1::3], fields[2::3], strict=True))
