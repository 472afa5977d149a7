"""Look up the version or the digest of a pinned file, in this repository or on the default branch of another."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tallymark.facts.pin_patterns import match_version
from tallymark.git.tree import Tree
from tallymark.model.errors import CheckError
from tallymark.model.facts import PinLookup
from tallymark.model.repositories import CitedRepository
from tallymark.model.rows import Pin
from tallymark.parse.files import decode_text_strictly
from tallymark.parse.manifests.readers import find_format, is_lock_file
from tallymark.session.snapshots import Snapshot
from tallymark.util.digests import compute_sha256

if TYPE_CHECKING:
    from tallymark.parse.manifests.sources import ManifestFiles
    from tallymark.session.remote_files import RemoteFiles


class PinnedFiles:
    """Looks up the pins of one snapshot. They share each manifest that is read."""

    def __init__(self, snapshot: Snapshot, resolve_repository: Callable[[Pin], CitedRepository]) -> None:
        self._resolve_repository = resolve_repository
        self._snapshot = snapshot
        self._tree = snapshot.tree
        self._remote_files: dict[CitedRepository, tuple[RemoteFiles, ManifestFiles]] = {}

    def look_up(self, pin: Pin) -> PinLookup:
        """Return what the pin's file has, or raise CheckError if it cannot be read."""
        where = pin.where.text
        if where in self._tree.files:  # Its name may have a `:` or a `#`.
            return self._look_up_tracked_file(pin, where, workspace=None)
        path, workspace = _split_workspace(where.rpartition(":")[2])
        if pin.kind == "remote":
            repository = self._resolve_repository(pin)
            if not repository.is_this_repository:
                return self._look_up_remote_file(pin, repository, path, workspace)
        return self._look_up_tracked_file(pin, path, workspace)

    def _look_up_tracked_file(self, pin: Pin, path: str, workspace: str | None) -> PinLookup:
        path = self._tree.require_tracked_file(path)
        sha256 = compute_sha256(self._tree.read_as_stored(path)) if pin.sha256.text else None
        if _should_read_declarations(pin, path):
            lookup = _check_manifest(self._tracked_manifests, pin, path, pin.key.folder, workspace)
            return lookup._replace(sha256=sha256)
        return self._match(pin, path, self._tree.read)._replace(sha256=sha256)

    def _look_up_remote_file(
        self, pin: Pin, repository: CitedRepository, path: str, workspace: str | None
    ) -> PinLookup:
        files, manifests = self._open_remote_files(repository)
        path = posixpath.normpath(path.strip().lstrip("/"))
        data = files.read(path)
        sha256 = compute_sha256(data) if pin.sha256.text else None
        if _should_read_declarations(pin, path):
            return _check_manifest(manifests, pin, path, "", workspace)._replace(sha256=sha256)
        return self._match(pin, path, lambda _: data)._replace(sha256=sha256)

    def _match(self, pin: Pin, path: str, read: Callable[[str], bytes]) -> PinLookup:
        """Return what the pin's MATCH finds in a file that is not read as a manifest. A SHA256 may stand alone."""
        if pin.match.text:
            return match_version(pin, path, decode_text_strictly(path, read(path)), self._snapshot.config.timeout)
        if pin.sha256.text:
            return PinLookup()
        hint = r"add a MATCH column with a regex whose first group is the version, such as `version = (\S+)`"
        raise CheckError(f"tallymark does not know how {path} gives a version", hint)

    @cached_property
    def _tracked_manifests(self) -> "ManifestFiles":
        from tallymark.parse.manifests.sources import ManifestFiles

        return ManifestFiles(
            read=partial(_read_if_tracked, self._tree),
            list_folder=lambda folder: self._names_by_folder[folder],
            is_in_submodule=lambda path: self._tree.is_submodule(self._tree.resolve_symlinks(path) or ""),
        )

    @cached_property
    def _names_by_folder(self) -> dict[str, list[str]]:
        """The names of the folders in each folder."""
        names = defaultdict(list)
        for folder in sorted(self._tree.folders - {""}):
            parent, _, name = folder.rpartition("/")
            names[parent].append(name)
        return names

    def _open_remote_files(self, repository: CitedRepository) -> tuple["RemoteFiles", "ManifestFiles"]:
        from tallymark.parse.manifests.sources import ManifestFiles
        from tallymark.session.remote_files import open_default_branch

        if repository not in self._remote_files:
            files = open_default_branch(self._snapshot.remotes, repository)
            manifests = ManifestFiles(
                lambda path: files.read(path) if files.has_file(path) else None, files.list_folder
            )
            self._remote_files[repository] = files, manifests
        return self._remote_files[repository]


def _split_workspace(where: str) -> tuple[str, str | None]:
    """Return the path and the workspace in a text such as `yarn.lock#packages/web`. Only a lock file has one."""
    path, separator, workspace = where.partition("#")
    return (path, workspace) if separator and is_lock_file(path) else (where, None)


def _should_read_declarations(pin: Pin, path: str) -> bool:
    """Tell whether a pin is compared with the versions that its file declares.

    A file such as a Dockerfile may be pinned whole by its digest, and then SOURCE and VERSION are only labels.
    """
    manifest_format = find_format(path)
    if pin.match.text or not manifest_format:
        return False
    return not pin.sha256.text or manifest_format.is_read_beside_digest


def _check_manifest(files: "ManifestFiles", pin: Pin, path: str, folder: str, workspace: str | None) -> PinLookup:
    from tallymark.facts.manifests import check_source
    from tallymark.parse.manifests.sources import SourceQuery

    query = SourceQuery(files, path, pin.source, record_folder=folder, workspace=workspace)
    return check_source(query, pin.version.text)


def _read_if_tracked(tree: Tree, path: str) -> bytes | None:
    resolved = tree.resolve_symlinks(path)
    return tree.read(resolved) if resolved and tree.is_regular_file(resolved) else None
