"""Elements. A plain string is always text."""

import html
from collections.abc import Iterable, Sequence

from tallymark.output.terminal import escape_unprintable

_VOID = ("meta", "link", "input")
_WORDS = {"holds": "✓ holds", "fail": "✕ fails", "pending": "? not confirmed", "skip": "– skipped", "note": "i note"}


class Markup(str):
    """HTML that needs no escaping."""


HtmlContent = str | Iterable["HtmlContent"] | None


def _escaped(content: HtmlContent) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return html.escape("\n".join(map(escape_unprintable, content.replace("\t", "    ").split("\n"))))
    return "".join(map(_escaped, content or ()))


def tag(name: str, /, *content: HtmlContent, **attributes: object) -> Markup:
    """`tag("td.value", data_label="x")` has the class `value` and `data-label`. An attribute of None is left out."""
    name, *classes = name.split(".")
    pairs = {"class": " ".join(classes) or None, **attributes}
    opening = "".join(
        f' {key.replace("_", "-")}="{_escaped(str(value))}"' for key, value in pairs.items() if value is not None
    )
    return Markup(f"<{name}{opening}>" + ("" if name in _VOID else f"{_escaped(content)}</{name}>"))


def render_status_pill(status: str) -> Markup:
    """A sign and a word, so that colour is never all."""
    return tag(f"span.pill.{status}", _WORDS.get(status, status))


def render_section(id: str, title: str, *content: HtmlContent) -> Markup:
    return tag("section", tag("h2", title, id=id, tabindex=-1), content, aria_labelledby=id)


def render_collapsible_list(wrapper: str, items: Sequence[Markup], shown: int, more: str = "more") -> list[Markup]:
    """The first few, and the rest behind a line that opens."""
    first, rest = (items, ()) if len(items) <= shown + 2 else (items[:shown], items[shown:])
    behind = [tag("details.more", tag("summary", f"{len(rest):,} {more}"), tag(wrapper, rest))] if rest else []
    return [tag(wrapper, first), *behind]
