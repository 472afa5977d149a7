"""Find the files that an instruction file imports with `@path`."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.model.document import Document, Span, find_span_at
from tallymark.model.statements import Quote
from tallymark.syntax.file_roles import DATA_EXTENSIONS, PROSE_EXTENSIONS, SOURCE_EXTENSIONS, get_extension
from tallymark.util.regexes import lazy_regex

_IMPORTED_EXTENSIONS = PROSE_EXTENSIONS | SOURCE_EXTENSIONS | DATA_EXTENSIONS
# Matches `@docs/style.md` or `@./notes`, at the start of a word, without any punctuation after it.
_IMPORT = lazy_regex(r"@(?<![^\s(*]@)(?P<path>[\w.][\w./+-]{0,300}(?<![.-]))(?![\w/*{<$\[@-]|\.\S)")
# Matches the start of a line that has only list markers, quotes or emphasis, such as `- ` or `1. **`.
_LINE_OPENING = lazy_regex(r"[\s>*_+-]*+(?:[0-9]+[.)][\s*_]*+)?@")
# Matches a path that stands for any other, such as `path/to/file.md`, `your-rules.md`, `docs/NAME.md` or `a/.../b.md`.
_PLACEHOLDER = lazy_regex(
    r"(?:^|/)(?:path/to/|\.\.\./|(?i:your|my|some)[-_]|(?i:foo|bar|file|filename|example|name|x{1,3}|xyz)[./])|NNN|XXX|YYYY"
)
# Matches the words that introduce an example, such as `e.g.` or `Example:`, if no sentence ends after them.
_EXAMPLE_OPENING = lazy_regex(
    r"(?i)\b(?:e\.g\.|(?:for example|for instance|such as|like)\b|(?:example|usage)\W*:)(?!.*\. )"
)
_MAX_CONTEXT_LENGTH = 80


class Import(NamedTuple):
    """An `@path` outside code."""

    quote: Quote  # The path as it is written, without the `@`.
    path: str  # From the repository's root.

    @property
    def possible_paths(self) -> tuple[str, ...]:
        """Its path, and then the written one as read from the root, which is how people often mean it."""
        from_root = posixpath.normpath(self.quote.text)
        if from_root == self.path or from_root.partition("/")[0] in (".", ".."):
            return (self.path,)
        return (self.path, from_root)


def find_imports(document: Document) -> Iterator[Import]:
    """Yield the imports that stay inside the repository. A path needs an extension or a `./`, unlike `@name`."""
    for match in _IMPORT.finditer(document.prose):
        written = match["path"]
        if not written.startswith(("./", "../")) and get_extension(written) not in _IMPORTED_EXTENSIONS:
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(document.path), written))
        if not find_span_at(document.code_spans, match.start()) and path.partition("/")[0] != "..":
            yield Import(Quote(document, Span(*match.span("path"))), path)


def _read_text_before(item: Import) -> str:
    """Return the last characters of the import's line, up to and with its `@`."""
    document, span = item.quote
    start = max(document.source.find_line_start(span.start), span.start - _MAX_CONTEXT_LENGTH)
    return document.prose[start : span.start]


def is_alone_on_line(item: Import) -> bool:
    """Tell whether an import has no other word on its line."""
    document, span = item.quote
    text_after = document.prose[span.end : span.end + _MAX_CONTEXT_LENGTH].partition("\n")[0]
    return bool(_LINE_OPENING.fullmatch(_read_text_before(item))) and not text_after.strip(" *_")


def is_example(item: Import) -> bool:
    """Tell whether an import is a placeholder, or is introduced as an example."""
    return bool(_PLACEHOLDER.search(item.quote.text) or _EXAMPLE_OPENING.search(_read_text_before(item)))
