"""What each relative link leads to."""

import posixpath
import unicodedata
from functools import cached_property
from urllib.parse import unquote

from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.facts import LinkTarget
from tallymark.model.record import LinkReference
from tallymark.parse import files
from tallymark.session.snapshots import Snapshot

_LOG4BRAINS = "l4b-static/"


def read_link_targets(snapshot: Snapshot) -> dict[LinkReference, LinkTarget]:
    """A link that climbs out of the repository has no target."""
    finder, targets = _Finder(snapshot), {}
    for link in snapshot.record.links:
        address, _, anchor = link.target.partition("#")
        if target := finder.find_target(link.place.path, address.partition("?")[0], bool(anchor)):
            targets[link] = target._replace(anchor=unquote(anchor))
    return targets


def _loosely(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/")


class _Finder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._tree, self._documents = snapshot.tree, snapshot.record.documents
        self._known: dict[tuple[str, bool], LinkTarget | None] = {}

    def find_target(self, source: str, address: str, has_anchor: bool) -> LinkTarget | None:
        path = unquote(address)
        if not path:
            path = source
        else:
            path = path.lstrip("/") if path.startswith("/") else posixpath.join(posixpath.dirname(source), path)
        if (path, has_anchor) not in self._known:
            self._known[path, has_anchor] = self._find(posixpath.normpath(path), has_anchor)
        return self._known[path, has_anchor]

    def _find(self, path: str, has_anchor: bool) -> LinkTarget | None:
        tree = self._tree
        if path.split("/")[0] == "..":
            return None
        resolved = tree.resolve_symlinks(path)
        if resolved is None or tree.is_submodule(resolved):
            return LinkTarget(path)
        if resolved not in tree.files:
            is_a_page = resolved.endswith(".html") and f"{resolved.removesuffix('.html')}.md" in tree.files
            if is_a_page or resolved.startswith(_LOG4BRAINS):
                return LinkTarget(resolved, is_generated=True)
            if resolved not in tree.folders:
                similar, untracked = self._spellings.get(_loosely(resolved)), resolved in tree.untracked_paths
                return LinkTarget(resolved, exists=False, similar_path=similar, is_untracked=untracked)
            # GitHub shows a folder's README under its listing.
            readme = posixpath.join(resolved, "README.md")
            return self._read(readme) if has_anchor and tree.is_regular_file(readme) else LinkTarget(resolved)
        return self._read(resolved) if has_anchor else LinkTarget(resolved)

    def _read(self, path: str) -> LinkTarget:
        try:
            document = self._documents.get(path)
            if document is None and is_markdown(path):
                document = files.parse_document(path, self._tree.read(path))
            text = document.source.text if document else files.decode_text(self._tree.read(path))
        except CheckError:
            return LinkTarget(path)
        lines = text.removesuffix("\n").count("\n") + 1 if text else 0
        box = {"readme"} if posixpath.basename(path) == "README.md" else set()
        return LinkTarget(path, anchors=document.anchors | box if document else None, line_count=lines)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {_loosely(path): path for path in (*self._tree.files, *self._tree.folders)}
