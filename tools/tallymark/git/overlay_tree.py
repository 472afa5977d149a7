"""A tree as it would be once some files are written."""

from collections.abc import Iterable, Iterator, Mapping

from tallymark.git.tree import REGULAR_FILE_MODE, Blob, Tree, build_too_large_error
from tallymark.model import limits
from tallymark.model.errors import CheckError


class OverlayTree(Tree):
    """Another tree with some files changed or added, in memory only. None in `contents` removes a file."""

    def __init__(self, base: Tree, contents: Mapping[str, bytes | None]) -> None:
        self._base = base
        self._contents = contents
        self._written = {path: data for path, data in contents.items() if data is not None}
        files = base.files | dict.fromkeys(self._written, Blob(REGULAR_FILE_MODE, ""))
        for path in contents.keys() - self._written.keys():
            files.pop(path, None)
        super().__init__(base.repository, files)
        self.uncommitted_paths = base.uncommitted_paths | contents.keys()
        self.untracked_paths = base.untracked_paths - self._written.keys()

    def with_untracked(self, paths: Iterable[str]) -> "OverlayTree":
        """Return the same overlay on a base tree that also has these untracked files."""
        base = self._base.with_untracked(path for path in paths if path not in self.files)
        return self if base is self._base else OverlayTree(base, self._contents)

    def _read_link_target(self, path: str) -> str:
        return self._base._read_link_target(path)

    def read_as_stored(self, path: str) -> bytes:
        """Return a file's contents from the overlay, or else as git stores them."""
        if path in self._written:
            return self._written[path]
        return self._base.read_as_stored(path)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        """Yield each path with its contents or its read error. The files of the overlay come first."""
        base_paths = []
        for path in list(paths):
            if path not in self._written:
                base_paths.append(path)
            elif len(self._written[path]) > limits.MAX_FILE_BYTES:
                yield path, build_too_large_error(path)
            else:
                yield path, self._written[path]
        yield from self._base.read_all(base_paths)
