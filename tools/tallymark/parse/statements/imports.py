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


class Import(NamedTuple):
    """An `@path` outside code."""

    quote: Quote  # The path as it is written, without the `@`.
    path: str  # From the repository's root.


def find_imports(document: Document) -> Iterator[Import]:
    """Yield the imports that stay inside the repository. A path needs an extension or a `./`, unlike `@name`."""
    for match in _IMPORT.finditer(document.prose):
        written = match["path"]
        if not written.startswith(("./", "../")) and get_extension(written) not in _IMPORTED_EXTENSIONS:
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(document.path), written))
        if not find_span_at(document.code_spans, match.start()) and path.partition("/")[0] != "..":
            yield Import(Quote(document, Span(*match.span("path"))), path)
