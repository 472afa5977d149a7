"""The text that a reader sees on a web page, with a line for each block."""

from contextlib import suppress
from html.parser import HTMLParser

_INLINE_TAGS = frozenset(("a", "abbr", "b", "code", "em", "i", "kbd", "mark", "small", "span", "strong", "tt", "wbr"))
_UNSEEN_TAGS = ("script", "style", "template")
_BLOCK_END = "\0"


def extract_page_text(html: str) -> str:
    parser = _Text()
    with suppress(AssertionError):  # How html.parser refuses a malformed `<![` section.
        parser.feed(html)
        parser.close()
    lines = (" ".join(line.split()) for line in "".join(parser.parts).split(_BLOCK_END))
    return "\n".join(filter(None, lines))


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in _UNSEEN_TAGS
        self.parts.append("" if tag in _INLINE_TAGS else _BLOCK_END)

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN_TAGS))
        self.parts.append("" if tag in _INLINE_TAGS else _BLOCK_END)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            # A style sheet sets two labels apart, as in `<b>v2</b><b>Latest</b>`. `<b>v0</b><b>.2</b>` is one word.
            self.parts += [" ", data] if self.parts[-2:] == ["", ""] and data[:1].isalpha() else [data]
