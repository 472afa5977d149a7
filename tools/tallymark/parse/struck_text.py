"""Recognize text that is struck out, as in `~~D1~~` or `<del>D1</del>`."""

from tallymark.model.document import Document, find_span_at
from tallymark.util.regexes import lazy_regex

# `~~D1~~`, `<s>D1</s>`. Tags are blanked out in the prose, so this is matched against the source.
_STRUCK_PATTERN = r"~~[^~]{1,400}~~|<(?:del|s|strike)>[^<]{1,400}</(?:del|s|strike)>"
_STRUCK = lazy_regex(_STRUCK_PATTERN)
# Struck-out items of a list, with what follows them: ` ~~D1~~, `, `~~D1~~ → now `.
_STRUCK_ITEMS = lazy_regex(rf"(?:[ *_]*+(?:{_STRUCK_PATTERN})[ *_,;/→]*+(?:(?:and|now|->) )?)*+")
_MAX_STRUCK_LENGTH = 420


def is_struck_out(document: Document, offset: int) -> bool:
    """Tell whether an offset is in text that is struck out."""
    block = find_span_at(document.blocks, offset)
    start = max(block.start - len("<strike>") if block else 0, offset - _MAX_STRUCK_LENGTH, 0)
    matches = _STRUCK.finditer(document.source.text, start, offset + _MAX_STRUCK_LENGTH)
    return any(match.start() <= offset < match.end() for match in matches)


def skip_struck_items(document: Document, start: int, end: int) -> int:
    """Return the offset after any struck-out items of a list that begin at `start`."""
    items = _STRUCK_ITEMS.match(document.source.text, start, end)
    return items.end() if items else start
