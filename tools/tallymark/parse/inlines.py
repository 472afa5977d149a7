"""Mistune's inline pass: where the code, links and HTML of a block are, and the text that GitHub shows."""

import re
import unicodedata
from collections.abc import Iterable, MutableMapping
from typing import Any, NamedTuple

from mistune import InlineParser, InlineState
from mistune.util import unescape

from tallymark.util.regexes import lazy_regex
from tallymark.util.text import replace_lookalikes

InlineToken = dict[str, Any]

_MARKUP = lazy_regex(r"[*_`\[<&\\\n]")
# The last choice is any other character that can start or hide an inline.
_PLAIN_INLINES = lazy_regex(
    r"[`\[<\\](?:(?<=`)(?P<code>[^` \n][^`\n]*+)`(?!`)"
    r"|(?<=\[)(?<!!\[)(?P<text>[^\]\[`<\\]*+)\]\((?P<url>[A-Za-z0-9_./#:?=%+-]++)\)|)"
)
_PLAIN_CODE = lazy_regex(r"`(?<!``)[^` \n][^`\n]*+`(?!`)")
# Mistune's time for nested emphasis is quadratic. A heading or value past one of these keeps its signs.
_LONGEST_RENDERED, _MOST_EMPHASIS_SIGNS = 20_000, 200


class InlineElement(NamedTuple):
    """A code span, a piece of HTML, a link or an image. `close` is where the `]` of a link's text is."""

    token: InlineToken
    start: int
    end: int
    link_text_end: int = 0


class _State(InlineState):
    def __init__(self, env: MutableMapping[str, Any]) -> None:
        super().__init__(env)
        self.elements: list[InlineElement] = []


class _Locator(InlineParser):
    """Emphasis and line breaks change none of what it looks for, so it skips them."""

    state_cls = _State

    def __init__(self) -> None:
        super().__init__()
        self.rules = [rule for rule in self.rules if rule not in ("emphasis", "linebreak", "softbreak")]
        self.specification["link_close"] = r"\]"

    def parse_method(self, m: re.Match[str], state: Any) -> int | None:
        opener = state.brackets[-1] if state.brackets else None
        end = super().parse_method(m, state)
        if end:
            token = state.tokens[-1]
            if token["type"] in ("codespan", "inline_html"):
                state.elements.append(InlineElement(token, m.start(), end))
            elif opener and m.lastgroup == "link_close" and token["type"] != "text":
                state.elements.append(InlineElement(token, opener.start - 1 - opener.image, end, m.start()))
        return end

    def finalize_tokens(self, tokens: list[InlineToken], depth: int) -> list[InlineToken]:
        return tokens


_LOCATOR, _RENDERER = _Locator(), InlineParser()


def find_simple_code_spans(text: str) -> list[tuple[int, int]] | None:
    """Where the code spans are, in a block that has plain ones and nothing else. `in` is far quicker than `re`."""
    if "[" in text or "<" in text or "\\" in text:
        return None
    spans = [match.span() for match in _PLAIN_CODE.finditer(text)] if "`" in text else []
    return spans if len(spans) * 2 == text.count("`") else None


def find_inlines(text: str, env: MutableMapping[str, Any]) -> list[InlineElement]:
    """Most blocks have nothing, or only plain code spans and plain links. One search is enough for those."""
    found = []
    for match in _PLAIN_INLINES.finditer(text):
        if match["code"]:
            found.append(InlineElement({"type": "codespan", "raw": match["code"]}, *match.span()))
        elif match["url"]:
            found.append(
                InlineElement({"type": "link", "attrs": {"url": match["url"]}}, *match.span(), match.end("text"))
            )
        else:
            return find_inlines_with_mistune(text, env)
    return found


def find_inlines_with_mistune(text: str, env: MutableMapping[str, Any]) -> list[InlineElement]:
    state = _State(env)
    state.src = text
    _LOCATOR.parse(state)
    return state.elements


def render_text(markdown: str, env: MutableMapping[str, Any] | None = None) -> str:
    """The text that a reader sees."""
    if not _MARKUP.search(markdown):
        return markdown
    if len(markdown) > _LONGEST_RENDERED:
        return markdown
    has_many_signs = markdown.count("*") + markdown.count("_") > _MOST_EMPHASIS_SIGNS
    return _text((_LOCATOR if has_many_signs else _RENDERER)(markdown, env or {}))


def _text(tokens: Iterable[InlineToken]) -> str:
    parts = []
    for token in tokens:
        if token["type"] == "text":
            parts.append(unescape(token["raw"]))
        elif token["type"] == "codespan":
            parts.append(token["raw"])
        elif token["type"] in ("softbreak", "linebreak") or token.get("raw", "").lower().startswith("<br"):
            parts.append("\n")
        elif token["type"] != "image":
            parts.append(_text(token.get("children", ())))
    return "".join(parts)


def render_one_line(markdown: str) -> str:
    """The text that a reader sees, on one line."""
    return " ".join(replace_lookalikes(render_text(markdown)).split())


def render_multiline(markdown: str) -> str:
    """The text that a reader sees, with the line ends that were typed."""
    return "\n".join(" ".join(line.split()) for line in replace_lookalikes(render_text(markdown)).strip().split("\n"))


def slugify_heading(text: str) -> str:
    """GitHub's anchor for a heading's rendered text, before repeats are numbered."""
    kept = re.sub(r"[^a-z0-9_ -]", lambda match: match[0] if _in_anchors(match[0]) else "", text.lower())
    return kept.replace(" ", "-")


def _in_anchors(character: str) -> bool:
    category = unicodedata.category(character)
    # The symbols that have a letter case are the circled and squared letters.
    return category[0] in "LM" or category in ("Nd", "Nl", "Pc") or character.islower() or character.isupper()
