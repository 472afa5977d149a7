"""Read single files on the default branch of a repository that the record names."""

import os
import posixpath

from tallymark.git.objects import FOLDER_MODE, CommitPath, ObjectReader
from tallymark.git.tree import MAX_SYMLINK_HOPS, SYMLINK_MODE, Blob, raise_if_error
from tallymark.model.errors import CheckError
from tallymark.model.repositories import CitedRepository
from tallymark.session.remotes import Remotes


class RemoteFiles:
    """The files of one commit of a repository. Each method raises CheckError if what it needs cannot be fetched."""

    def __init__(self, repository: CitedRepository, commit: str, reader: ObjectReader) -> None:
        self.repository = repository
        self.commit = commit
        self._reader = reader

    def has_file(self, path: str) -> bool:
        """Tell whether a path from the root is a file, or a symlink that leads to one."""
        entry = self._find(path)
        return entry is not None and entry.is_regular_file

    def read(self, path: str) -> bytes:
        """Return a file's contents, or raise CheckError if there is no such file."""
        entry = self._find(path)
        if not entry or not entry.is_regular_file:
            message = f"{path} is not a file on the default branch of {self.repository.name}"
            raise CheckError(message, "give its path from the root of that repository")
        return self._read_blob(path, entry)

    def list_folder(self, path: str) -> list[str]:
        """List the names in a folder, or none if there is no such folder."""
        entry = self._find(path)
        if not entry or entry.mode != FOLDER_MODE:
            return []
        return list(raise_if_error(self._reader.list_folder(entry.object_id)))

    def _find(self, path: str) -> Blob | None:
        """Return what a path leads to. A symlink is followed only if it is the last name of the path."""
        for _ in range(MAX_SYMLINK_HOPS):
            path = posixpath.normpath(f"./{path}")
            entry = self._find_entry(path)
            if not entry or entry.mode != SYMLINK_MODE:
                return entry
            target = os.fsdecode(self._read_blob(path, entry))
            if target.startswith("/"):
                return None
            path = posixpath.join(posixpath.dirname(path), target)
        return None

    def _find_entry(self, path: str) -> Blob | None:
        return raise_if_error(self._reader.find_path(CommitPath(self.commit, "" if path == "." else path)))

    def _read_blob(self, path: str, blob: Blob) -> bytes:
        return raise_if_error(self._reader.read_file(path, blob))


def open_default_branch(remotes: Remotes, repository: CitedRepository) -> RemoteFiles:
    """Return the files that a repository's default branch has now, or raise CheckError if that is not known.

    With --offline it never is, since the branch may have moved since the cache was filled.
    """
    if error := remotes.find_fetch_error(repository):
        raise error
    for refs in remotes.list_refs(repository):
        if refs.default_tip:
            return RemoteFiles(repository, refs.default_tip, remotes.open_objects(str(refs.git.folder), repository))
    raise CheckError(f"{repository.name} has no default branch", "push a branch to it, or correct its name")
