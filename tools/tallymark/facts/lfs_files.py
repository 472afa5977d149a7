"""Keep the pointer of a file in Git LFS from being taken for its contents.

Commands and queries see the pointer, since that is all that CI's default clone and `verify` have.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tallymark.git.disk_state import is_lfs_pointer
from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.session.snapshots import Snapshot

if TYPE_CHECKING:
    from tallymark.session.command_files import CommandFiles


def find_lfs_file_read_by(files: "CommandFiles", snapshot: Snapshot) -> str | None:
    """Return a file of Git LFS that a command is about: one that it names, or one of a folder that has no others."""
    patterns = files.read | files.listed if files.may_read_any_file else files.read
    if not patterns or not snapshot.uses_filters:
        return None
    for pattern in sorted(patterns):
        paths = files.list_files([pattern])
        if are_all_in_lfs(paths, snapshot):
            return paths[0]
    return None


def are_all_in_lfs(paths: Sequence[str], snapshot: Snapshot) -> bool:
    """Tell whether there are paths, and git stores a pointer for each."""
    tree = snapshot.tree
    if not paths or not all(map(tree.is_regular_file, paths)):
        return False
    # Most sets are settled by their first file.
    return all(is_lfs_pointer(data) for group in (paths[:1], paths[1:]) for data in _read_as_stored(tree, group))


def _read_as_stored(tree: Tree, paths: Sequence[str]) -> Iterator[bytes | CheckError]:
    stored_paths = [path for path in paths if tree.files[path].object_id]
    yield from (data for _, data in Tree(tree.repository, tree.files).read_all(stored_paths))
    for path in paths:
        if not tree.files[path].object_id:
            try:
                yield tree.read_as_stored(path)
            except CheckError as error:
                yield error


def build_lfs_error(path: str) -> CheckError:
    """Return the error for a row that needs the contents of a file in Git LFS."""
    message = f"it reads {path}, which is in Git LFS, so a reader may have only its pointer"
    hint = f"put file:{path} in a NEEDS column, and the row runs wherever the contents are checked out"
    return CheckError(message, hint, status="pending")
