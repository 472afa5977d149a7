"""Find the file or folder that each relative link leads to."""

import posixpath
import unicodedata
from functools import cached_property
from urllib.parse import unquote

from tallymark.facts.renames import RenameFinder
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.links import LinkTarget
from tallymark.model.record import LinkReference
from tallymark.parse import files
from tallymark.session.snapshots import Snapshot

_LOG4BRAINS_STATIC_FOLDER = "l4b-static/"  # Only a site that Log4brains builds has this folder.


def read_link_targets(snapshot: Snapshot, renames: RenameFinder) -> dict[LinkReference, LinkTarget]:
    """Return the target of each relative link. A link that leads out of the repository is left out."""
    finder = _LinkTargetFinder(snapshot)
    targets = {}
    for link in snapshot.record.links:
        address, _, anchor = link.target.partition("#")
        address = address.partition("?")[0]
        if target := finder.find_target(link.place.path, address, has_anchor=bool(anchor)):
            targets[link] = target._replace(anchor=unquote(anchor))
    missing = {link: target for link, target in targets.items() if not target.exists and not target.is_untracked}
    new_paths = renames.find_new_paths({target.path for target in missing.values()})
    for link, target in missing.items():
        if target.path in new_paths:
            targets[link] = target._replace(
                renamed_to=finder.find_renamed_target(new_paths[target.path], target.anchor)
            )
    return targets


def _normalize_spelling(path: str) -> str:
    """Return a form that is the same for paths that differ only in case, Unicode form or the kind of slash."""
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/")


class _LinkTargetFinder:
    """Resolves link addresses in one snapshot, and remembers the results."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._tree = snapshot.tree
        self._documents = snapshot.record.documents
        self._targets: dict[tuple[str, bool], LinkTarget | None] = {}

    def find_target(self, source_path: str, address: str, *, has_anchor: bool) -> LinkTarget | None:
        """Return the target of an address in the file `source_path`, or None if it is outside the repository."""
        path = unquote(address)
        if not path:
            path = source_path
        elif path.startswith("/"):
            path = path.lstrip("/")
        else:
            path = posixpath.join(posixpath.dirname(source_path), path)
        return self._find_at_path(path, has_anchor)

    def find_renamed_target(self, new_path: str, anchor: str) -> LinkTarget | None:
        """Return the target that a link with this anchor would have at a new path, or None if there is none."""
        target = self._find_at_path(new_path, has_anchor=bool(anchor))
        return target._replace(anchor=anchor) if target and target.exists else None

    def _find_at_path(self, path: str, has_anchor: bool) -> LinkTarget | None:
        if (path, has_anchor) not in self._targets:
            self._targets[path, has_anchor] = self._resolve_path(posixpath.normpath(path), has_anchor)
        return self._targets[path, has_anchor]

    def _resolve_path(self, path: str, has_anchor: bool) -> LinkTarget | None:
        """Return the target at a path from the repository's root. A file is read only if the link has an anchor."""
        tree = self._tree
        if path.split("/")[0] == "..":
            return None
        resolved = tree.resolve_symlinks(path)
        if resolved is None or tree.is_submodule(resolved):
            return LinkTarget(path)
        if resolved in tree.files:
            return self._read_target(resolved) if has_anchor else LinkTarget(resolved)
        is_rendered_page = resolved.endswith(".html") and f"{resolved.removesuffix('.html')}.md" in tree.files
        if is_rendered_page or resolved.startswith(_LOG4BRAINS_STATIC_FOLDER):
            return LinkTarget(resolved, is_generated=True)
        if resolved not in tree.folders:
            return LinkTarget(
                resolved,
                exists=False,
                similar_path=self._paths_by_spelling.get(_normalize_spelling(resolved)),
                is_untracked=resolved in tree.untracked_paths,
            )
        # GitHub shows a folder's README under its listing.
        readme = posixpath.join(resolved, "README.md")
        if has_anchor and tree.is_regular_file(readme):
            return self._read_target(readme)
        return LinkTarget(resolved)

    def _read_target(self, path: str) -> LinkTarget:
        """Return a file as a target with its anchors and its number of lines, as far as it can be read."""
        try:
            document = self._documents.get(path)
            if document is None and is_markdown(path):
                document = files.parse_document(path, self._tree.read(path))
            text = document.source.text if document else files.decode_text(self._tree.read(path))
        except CheckError:
            return LinkTarget(path)
        line_count = text.removesuffix("\n").count("\n") + 1 if text else 0
        if not document:
            return LinkTarget(path, line_count=line_count)
        anchors = document.anchors
        if posixpath.basename(path) == "README.md":
            anchors = anchors | {"readme"}  # GitHub gives this anchor to the box in which it shows a README.
        return LinkTarget(path, anchors=anchors, line_count=line_count)

    @cached_property
    def _paths_by_spelling(self) -> dict[str, str]:
        return {_normalize_spelling(path): path for path in (*self._tree.files, *self._tree.folders)}
