"""Find the identifiers and flags that a document's code spans name."""

import re
from collections.abc import Container, Iterator

from tallymark.model.statements import SymbolStatement
from tallymark.parse.statements.passages import Passages
from tallymark.util.regexes import lazy_regex

_MAX_SPAN_LENGTH = 300
_MIN_NAME_LENGTH = 4
# Matches `Parser.read(text)`, `a::b`, `$TOKEN`, `<Button />`, `MAX_SIZE=3` or `maxSize: 3`.
_IDENTIFIER = lazy_regex(
    r"(?:await |new |[$@<.]|\$\{)?(?P<qualifier>(?:[A-Za-z_]\w*+(?:\(\))?(?:\.|::|#|->))*+)(?P<name>[A-Za-z_]\w*+)"
    r"(?P<call>!?(?:<[^()]*>)?\(.*\).*)?(?: ?/?>|\}|<.*>|\[\]|!| ?=.*|: .*)?",
    re.ASCII,
)
# Matches `--dry-run`, `--jobs=4` or `--jobs <n>`.
_FLAG = lazy_regex(r"(?P<name>--[a-z][a-zA-Z0-9]*+(?:[-_][a-zA-Z0-9]++)*+)(?:[= ]\S+)?")
# Matches `<node_type>` or `<API_KEY>`, which stands for a value that the reader fills in.
_PLACEHOLDER = lazy_regex(r"<(?:[a-z0-9_]+|[A-Z0-9_]+)>")
# Matches in a name that no English word is like: `snake_case`, `camelCase`, `HttpClient` or `TIMEOUT`.
_IDENTIFIER_SHAPE = lazy_regex(r"_[A-Za-z]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|^[A-Z][A-Z0-9_]+$")


def find_symbol_statements(passages: Passages, path_starts: Container[int]) -> Iterator[SymbolStatement]:
    """Yield each code span that is one symbol. `path_starts` are the offsets of those that are paths, like `a.py`."""
    for span in passages.code_spans:
        if span.start in path_starts or span.end - span.start > _MAX_SPAN_LENGTH:
            continue
        if name := _parse_last_name(passages.text[span.start : span.end]):
            yield SymbolStatement(passages.quote(span.start, span.end), name)


def _parse_last_name(code: str) -> str | None:
    """Return the flag, or the last name of the identifier, if that is all that the code is."""
    if flag := _FLAG.fullmatch(code):
        return flag["name"]
    match = _IDENTIFIER.fullmatch(code)
    if not match or len(match["name"]) < _MIN_NAME_LENGTH or _PLACEHOLDER.fullmatch(code):
        return None
    is_member_of_type = match["qualifier"][:1].isupper()
    if match["call"] or is_member_of_type or _IDENTIFIER_SHAPE.search(match["name"]):
        return match["name"]
    return None
