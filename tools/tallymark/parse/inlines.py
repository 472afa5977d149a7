"""Mistune's inline pass, used to locate a block's code spans, links and HTML, and to render its text as GitHub does."""

import re
import unicodedata
from collections.abc import Iterable, MutableMapping
from typing import Any, NamedTuple

from mistune import InlineParser, InlineState
from mistune.util import unescape

from tallymark.util.regexes import lazy_regex
from tallymark.util.text import replace_lookalikes

InlineToken = dict[str, Any]

# Matches a character that may change how a text is rendered, such as `*` or `&`.
_MARKUP_CHARACTER = lazy_regex(r"[*_`\[<&\\\n]")
# Matches "`code`" or `[text](docs/a.md)`. Otherwise it matches just the character that may start or hide an inline.
_SIMPLE_INLINE = lazy_regex(
    r"[`\[<\\](?:(?<=`)(?P<code>[^` \n][^`\n]*+)`(?!`)"
    r"|(?<=\[)(?<!!\[)(?P<text>[^\]\[`<\\]*+)\]\((?P<url>[A-Za-z0-9_./#:?=%+-]++)\)|)"
)
# Matches "`code`": one line between single backticks, with no space at its start.
_SIMPLE_CODE_SPAN = lazy_regex(r"`(?<!``)[^` \n][^`\n]*+`(?!`)")
# Matches a character that an anchor may have to drop, such as `.` or `é`.
_UNCOMMON_ANCHOR_CHARACTER = lazy_regex(r"[^a-z0-9_ -]")

# Mistune takes quadratic time for nested emphasis, so a text past one of these limits keeps its `*` and `_`.
_MAX_RENDERED_LENGTH = 20_000
_MAX_EMPHASIS_CHARACTERS = 200


class InlineElement(NamedTuple):
    """A code span, a piece of HTML, a link or an image, with its offsets in the block's text."""

    token: InlineToken
    start: int
    end: int
    link_text_end: int = 0  # For a link or an image, the offset of the `]` after its text.


class _LocatingInlineState(InlineState):
    """Mistune's inline state, with the elements that have been found so far."""

    def __init__(self, env: MutableMapping[str, Any]) -> None:
        super().__init__(env)
        self.elements: list[InlineElement] = []


class _LocatingInlineParser(InlineParser):
    """An inline parser that records where each element is. It skips emphasis and line breaks, which change none."""

    state_cls = _LocatingInlineState

    def __init__(self) -> None:
        super().__init__()
        self.rules = [rule for rule in self.rules if rule not in ("emphasis", "linebreak", "softbreak")]
        self.specification["link_close"] = r"\]"

    def parse_method(self, m: re.Match[str], state: _LocatingInlineState) -> int | None:  # type: ignore[override]
        """Apply the rule that matched, and record the element that it made. The state is always a `state_cls`."""
        bracket = state.brackets[-1] if state.brackets else None
        end = super().parse_method(m, state)
        if end:
            token = state.tokens[-1]
            if token["type"] in ("codespan", "inline_html"):
                state.elements.append(InlineElement(token, m.start(), end))
            elif bracket and m.lastgroup == "link_close" and token["type"] != "text":
                opening = "![" if bracket.image else "["
                state.elements.append(InlineElement(token, bracket.start - len(opening), end, link_text_end=m.start()))
        return end

    def finalize_tokens(self, tokens: list[InlineToken], depth: int) -> list[InlineToken]:
        """Skip the step in which mistune pairs up emphasis."""
        return tokens


_LOCATING_PARSER = _LocatingInlineParser()
_FULL_PARSER = InlineParser()


def find_simple_code_spans(text: str) -> list[tuple[int, int]] | None:
    """Return the offsets of a block's code spans, or None if it may have any inline other than simple code spans."""
    if "[" in text or "<" in text or "\\" in text:  # `in` is far quicker than a regular expression.
        return None
    if "`" not in text:
        return []
    spans = [match.span() for match in _SIMPLE_CODE_SPAN.finditer(text)]
    return spans if len(spans) * 2 == text.count("`") else None


def find_inlines(text: str, env: MutableMapping[str, Any]) -> list[InlineElement]:
    """Return the code spans, HTML, links and images of a block. `env` holds mistune's link definitions.

    Most blocks have none, or only simple code spans and links. One search finds those, without mistune.
    """
    elements = []
    for match in _SIMPLE_INLINE.finditer(text):
        if match["code"]:
            elements.append(InlineElement({"type": "codespan", "raw": match["code"]}, *match.span()))
        elif match["url"]:
            token = {"type": "link", "attrs": {"url": match["url"]}}
            elements.append(InlineElement(token, *match.span(), link_text_end=match.end("text")))
        else:
            return find_inlines_with_mistune(text, env)
    return elements


def find_inlines_with_mistune(text: str, env: MutableMapping[str, Any]) -> list[InlineElement]:
    """Return the same elements as `find_inlines`, without its shortcut."""
    state = _LocatingInlineState(env)
    state.src = text
    _LOCATING_PARSER.parse(state)
    return state.elements


def render_text(markdown: str, env: MutableMapping[str, Any] | None = None) -> str:
    """Return inline Markdown as the plain text that a reader sees."""
    if not _MARKUP_CHARACTER.search(markdown) or len(markdown) > _MAX_RENDERED_LENGTH:
        return markdown
    has_too_much_emphasis = markdown.count("*") + markdown.count("_") > _MAX_EMPHASIS_CHARACTERS
    parser = _LOCATING_PARSER if has_too_much_emphasis else _FULL_PARSER
    return _render_tokens(parser(markdown, env or {}))


def _render_tokens(tokens: Iterable[InlineToken]) -> str:
    parts = []
    for token in tokens:
        if token["type"] == "text":
            parts.append(unescape(token["raw"]))
        elif token["type"] == "codespan":
            parts.append(token["raw"])
        elif token["type"] in ("softbreak", "linebreak") or token.get("raw", "").lower().startswith("<br"):
            parts.append("\n")
        elif token["type"] != "image":
            parts.append(_render_tokens(token.get("children", ())))
    return "".join(parts)


def render_one_line(markdown: str) -> str:
    """Return the text that a reader sees, on one line and with single spaces."""
    return " ".join(replace_lookalikes(render_text(markdown)).split())


def render_multiline(markdown: str) -> str:
    """Return the text that a reader sees, with single spaces, keeping the line ends that were typed."""
    lines = replace_lookalikes(render_text(markdown)).strip().split("\n")
    return "\n".join(" ".join(line.split()) for line in lines)


def slugify_heading(text: str) -> str:
    """Return GitHub's anchor for a heading's rendered text, without the number that a repeated anchor gets."""
    kept = _UNCOMMON_ANCHOR_CHARACTER.sub(lambda match: match[0] if _is_kept_in_anchor(match[0]) else "", text.lower())
    return kept.replace(" ", "-")


def _is_kept_in_anchor(character: str) -> bool:
    category = unicodedata.category(character)
    # The symbols that have a letter case are the circled and squared letters.
    return category[0] in "LM" or category in ("Nd", "Nl", "Pc") or character.islower() or character.isupper()
