"""Building HTML elements. A plain string is always treated as text, and is escaped."""

import html
from collections.abc import Iterable, Sequence

from tallymark.output.terminal import escape_unprintable

_VOID_ELEMENTS = ("meta", "link", "input")  # These have no content and no closing tag.
_STATUS_LABELS = {
    "holds": "✓ holds",
    "fail": "✕ fails",
    "pending": "? not confirmed",
    "skip": "– skipped",
    "note": "i note",
}
_MIN_COLLAPSED_ITEMS = 3  # Collapsing fewer would save no space.


class Markup(str):
    """HTML that needs no escaping."""


# Text, Markup, any nesting of those, or None for nothing.
HtmlContent = str | Iterable["HtmlContent"] | None


def tag(selector: str, /, *content: HtmlContent, **attributes: object) -> Markup:
    """Return an element, with its content and attribute values escaped.

    `tag("td.value", "1", data_label="x")` gives `<td class="value" data-label="x">1</td>`. An attribute whose value
    is None is left out.
    """
    name, *classes = selector.split(".")
    attributes = {"class": " ".join(classes) or None, **attributes}
    attribute_text = "".join(
        f' {key.replace("_", "-")}="{_to_html(str(value))}"' for key, value in attributes.items() if value is not None
    )
    if name in _VOID_ELEMENTS:
        return Markup(f"<{name}{attribute_text}>")
    return Markup(f"<{name}{attribute_text}>{_to_html(content)}</{name}>")


def _to_html(content: HtmlContent) -> str:
    """Flatten the content into one string, and escape all of it that is not Markup."""
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        lines = content.replace("\t", "    ").split("\n")
        return html.escape("\n".join(map(escape_unprintable, lines)))
    return "".join(map(_to_html, content or ()))


def render_status_pill(status: str) -> Markup:
    """Return a small label for a status or a state. It has words, so that it does not rely on colour alone."""
    return tag(f"span.pill.{status}", _STATUS_LABELS.get(status, status))


def render_section(id: str, title: str, *content: HtmlContent) -> Markup:
    """Return a section whose heading has the `id`, so that links can point at it."""
    return tag("section", tag("h2", title, id=id, tabindex=-1), content, aria_labelledby=id)


def render_collapsed(summary: str, content: HtmlContent) -> Markup:
    """Return content that is hidden until the reader clicks the summary."""
    return tag("details.more", tag("summary", summary), content)


def render_collapsible_list(
    selector: str, items: Sequence[Markup], visible_count: int, more_label: str = "more"
) -> list[Markup]:
    """Return a list of the first few items, and a collapsed list of the rest. A short list is not split."""
    hidden_items = items[visible_count:]
    if len(hidden_items) < _MIN_COLLAPSED_ITEMS:
        return [tag(selector, items)]
    collapsed = render_collapsed(f"{len(hidden_items):,} {more_label}", tag(selector, hidden_items))
    return [tag(selector, items[:visible_count]), collapsed]
