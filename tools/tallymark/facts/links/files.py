"""Find the file or folder that a link leads to, as GitHub does."""

import posixpath
import unicodedata
from functools import cached_property

from tallymark.model.document import Document, is_markdown, is_notebook
from tallymark.model.errors import CheckError
from tallymark.model.links import Exemption, LinkTarget
from tallymark.parse import files
from tallymark.session.snapshots import Snapshot
from tallymark.syntax.link_targets import split_target
from tallymark.util.regexes import lazy_regex

_LOG4BRAINS_STATIC_FOLDER = "l4b-static/"  # Only a site that Log4brains builds has this folder.
# GitHub gives these anchors to the box and the page in which it shows a README.
_README_PAGE_ANCHORS = frozenset(("readme", "readme-ov-file", "start-of-content", "repo-content-pjax-container"))
_CURSOR_PREFIX = "mdc:"
# Matches the end of `a.py:12`, `a.py:12:5` or `a.py:12-20`. The groups are the lines.
_LINE_SUFFIX = lazy_regex(r":L?([0-9]{1,9})(?::[0-9]{1,9})?(?:[-–]L?([0-9]{1,9}))?$")
_WORD = lazy_regex(r"[\w-]+")
_ONLY_ON_A_SITE = Exemption(
    "can work only on a site that is built from these files", "to have one checked, link to the file itself"
)


def _normalize_spelling(path: str) -> str:
    """Return a form that is the same for paths that differ only in case, Unicode form or the kind of slash."""
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/")


class FileFinder:
    """Resolves link addresses in one snapshot, and remembers the results."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._tree = snapshot.tree
        self._documents: dict[str, Document] = dict(snapshot.record.documents)
        self._targets: dict[tuple[str, bool], LinkTarget | None] = {}

    def find_target(self, source_path: str, target: str) -> LinkTarget | None:
        """Return what a target in the file `source_path` leads to, or None if that is outside the repository."""
        address, anchor = split_target(target)
        if address.startswith(_CURSOR_PREFIX):
            return self._find_cursor_target(source_path, target)
        path = posixpath.join(posixpath.dirname(source_path), address).lstrip("/") if address else source_path
        found = self._find_at_path(path, has_anchor=bool(anchor))
        if found and not found.exists and (suffix := _LINE_SUFFIX.search(address)):
            lines = "-".join(f"L{number}" for number in suffix.groups() if number)
            found = self._find_at_path(path.removesuffix(suffix[0]), has_anchor=True)
            if found and found.line_count is not None:
                return found._replace(anchor=lines, line_suffix=suffix[0])
            if _WORD.fullmatch(address.removesuffix(suffix[0])):
                return None  # A scheme or a host, as in `tel:112` or `localhost:3000`.
            found = self._find_at_path(path, has_anchor=False)
        if found and not found.exists:
            guesses = (f"{found.path}.md", found.path.removesuffix(".md") + ".mdx", posixpath.normpath(address))
            found = found._replace(likely_path=next(filter(self._tree.has_path, guesses), None))
        return found and found._replace(anchor=anchor)

    def _find_cursor_target(self, source_path: str, target: str) -> LinkTarget | None:
        """Return what `mdc:path` leads to. It starts at the folder that has `.cursor`, or at the root."""
        rest = target.removeprefix(_CURSOR_PREFIX).lstrip("/")
        workspace = f"/{source_path}".rpartition("/.cursor/")[0]
        nested = self.find_target(source_path, f"{workspace}/{rest}") if workspace else None
        if nested and nested.exists:
            return nested
        found = self.find_target(source_path, f"/{rest}")
        return found and found._replace(root_prefix=_CURSOR_PREFIX)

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
            return LinkTarget(resolved, exists=False, exemption=_ONLY_ON_A_SITE)
        if resolved not in tree.folders:
            return LinkTarget(
                resolved,
                exists=False,
                similar_path=self._paths_by_spelling.get(_normalize_spelling(resolved)),
                is_untracked=resolved in tree.untracked_paths,
                missing_folder=self._find_missing_folder(resolved),
            )
        # GitHub shows a folder's README under its listing.
        readme = posixpath.join(resolved, "README.md")
        if has_anchor and tree.is_regular_file(readme):
            return self._read_target(readme)
        return LinkTarget(resolved)

    def _find_missing_folder(self, path: str) -> str | None:
        names = path.split("/")
        folders = ("/".join(names[:count]) for count in range(1, len(names)))
        return next((folder for folder in folders if folder not in self._tree.folders), None)

    def read_document(self, path: str) -> Document | None:
        """Return a Markdown file, also one that the record leaves out, or None if it is none or cannot be read."""
        if path not in self._documents and is_markdown(path) and self._tree.is_regular_file(path):
            try:
                self._documents[path] = files.parse_document(path, self._tree.read(path))
            except CheckError:
                return None
        return None if is_notebook(path) else self._documents.get(path)

    def _read_target(self, path: str) -> LinkTarget:
        """Return a file as a target with its anchors and its number of lines, as far as it can be read."""
        document = self.read_document(path)
        try:
            text = document.source.text if document else files.decode_text(self._tree.read(path))
        except CheckError:
            return LinkTarget(path)
        line_count = text.removesuffix("\n").count("\n") + 1 if text else 0
        if not document:
            return LinkTarget(path, line_count=line_count)
        anchors = document.anchors
        if posixpath.basename(path) == "README.md":
            anchors = anchors | _README_PAGE_ANCHORS
        return LinkTarget(path, anchors=anchors, line_count=line_count)

    @cached_property
    def _paths_by_spelling(self) -> dict[str, str]:
        return {_normalize_spelling(path): path for path in (*self._tree.files, *self._tree.folders)}
