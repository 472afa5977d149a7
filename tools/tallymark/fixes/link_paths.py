"""Rewrite the path of a relative link after its file or folder was renamed."""

import html
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from tallymark.fixes.paths import rewrite_path
from tallymark.model.document import Document, Link, Span, find_span_at, find_spans_within
from tallymark.model.findings import Edit
from tallymark.model.links import LinkTarget
from tallymark.syntax.file_roles import PROSE_EXTENSIONS, get_extension
from tallymark.syntax.link_targets import split_target
from tallymark.util.regexes import lazy_regex

_RENDERED_EXTENSIONS = PROSE_EXTENSIONS - {"tex", "txt"} | {"csv", "ipynb", "tsv"}
# Matches up to the end of the path in `](a.md#b)`, `](<a b.md>)`, `[name]: a.md` or `src="a.png"`.
_WRITTEN_PATH = lazy_regex(
    r"(?i)(?:\]\(|(?P<definition>\]:)|\b(?:href|src|poster)\s*+=)\s*+(?:"
    r"<(?P<angled>[^<>#?\n]++)|\"(?P<double>[^\"#?\n]++)|'(?P<single>[^'#?\n]++)|"
    r"(?P<bare>(?:\\\S|\([^\s()#?]*+\)|[^\s()<>#?])++))"
)
# Matches `srcset="a.png 1x, b.png 2x"`. The group is its value.
_SRCSET = lazy_regex(r"""(?i)\ssrcset\s*+=\s*+["']([^"']*+)""")
# Matches `a.png` or `2x` in such a value, or a bare URL up to its query or anchor.
_LISTED_PATH = lazy_regex(r"[^\s,#?<>]+")
# Matches a label that is one word with a dot or a slash, such as "[`src/a.py`]" or `[**a.md**]`.
_PATH_LABEL = lazy_regex(r"\[[*`]*+(?P<path>[\w-]*+[./][\w./-]*+)[*`]*+\]")
# Matches the backslash in `\(`.
_ESCAPING_BACKSLASH = lazy_regex(r"\\(?=[^\w\s]|_)")
# Matches a character that cannot stand for itself in a link's path, such as a space or `#`.
_RESERVED_CHARACTER = lazy_regex(r"[\x00-\x20\x7f\"#%&'()<>?:\\`|]")


class _WrittenPath(NamedTuple):
    """The path of a link's target as it is spelled, without its query and its anchor."""

    text: str
    span: Span
    is_delimited: bool  # It is in angle brackets or quotes, where it may have spaces.
    is_in_definition: bool = False


def format_line_anchor(target: LinkTarget) -> str:
    """Return the end of a link to a target's lines. GitHub shows those of a rendered file only with `?plain=1`."""
    query = "?plain=1" if get_extension(target.path) in _RENDERED_EXTENSIONS else ""
    return f"{query}#{target.anchor}"


def rewrite_link_path(document: str, written: str, new_path: str) -> str:
    """Return the new path as a link in the document names it, with the same start and end as the `written` one."""
    path = posixpath.relpath(f"/{new_path}", f"/{posixpath.dirname(document)}")
    if written.startswith("/"):
        path = f"/{new_path}"
    elif written.startswith("./") and path.partition("/")[0] not in (".", ".."):
        path = f"./{path}"
    return f"{path}/" if written.endswith("/") else path


def is_in_definition_name(document: Document, span: Span) -> bool:
    """Tell whether a span is in a link such as `[name]` or `[name][]`, which finds its definition by that text."""
    text = document.source.text
    line_start = document.source.find_line_start(span.start)
    for link in document.find_links_in(Span(line_start, span.start)):
        has_separate_name = "][" in text[span.end : link.span.end].removesuffix("[]")
        if link.label and link.span.end > span.start and not has_separate_name:
            return True
    return False


