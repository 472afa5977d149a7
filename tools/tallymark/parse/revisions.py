"""Find what cites a commit or a tag in any document: `name@revision` and `git show HASH:path`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.record import CitedFile
from tallymark.syntax.cited_files import parse_written_path, read_path_after
from tallymark.util.regexes import lazy_regex

# The text before the revision in `acme/widget@1a2b3c4`.
_REPOSITORY_PREFIX = lazy_regex(r"(?<![\w./@-])_*+(?P<name>[\w.-]+(?:/[\w.-]+)*)@`?\Z")
# `@1a2b3c4`, `@v1.2.0`, `@v2-beta.1` or `@1.2.0`, but not `@v1.x`, the start of a host or a pseudo-version of Go.
_REVISION = lazy_regex(
    r"@`?(?P<revision>(?P<hash>[0-9a-fA-F]{4,64}+)"
    r"|(?:v[0-9]++(?:\.[0-9]++)*+|[0-9]++\.[0-9]++\.[0-9]++)(?!\S{0,24}[0-9]{14}-)"
    r"(?:(?:[-+]|\.?(?=(?:a|b|rc|dev|post)[0-9]))[0-9A-Za-z]++(?:[-+.][0-9A-Za-z]++)*+)?+)"
    r"(?![A-Za-z0-9]|[-_.][^\W_]|\.\*)"
)
# `git show 1a2b3c4:`, `git show --no-color "1a2b3c4^:`
_GIT_SHOW = lazy_regex(
    r"git(?<![\w-]git) (?:--no-pager )?show\s++(?:--?[a-z][\w=-]*+\s++)*+(?P<quote>[\"']?)"
    r"(?P<hash>[0-9a-fA-F]{7,64}+)(?P<ancestor>[~^][0-9~^]*+)?(?=:[^\s`])"
)
# The `:my notes/a b.md` that fills the rest of a code span.
_PATH_WITH_SPACES = lazy_regex(r":(?P<path>[\w/-]++ [\w/ -]++\.\w++(?:[#:][\w-]++)?)`+")
_SHELL_LANGUAGES = ("sh", "bash", "zsh", "shell", "console", "shell-session", "powershell")
_MARKDOWN_LANGUAGES = ("markdown", "md", "mdx")
_CONTEXT_LENGTH = 200
_MAX_PATH_LENGTH = 1024


class WrittenRevision(NamedTuple):
    """A hash or a tag in a document, with the repository and the file that are written with it."""

    start: int  # The offset of the repository's name, or else of the revision.
    offset: int  # That of the revision.
    text: str  # The hash or the tag.
    repository: str | None
    file: CitedFile | None
    is_tag: bool = False
    may_be_example: bool = False  # Whether it is in a code block that is not marked as a shell's.


def find_named_revisions(document: Document) -> Iterator[WrittenRevision]:
    """Yield each `name@HASH` and `name@v1.2.0`, whatever the name."""
    prose = document.prose
    for match in _REVISION.finditer(prose):
        start, end = match.span("revision")
        preceding_text = prose[max(0, start - _CONTEXT_LENGTH) : start]
        if prefix := _REPOSITORY_PREFIX.search(preceding_text):
            file = _read_file_after(document, end)
            is_tag = not match["hash"]
            yield WrittenRevision(start - len(prefix[0]), start, match["revision"], prefix["name"], file, is_tag)


def find_shown_revisions(document: Document) -> Iterator[WrittenRevision]:
    """Yield the hash of each `git show HASH:path`, in prose and in code blocks."""
    language_by_fence = {fence.span: fence.info.partition(" ")[0].lower() for fence in document.fences}
    for match in _GIT_SHOW.finditer(document.source.text):
        span = Span(*match.span("hash"))
        fence = find_span_at(document.fence_spans, span.start)
        language = language_by_fence[fence] if fence else None
        is_ignored = any(find_span_at(spans, span.start) for spans in (document.comments, document.generated_spans))
        if is_ignored or language in _MARKDOWN_LANGUAGES:
            continue
        may_be_example = not document.is_prose(span) and language not in _SHELL_LANGUAGES
        file = _read_shown_file(document, match)
        yield WrittenRevision(span.start, span.start, match["hash"], None, file, may_be_example=may_be_example)


def _read_shown_file(document: Document, command: re.Match[str]) -> CitedFile | None:
    """Return the file that `git show` prints, or None if it is of another commit or starts at an unknown folder."""
    text = document.source.text
    end = command.end()
    is_relative = text.startswith(":../", end) or (text.startswith(":./", end) and "/" in document.path)
    if command["ancestor"] or is_relative:
        return None
    if command["quote"]:
        return parse_written_path(text[end + 1 : end + _MAX_PATH_LENGTH].partition(command["quote"])[0])
    return _read_file_after(document, end)


def _read_file_after(document: Document, offset: int) -> CitedFile | None:
    text = document.source.text
    code = find_span_at(document.code_spans, offset)
    if code and (spaced := _PATH_WITH_SPACES.fullmatch(text, offset, code.end)):
        return parse_written_path(spaced["path"])
    is_code = code is not None or not document.is_prose(Span(offset, offset + 1))
    return read_path_after(text if is_code else document.prose, offset, is_code)
