"""A record's Markdown, shown as it was typed but for code and bold. No link, image or tag of it takes effect."""

from collections.abc import Iterator

from tallymark.output.html.markup import Content, Markup, tag
from tallymark.util.regexes import regex

_CODE = regex(r"`([^`\n]++)`")
_MARKDOWN = regex(rf"{_CODE.pattern}|\*\*([^*\n]++)\*\*|\\([!-/:-@\[-`{{-~])")
_FENCE = regex(r"(?m)^ *+(?:```|~~~).*\n?")
# A line end that only wraps a sentence, and would leave ragged lines on a narrow screen.
_WRAP = regex(r"(?<=[^\s|])\n(?![\w-]+:)(?=[a-z`(]|[A-Z][^:\n]{40})")


def inline(text: str, markdown: bool = False) -> Iterator[Content]:
    """A message has only code spans."""
    at = 0
    for match in (_MARKDOWN if markdown else _CODE).finditer(text):
        yield text[at : match.start()]
        yield tag("code", match[1]) if match[1] else tag("b", inline(match[2], markdown)) if match[2] else match[3]
        at = match.end()
    yield text[at:]


def blocks(text: str) -> Iterator[Markup]:
    for index, part in enumerate(_FENCE.split(text)):
        if part := part.strip("\n"):
            yield tag("pre", part) if index % 2 else tag("div.prose", inline(_WRAP.sub(" ", part), markdown=True))
