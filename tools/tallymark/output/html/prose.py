"""Showing a record's Markdown as it was typed. Only code and bold are rendered: no link, image or tag takes effect."""

from collections.abc import Iterator

from tallymark.output.html.markup import HtmlContent, Markup, tag
from tallymark.util.regexes import lazy_regex

# A code span on one line, such as "`make test`".
_CODE_SPAN = lazy_regex(r"`(?P<code>[^`\n]++)`")
# A code span, bold text such as `**never**`, or escaped punctuation such as `\*`.
_INLINE_MARKUP = lazy_regex(rf"{_CODE_SPAN.pattern}|\*\*(?P<bold>[^*\n]++)\*\*|\\(?P<escaped>[!-/:-@\[-`{{-~])")
# A line that opens or closes a fenced code block, such as "```sh".
_FENCE_LINE = lazy_regex(r"(?m)^ *+(?:```|~~~).*\n?")
# A newline that only wraps a sentence, as in "the cache is\ncleared daily", and not one before "status: open".
_SOFT_LINE_BREAK = lazy_regex(r"(?<=[^\s|])\n(?![\w-]+:)(?=[a-z`(]|[A-Z][^:\n]{40})")


def render_inline(text: str, is_markdown: bool = False) -> Iterator[HtmlContent]:
    """Yield the text with its code spans rendered, which is all the markup that a finding's message has.

    If `is_markdown`, bold text and backslash escapes are rendered too.
    """
    pattern = _INLINE_MARKUP if is_markdown else _CODE_SPAN
    position = 0
    for match in pattern.finditer(text):
        yield text[position : match.start()]
        if match["code"]:
            yield tag("code", match["code"])
        elif match["bold"]:
            yield tag("b", render_inline(match["bold"], is_markdown))
        else:
            yield match["escaped"]
        position = match.end()
    yield text[position:]


def render_blocks(text: str) -> Iterator[Markup]:
    """Yield an element for each fenced code block, and for the prose between them.

    Wrapped lines of prose are joined, since they would look ragged on a narrow screen.
    """
    for index, part in enumerate(_FENCE_LINE.split(text)):
        block = part.strip("\n")
        if not block:
            continue
        is_inside_fence = index % 2 == 1
        if is_inside_fence:
            yield tag("pre", block)
        else:
            yield tag("div.prose", render_inline(_SOFT_LINE_BREAK.sub(" ", block), is_markdown=True))