class LinkRewriter:
    """Builds the edits that point the links of one document at new paths."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._written_paths: dict[Span, _WrittenPath] = {}
        # By decoded path, and by whether they are in a definition.
        self._spans: dict[tuple[str, bool], list[Span]] = defaultdict(list)
        for written in sorted(_find_written_paths(document), key=lambda written: written.span):
            start = written.span.start
            if written.span in self._written_paths or find_span_at(document.code_spans, start):
                continue
            self._written_paths[written.span] = written
            self._spans[_decode(written.text), written.is_in_definition].append(written.span)

    def find_link(self, offset: int, target: str) -> Link | None:
        """Return the link that starts at an offset and has this target."""
        return next(
            (link for link in self._document.find_links_in(Span(offset, offset + 1)) if link.target == target), None
        )

    def edit_target(self, link: Link, new_link_path: str) -> list[Edit]:
        """Return the edits of the link's path, or of its definition. There are none if it cannot be located."""
        return [
            Edit(self._document.path, *span, _encode_like(self._written_paths[span], new_link_path))
            for span in self._find_path_spans(link)
        ]

    def edit_line_suffix(self, link: Link, suffix: str, ending: str) -> list[Edit]:
        """Return the edits that put an ending such as `#L129` in place of a suffix such as `:129`."""
        spans = (span for span in self._find_path_spans(link) if self._written_paths[span].text.endswith(suffix))
        return [Edit(self._document.path, span.end - len(suffix), span.end, ending) for span in spans]

    def _find_path_spans(self, link: Link) -> Sequence[Span]:
        path, _ = split_target(link.target)
        spans = self._spans[path, bool(link.label)]
        return spans if link.label else find_spans_within(spans, link.span)

    def edit_label(self, link: Link, old_path: str, new_path: str) -> list[Edit]:
        """Return the edit of a label that is nothing but the old path, or its end."""
        document = self._document
        label = _PATH_LABEL.match(document.source.text, *link.span)
        if not label or is_in_definition_name(document, Span(*label.span("path"))):
            return []
        link_path, _ = split_target(link.target)
        if label["path"].startswith("../") and label["path"] != link_path:
            return []
        replacement = rewrite_path(document.path, label["path"], old_path, new_path)
        return [Edit(document.path, *label.span("path"), replacement)] if replacement else []


def _find_written_paths(document: Document) -> Iterator[_WrittenPath]:
    """Yield the paths after a link's label or an attribute's name, those in a `srcset`, and those of bare URLs."""
    text = document.source.text
    for match in _WRITTEN_PATH.finditer(text):
        if not document.is_hidden(match.start()):
            style = str(match.lastgroup)
            yield _WrittenPath(match[style], Span(*match.span(style)), style != "bare", bool(match["definition"]))
    for span, target in {link.span: link.target for link in document.links}.items():
        if srcset := _SRCSET.search(text, *span):
            paths = list(_LISTED_PATH.finditer(text, *srcset.span(1)))
        elif text[slice(*span)].strip("<>") == target:
            paths = list(_LISTED_PATH.finditer(text, *span))[:1]
        else:
            continue
        yield from (_WrittenPath(path[0], Span(*path.span()), is_delimited=False) for path in paths)


def _decode(text: str) -> str:
    return unquote(html.unescape(_ESCAPING_BACKSLASH.sub("", text)))


def _encode_like(written: _WrittenPath, path: str) -> str:
    """Spell a path in the style of the written one. A name that both have keeps its spelling."""
    if written.text.startswith("mdc:"):
        return "mdc:" + _encode_like(
            written._replace(text=written.text.removeprefix("mdc:")), path.removeprefix("mdc:")
        )
    spellings = {_decode(name): name for name in written.text.split("/")}
    return "/".join(spellings.get(name) or _encode_name(written, name) for name in path.split("/"))


def _encode_name(written: _WrittenPath, name: str) -> str:
    if "%" in written.text:
        return quote(name, errors="surrogateescape")
    allowed = " ()" if written.is_delimited else ""
    return _RESERVED_CHARACTER.sub(lambda match: quote(match[0], safe=allowed), name)
