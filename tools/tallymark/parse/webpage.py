"""Extract the visible text of a web page."""

from contextlib import suppress
from html.parser import HTMLParser

_INLINE_TAGS = frozenset(("a", "abbr", "b", "code", "em", "i", "kbd", "mark", "small", "span", "strong", "tt", "wbr"))
_INVISIBLE_TAGS = ("script", "style", "template")
# What a tag adds to the collected text.
_INLINE_BOUNDARY = ""
_BLOCK_BOUNDARY = "\0"


def extract_page_text(html: str) -> str:
    """Return the text that a reader sees on a page, with one line for each block."""
    parser = _PageTextParser()
    with suppress(AssertionError):  # html.parser raises this for a malformed `<![` section.
        parser.feed(html)
        parser.close()
    blocks = "".join(parser.parts).split(_BLOCK_BOUNDARY)
    lines = (" ".join(block.split()) for block in blocks)
    return "\n".join(filter(None, lines))


class _PageTextParser(HTMLParser):
    """Collects a page's visible text in `parts`, with a boundary for each tag."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._invisible_depth = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _INVISIBLE_TAGS:
            self._invisible_depth += 1
        self._add_boundary(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _INVISIBLE_TAGS and self._invisible_depth:
            self._invisible_depth -= 1
        self._add_boundary(tag)

    def handle_data(self, data: str) -> None:
        if self._invisible_depth:
            return
        # A style sheet sets two labels apart, as in `<b>v2</b><b>Latest</b>`. But `<b>v0</b><b>.2</b>` is one word.
        if self.parts[-2:] == [_INLINE_BOUNDARY, _INLINE_BOUNDARY] and data[:1].isalpha():
            self.parts.append(" ")
        self.parts.append(data)

    def _add_boundary(self, tag: str) -> None:
        self.parts.append(_INLINE_BOUNDARY if tag in _INLINE_TAGS else _BLOCK_BOUNDARY)
