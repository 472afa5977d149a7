"""A tree as it would be once some files are written."""

from collections.abc import Iterable, Iterator, Mapping

from tallymark.git.tree import PLAIN, Blob, Tree, too_large
from tallymark.model import limits
from tallymark.model.errors import Refusal


class DraftTree(Tree):
    """A tree with other contents for some files, or with more files. None removes one."""

    def __init__(self, under: Tree, contents: Mapping[str, bytes | None]) -> None:
        super().__init__(under.repository, {})
        self._under, self._drafts = under, {path: data for path, data in contents.items() if data is not None}
        self._removed = contents.keys() - self._drafts.keys()
        self._take_over()

    def _take_over(self) -> None:
        self.files = self._under.files | dict.fromkeys(self._drafts, Blob(PLAIN, ""))
        for path in self._removed:
            self.files.pop(path, None)
        self.uncommitted = self._under.uncommitted | self._drafts.keys() | self._removed
        self.untracked = self._under.untracked - self._drafts.keys()
        vars(self).pop("folders", None)

    def admit(self, path: str) -> None:
        if path not in self.files:
            self._under.admit(path)
            self._take_over()

    def _link_target(self, path: str) -> str:
        return self._under._link_target(path)

    def stored(self, path: str) -> bytes:
        return self._drafts[path] if path in self._drafts else self._under.stored(path)

    def read_all(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | Refusal]]:
        paths = list(paths)
        for path in filter(self._drafts.__contains__, paths):
            yield path, too_large(path) if len(self._drafts[path]) > limits.FILE_BYTES else self._drafts[path]
        yield from self._under.read_all(path for path in paths if path not in self._drafts)
