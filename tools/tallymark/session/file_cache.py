"""Results that snapshots share, so that a file which two of them have is read only once."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, cached_property
from typing import Any, TypeVar

from tallymark.git.tree import Tree
from tallymark.model.document import Document
from tallymark.model.errors import CheckError

_Result = TypeVar("_Result")


class FileCache:
    """Parsed documents, and anything else that was computed from one file's contents."""

    def __init__(self) -> None:
        self._results: dict[Hashable, dict[Hashable, Any]] = {}

    @cached_property
    def parse(self) -> Callable[[str, bytes], Document]:
        """A Markdown parser that remembers its result for each path and contents."""
        from tallymark.parse.files import parse_document

        return cache(parse_document)

    def get_results(self, purpose: Hashable) -> dict[Hashable, Any]:
        """Return the results that were stored for one purpose. The caller may add to them."""
        return self._results.setdefault(purpose, {})

    def compute_per_file(
        self, tree: Tree, paths: Iterable[str], purpose: Hashable, compute: Callable[[str, bytes | CheckError], _Result]
    ) -> dict[str, _Result]:
        """Return `compute(path, contents)` for each path, reusing earlier results with the same `purpose` and blob."""
        results = self.get_results(purpose)
        blobs = {path: tree.files[path] for path in paths}
        unread = [path for path, blob in blobs.items() if not blob.object_id or (path, blob) not in results]
        for path, data in tree.read_all(unread):
            results[path, blobs[path]] = compute(path, data)
        return {path: results[path, blob] for path, blob in blobs.items()}
