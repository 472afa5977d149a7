"""The ways to write a file at a commit: a permalink, and the path after `HASH:`."""

import posixpath
from typing import NamedTuple

from tallymark.model.links import parse_line_anchor
from tallymark.model.record import CitedFile
from tallymark.syntax.link_targets import FILE_URL_PATTERN, split_target
from tallymark.util.regexes import lazy_regex

# Matches `https://github.com/acme/w/blob/1a2b3c4` or `https://codeberg.org/acme/w/src/commit/1a2b3c4`.
_PERMALINK = lazy_regex(rf"{FILE_URL_PATTERN}(?:commit/)?(?P<hash>[0-9a-fA-F]{{7,64}})(?=[/?#]|\Z)")
# Matches the `/blob/main/` of a URL in which a later folder only looks like a commit.
_EARLIER_REVISION = lazy_regex(r"/[^/]+/[^/]+/(?:-/)?(?:blob|tree|raw|blame|edit)/")
# Matches the `:src/a.py#L3` or the `:"my notes.md"` after a hash.
_PATH_AFTER_REVISION = lazy_regex(
    r""":(?:(?P<quote>["'])(?P<quoted>[^"'\n]{1,1024})(?P=quote)"""
    r"|(?P<bare>(?:\\[ _*]|[\w./@+=%$#:~*?<{}\[\]()–-]){1,1024}))"
)
# Matches what ends a sentence, a bracket or an emphasis after a path: `).`, `**,` or the `を見る` of `a.pyを見る`.
_END_OF_SENTENCE = lazy_regex(r"(?:[.:?*_~\])–]++|(?<=[A-Za-z0-9])[\u2e80-\ud7ff]++)\Z")
# Matches the lines at the end of a path: `#L3-L9`, `:12`, `:12-20` or `:12:5`. Any other anchor is dropped.
_LINES_AFTER_PATH = lazy_regex(r"#(?P<anchor>.*)|:L?(?P<first>[0-9]{1,9})(?::[0-9]+)?(?:[-–]L?(?P<last>[0-9]{1,9}))?\Z")
# Matches a path that stands for many, or for one to be filled in: `src/<file>`, `$FILE`, `*.py`, `path/to/a`, `a/...`.
_PLACEHOLDER = lazy_regex(r"[<{*…]|\$[A-Z({]|^\$|(?:^|/)(?:path/to/|\.\.\.)|^(?:path|PATH|file|FILE)\Z")
# Matches the `lines-3:9` by which Bitbucket names lines.
_BITBUCKET_LINES = lazy_regex(r"lines-([0-9]{1,9})(?::([0-9]{1,9}))?")
_ESCAPING_BACKSLASH = lazy_regex(r"\\(?=[ _*])")


class Permalink(NamedTuple):
    """The parts of the URL of a file or a folder at a commit."""

    repository: str  # Such as `github.com/acme/widget`.
    hash: str
    file: CitedFile | None  # None for the root, or for a placeholder.


def parse_permalink(url: str) -> Permalink | None:
    """Return the parts of a permalink, or None if the URL is none."""
    match = _PERMALINK.match(url)
    if not match:
        return None
    repository = (match["address"] or f"github.com/{match['github_name']}").removeprefix("www.")
    if _EARLIER_REVISION.search(f"{repository}/"):
        return None
    path, anchor = split_target(url[match.end() :])
    lines = parse_line_anchor(anchor)
    if bitbucket_lines := _BITBUCKET_LINES.fullmatch(anchor):
        lines = tuple(int(number) for number in bitbucket_lines.groups() if number)
    return Permalink(repository, match["hash"], _make_cited_file(path, lines))


def read_path_after(text: str, offset: int, is_code: bool) -> CitedFile | None:
    """Return the file that `:path` names at an offset, or None. In code, no punctuation of a sentence follows it."""
    match = _PATH_AFTER_REVISION.match(text, offset)
    if not match or text.startswith("…", match.end()):
        return None
    return parse_written_path(match["quoted"] or _strip_punctuation(match["bare"], is_code))


def parse_written_path(written: str) -> CitedFile | None:
    """Return the file and the lines that a text such as `src/a.py:12` names, or None for a placeholder."""
    path = _ESCAPING_BACKSLASH.sub("", written)
    suffix = _LINES_AFTER_PATH.search(path)
    if not suffix:
        return _make_cited_file(path, ())
    lines = tuple(int(number) for number in suffix.group("first", "last") if number)
    return _make_cited_file(path[: suffix.start()], lines or parse_line_anchor(suffix["anchor"] or ""))


def _strip_punctuation(path: str, is_code: bool) -> str:
    """Return a path without what belongs to the text around it, such as the `)` of `$(git show HASH:a.py)`."""
    for opening, closing in "()", "[]":
        if path.count(closing) > path.count(opening):
            path = path.rpartition(closing)[0]
    if is_code or path.endswith(("/...", "/*")):
        return path
    return _END_OF_SENTENCE.sub("", _END_OF_SENTENCE.sub("", path))


def _make_cited_file(path: str, lines: tuple[int, ...]) -> CitedFile | None:
    if _PLACEHOLDER.search(path):
        return None
    path = posixpath.normpath(f"./{path}")
    return None if path == "." else CitedFile(path, lines)
