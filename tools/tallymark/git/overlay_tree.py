"""A tree as it would be once some files are written."""

from collections.abc import Iterable, Iterator, Mapping

from tallymark.git.tree import REGULAR_FILE_MODE, Blob, Tree, build_too_large_error
from tallymark.model import limits
from tallymark.model.errors import CheckError


class OverlayTree(Tree):
    """A tree with other contents for some files, or with more files. None removes one."""

    def __init__(self, under: Tree, contents: Mapping[str, bytes | None]) -> None:
        super().__init__(under.repository, {})
        self._under, self._drafts = under, {path: data for path, data in contents.items() if data is not None}
        self._removed = contents.keys() - self._drafts.keys()
        self._take_over()

    def _take_over(self) -> None:
        self.files = self._under.files | dict.fromkeys(self._drafts, Blob(REGULAR_FILE_MODE, ""))
        for path in self._removed:
            self.files.pop(path, None)
        self.uncommitted_paths = self._under.uncommitted_paths | self._drafts.keys() | self._removed
        self.untracked_paths = self._under.untracked_paths - self._drafts.keys()
        vars(self).pop("folders", None)

    def admit(self, path: str) -> None:
        if path not in self.files:
            self._under.admit(path)
            self._take_over()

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
