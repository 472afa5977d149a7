"""Find the text that would be a link if its definition were there, such as `[the guide][setup]`."""

from collections.abc import Iterator
from typing import NamedTuple

from tallymark.model.document import Document, find_span_at
from tallymark.syntax.link_targets import normalize_label
from tallymark.util.regexes import lazy_regex

# Matches `[text][label]`, `[label][]` or `[label]`, but not the brackets of `rows[i][j]`, `f()[0]` or `[[name]]`.
_REFERENCE = lazy_regex(
    r"\[(?<![A-Za-z0-9\\\])\[]\[)(?<![A-Za-z0-9]_\[)(?P<text>[^\[\]]{1,300}+)\](?:\[(?P<label>[^\[\]]{0,300}+)\])?(?![(\[])"
)
# Matches the end of `see `.
_WORD_BEFORE = lazy_regex(r"[\w,] ")
# Matches what comes before a link: `See `, `read the ` or `described in `.
_LINK_INTRODUCTION = lazy_regex(
    r"(?i)\b(?:see(?: also)?|read|follow|consult|visit|refer to|(?:described|documented|explained) in)"
    r":?\s(?:the |our )?\Z"
)
_MAX_INTRODUCTION_LENGTH = 24
# Matches the start of `[label]: target`, also in a quote or a list.
_DEFINITION = lazy_regex(r"(?m)^[ \t>*-]*+\[([^\[\]]{1,300}+)\]:")


class UndefinedReference(NamedTuple):
    """Brackets whose label no definition of the document has."""

    offset: int
    label: str  # Normalized.
    is_likely_link: bool  # Whether its form or its surroundings suggest a link, and not text in brackets.


def find_undefined_references(document: Document) -> Iterator[UndefinedReference]:
    """Yield each `[text][label]` or `[label]`, outside code and math, whose label the document does not define."""
    if "[" not in document.prose:
        return
    text = document.source.text
    defined_labels = None
    has_reference_links = any(link.label for link in document.links)
    for match in _REFERENCE.finditer(document.prose):
        start = match.start()
        if find_span_at(document.code_spans, start) or find_span_at(document.math_spans, start):
            continue
        label = text[slice(*match.span("label" if match["label"] else "text"))]
        is_shortcut = match["label"] is None
        if is_shortcut and not _may_be_shortcut(document, start, label):
            continue
        if defined_labels is None:
            defined_labels = list_defined_labels(text)
        if label.strip() and not label.startswith("^") and normalize_label(label) not in defined_labels:
            is_introduced = _LINK_INTRODUCTION.search(document.prose, max(start - _MAX_INTRODUCTION_LENGTH, 0), start)
            is_likely_link = not is_shortcut or has_reference_links or bool(is_introduced)
            yield UndefinedReference(start, normalize_label(label), is_likely_link and not match["text"].isdigit())


def _may_be_shortcut(document: Document, start: int, label: str) -> bool:
    """Tell whether `[label]` has words, and is neither a box to tick nor a tag such as `[WIP]` or one in a heading."""
    heading = document.find_heading_before(start)
    is_in_heading = heading is not None and start < heading.end
    if len(label) < 2 or is_in_heading or label.startswith(("!", "^")):
        return False
    is_in_sentence = _WORD_BEFORE.match(document.prose, max(start - 2, 0), start) is not None
    return any(map(str.isalpha if is_in_sentence else str.islower, label))


def list_defined_labels(text: str) -> set[str]:
    """Return the normalized label of each line that looks like a definition."""
    return set(map(normalize_label, _DEFINITION.findall(text)))
