"""A record's Markdown, shown as it was typed but for code and bold. No link, image or tag of it takes effect."""

from collections.abc import Iterator

from tallymark.output.html.markup import HtmlContent, Markup, tag
from tallymark.util.regexes import lazy_regex

_CODE = lazy_regex(r"`([^`\n]++)`")
_MARKDOWN = lazy_regex(rf"{_CODE.pattern}|\*\*([^*\n]++)\*\*|\\([!-/:-@\[-`{{-~])")
_FENCE = lazy_regex(r"(?m)^ *+(?:```|~~~).*\n?")
# A line end that only wraps a sentence, and would leave ragged lines on a narrow screen.
_WRAP = lazy_regex(r"(?<=[^\s|])\n(?![\w-]+:)(?=[a-z`(]|[A-Z][^:\n]{40})")


def render_inline(text: str, markdown: bool = False) -> Iterator[HtmlContent]:
    """A message has only code spans."""
    at = 0
    for match in (_MARKDOWN if markdown else _CODE).finditer(text):
        yield text[at : match.start()]
        yield (
            tag("code", match[1]) if match[1] else tag("b", render_inline(match[2], markdown)) if match[2] else match[3]
        )
        at = match.end()
    yield text[at:]


def render_blocks(text: str) -> Iterator[Markup]:
    for index, part in enumerate(_FENCE.split(text)):
        if part := part.strip("\n"):
            yield (
                tag("pre", part) if index % 2 else tag("div.prose", render_inline(_WRAP.sub(" ", part), markdown=True))
            )
