"""What the resolvers of all manifests share: the files of a repository, the source to look for, and workspaces."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tallymark.model.manifests import Declaration
from tallymark.parse.data_files import parse_data_file
from tallymark.parse.files import decode_text_strictly
from tallymark.parse.manifests.docker import strip_registry
from tallymark.util.globs import Glob

# Yields the declarations of a manifest, given its path and its text.
_ManifestReader = Callable[[str, str], Iterable[Declaration]]


class ManifestFiles:
    """The files of one commit or working tree. Each is read and parsed once, however many pins need it."""

    def __init__(
        self,
        read: Callable[[str], bytes | None],
        list_folder: Callable[[str], Iterable[str]],
        is_in_submodule: Callable[[str], bool] = lambda path: False,
    ) -> None:
        """`read` gives None for a missing file. `list_folder` gives at least the names of a folder's folders."""
        self._read = read
        self.list_folder = list_folder
        self.is_in_submodule = is_in_submodule
        self._texts: dict[str, str | None] = {}
        self._data: dict[str, Any] = {}
        self._declarations: dict[tuple[_ManifestReader, str], tuple[Declaration, ...]] = {}

    def read_text(self, path: str) -> str | None:
        """Return a file's text, or None if the repository has no such file."""
        if path not in self._texts:
            is_outside = f"{path}/".startswith(("/", "../"))
            data = None if is_outside else self._read(path)
            self._texts[path] = None if data is None else decode_text_strictly(path, data)
        return self._texts[path]

    def read_data(self, path: str) -> Any:
        """Return the data of a TOML, JSON or YAML file. A file that is missing or blank gives an empty table."""
        if path not in self._data:
            text = self.read_text(path)
            self._data[path] = (text and parse_data_file(path, text)) or {}
        return self._data[path]

    def read_declarations(self, read: _ManifestReader, path: str) -> tuple[Declaration, ...]:
        """Return all that a reader finds in a file. A missing file declares nothing."""
        if (read, path) not in self._declarations:
            text = self.read_text(path)
            self._declarations[read, path] = () if text is None else tuple(read(path, text))
        return self._declarations[read, path]


class SourceQuery(NamedTuple):
    """A pin's file and SOURCE, with access to the other files of its repository."""

    files: ManifestFiles
    path: str
    source: str
    record_folder: str = ""  # The folder of the document that has the pin.
    workspace: str | None = None  # The folder after the `#` of `pnpm-lock.yaml#packages/web`.

    @property
    def text(self) -> str:
        return self.files.read_text(self.path) or ""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def read_with(self, read: _ManifestReader, path: str) -> list[Declaration]:
        """Return what a reader finds about the source in this file or another."""
        return self.select(self.files.read_declarations(read, path), path)

    def select(self, declarations: Iterable[Declaration], path: str) -> list[Declaration]:
        """Return the declarations that are about the source, marked with the file that has them."""
        return [item._replace(path=path) for item in declarations if is_for_source(item, self.source)]

    def read_project_version(self, read: _ManifestReader, path: str) -> list[Declaration]:
        """Return the version that a package in this repository gives itself, as that of a dependency on it."""
        own_versions = [item for item in self.files.read_declarations(read, path) if item.role == "project"]
        return [item._replace(role="dependency", path=path) for item in own_versions[:1]]


def is_for_source(declaration: Declaration, source: str) -> bool:
    """Tell whether a declaration names a source, by the rules for names in its ecosystem."""
    written_name = declaration.written_name or declaration.name
    match declaration.ecosystem:
        case "python":
            return is_same_python_name(written_name, source)
        case "npm":
            return written_name == source
        case "cargo":  # A renamed crate goes by its key, so that two versions of it can be told apart.
            return written_name.lower() == source.lower()
        case "docker":
            source = strip_registry(source)
        case "actions":  # `a/b` covers the action `a/b/c`.
            return f"{declaration.name}/".startswith(f"{source.lower()}/")
    return source.lower() in (declaration.name, written_name.lower())


def is_same_python_name(name: str, source: str) -> bool:
    """Tell whether a source is this Python package. The source may have extras, as in `a[b]`."""
    from packaging.utils import canonicalize_name

    return canonicalize_name(name) == canonicalize_name(source.partition("[")[0])


def join_path(folder: str, *parts: str) -> str:
    """Return the path from the repository's root of what is written in a folder. The root itself is empty."""
    path = posixpath.normpath(posixpath.join(folder, *parts))
    return "" if path == "." else path


def list_enclosing_folders(folder: str) -> Iterator[str]:
    """Yield a folder and each one above it, up to the root."""
    yield folder
    while folder.strip("/"):
        folder = posixpath.dirname(folder)
        yield folder


class Workspace(NamedTuple):
    """Several packages under one root folder, whose settings apply to them all."""

    root: str
    patterns: Iterable[str]  # The globs of the members' folders. One that starts with `!` leaves folders out.

    def has_member(self, folder: str) -> bool:
        """Tell whether the package in a folder is the root's own, or one that the patterns take in."""
        matching = [pattern for pattern in self.patterns if self._is_match(pattern.removeprefix("!"), folder)]
        return folder == self.root or (bool(matching) and not any(pattern.startswith("!") for pattern in matching))

    def list_manifests(self, files: ManifestFiles, name: str) -> list[str]:
        """Return the path of each member's manifest, which has this file name. The root's own is not among them."""
        folders: set[str] = set()
        for pattern in self.patterns:
            if not pattern.startswith("!"):
                folders |= _expand_glob(files, join_path(self.root, pattern))
        paths = (join_path(folder, name) for folder in sorted(folders - {self.root}) if self.has_member(folder))
        return [path for path in paths if files.read_text(path) is not None]

    def _is_match(self, pattern: str, folder: str) -> bool:
        # A name is added to both, because a glob with no wildcard would also match every folder below its own.
        return Glob(join_path(self.root, pattern, "?")).matches(join_path(folder, "a"))


def _expand_glob(files: ManifestFiles, pattern: str) -> set[str]:
    """Return the folders that a glob may match. Only the folders on the way are listed, since each may be fetched."""
    folders = {""}
    for segment in pattern.split("/"):
        if segment == "**":
            folders = {below for folder in folders for below in _list_folders_below(files, folder)}
        else:
            children = ((folder, name) for folder in folders for name in files.list_folder(folder))
            folders = {join_path(folder, name) for folder, name in children if fnmatchcase(name, segment)}
    return folders


def _list_folders_below(files: ManifestFiles, top: str) -> list[str]:
    folders = [top]
    for folder in folders:  # The list grows as it is read.
        folders += (join_path(folder, name) for name in files.list_folder(folder) if name != "node_modules")
    return folders
