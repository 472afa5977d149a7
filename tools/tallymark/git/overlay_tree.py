"""A tree as it would be once some files are written."""

from collections.abc import Iterable, Iterator, Mapping

from tallymark.git.tree import REGULAR_FILE_MODE, Blob, Tree, build_too_large_error
from tallymark.model import limits
from tallymark.model.errors import CheckError


class OverlayTree(Tree):
    """A tree with other contents for some files, or with more files. None removes one."""

    def __init__(self, under: Tree, contents: Mapping[str, bytes | None]) -> None:
        self._under, self._contents_by_path = under, contents
        self._drafts = {path: data for path, data in contents.items() if data is not None}
        files = under.files | dict.fromkeys(self._drafts, Blob(REGULAR_FILE_MODE, ""))
        for path in contents.keys() - self._drafts.keys():
            files.pop(path, None)
        super().__init__(under.repository, files)
        self.uncommitted_paths = under.uncommitted_paths | contents.keys()
        self.untracked_paths = under.untracked_paths - self._drafts.keys()

    def with_untracked(self, paths: Iterable[str]) -> "OverlayTree":
        under = self._under.with_untracked(path for path in paths if path not in self.files)
        return self if under is self._under else OverlayTree(under, self._contents_by_path)

    def _link_target(self, path: str) -> str:
        return self._under._link_target(path)

    def read_as_stored(self, path: str) -> bytes:
        return self._drafts[path] if path in self._drafts else self._under.read_as_stored(path)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | CheckError]]:
        paths = list(paths)
        for path in filter(self._drafts.__contains__, paths):
            yield (
                path,
                build_too_large_error(path) if len(self._drafts[path]) > limits.MAX_FILE_BYTES else self._drafts[path],
            )
        yield from self._under.read_all(path for path in paths if path not in self._drafts)
