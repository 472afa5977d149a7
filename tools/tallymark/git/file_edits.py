"""List what many commits did to a few paths, with one call to git."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tallymark.git.repository import Repository
from tallymark.git.tree import Blob
from tallymark.git.walk import Commit


class FileEdit(NamedTuple):
    """One commit's change to one file."""

    path: str
    old: Blob | None  # None if the file was added.
    new: Blob | None  # None if it was deleted.


def read_file_edits(
    repository: Repository, commits: Sequence[Commit], paths: Iterable[str]
) -> dict[str, list[FileEdit]]:
    """Return the edits at or under the paths since each commit's first parent. A commit with none is left out.

    With no paths, every file counts.
    """
    if not commits:
        return {}
    comparisons = (" ".join([commit.hash, *commit.parents[:1]]) for commit in commits)
    options = ("--stdin", "--root", "--no-renames", "-r", "-z")
    output = repository.git.run("diff-tree", *options, "--", *paths, stdin=comparisons, stdin_terminator="\n")
    # Git prints a commit's hash, and then two fields for each file: `:MODE MODE HASH HASH STATUS`, and the path.
    fields = iter(output.decode(errors="surrogateescape").split("\0")[:-1])
    edits_by_commit: dict[str, list[FileEdit]] = {}
    edits: list[FileEdit] = []
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, old_id, new_id, status = field[1:].split(" ")
            old = None if status == "A" else Blob(old_mode, old_id)
            new = None if status == "D" else Blob(new_mode, new_id)
            edits.append(FileEdit(next(fields), old, new))
        else:
            edits = edits_by_commit[field] = []
    return edits_by_commit
