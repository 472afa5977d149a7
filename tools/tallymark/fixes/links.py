"""Update a value in a link's URL when the same value changes in its label."""

import re
from collections.abc import Iterator, Sequence

from tallymark.model.document import Document, Link, Span, find_span_at, find_spans_within
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.util.regexes import lazy_regex

_MAX_LABEL_LENGTH = 2000
# A value that needs no escaping in a URL: `1.2.0+build-3`
_URL_SAFE_VALUE = lazy_regex(r"[\w.+~-]+")
# The host of a URL, in which no value is looked for: `://example.com:8080`
_HOST = lazy_regex(r"://[^/\s)\"'>]*")
# Where an inline link's label ends and its target starts: `](`
_TARGET_OPENING = lazy_regex(r"\]\(")
# The end of a link that names its definition apart from its label: `][release]`
_DEFINITION_REFERENCE = lazy_regex(r"\]\[[^]]+\]$")
# The start of a version: `1.2`
_VERSION_START = lazy_regex(r"[0-9]+\.[0-9]")
# `1.2.0`
_VERSION = lazy_regex(r"[0-9]+(?:\.[0-9]+)+")


def update_link_targets(document: Document, value_span: Span, old: str, new: str) -> list[Edit]:
    """Return the edits that update the value in the URL of each link whose label has it.

    Raise CheckError if a URL may have the value, but cannot be updated with certainty.
    """
    text = document.source.text
    edits = []
    for link in _find_links_around(document, value_span):
        target = _find_target_span(document, link, value_span, old)
        occurrences = list(_find_value(text, target, old)) if target else []
        is_count = old.isdigit() and not _is_whole_label(document, link, value_span)
        is_in_date = old.isdigit() and any(_is_beside_number(text, span) for span in occurrences)
        if occurrences and (is_count or is_in_date or not _URL_SAFE_VALUE.fullmatch(new)):
            raise CheckError(f"the link's target also has {old}, which may or may not be this value")
        if spelling := _find_other_spelling(link.target, old, new):
            raise CheckError(f"the link's target has {spelling}, which may be this value in another spelling")
        edits += [Edit(document.path, span.start, span.end, new) for span in occurrences]
    return list(dict.fromkeys(edits))


def has_bound_target(document: Document, value_span: Span, bound_spans: Sequence[Span]) -> bool:
    """Tell whether the value is in the label of a link whose URL has one of the sorted `bound_spans`."""
    links = _find_links_around(document, value_span)
    return any(not document.is_prose(span) for link in links for span in find_spans_within(bound_spans, link.span))


def _find_links_around(document: Document, value_span: Span) -> Iterator[Link]:
    """Yield the Markdown links, images and `<a>` tags that have the value in their label."""
    text = document.source.text
    for link in document.find_links_in(Span(max(0, value_span.start - _MAX_LABEL_LENGTH), value_span.start)):
        is_tag = text[link.span.start : link.span.start + 3].lower() == "<a "
        if link.span.end >= value_span.end or (is_tag and "</a" not in text[link.span.end : value_span.start].lower()):
            yield link


def _is_whole_label(document: Document, link: Link, value_span: Span) -> bool:
    """Tell whether the link's label is only the value, apart from emphasis, backticks, a `#` or a `v`."""
    link_end = link.span.end
    if link_end <= value_span.start:  # The span of an `<a>` is its opening tag alone.
        following = document.source.text[value_span.end : value_span.end + _MAX_LABEL_LENGTH]
        link_end = value_span.end + len(following.lower().partition("</a")[0])
    before = document.prose[link.span.start : value_span.start]
    after = document.prose[value_span.end : link_end]
    return not (before + after).strip(" *_`#v")


def _is_beside_number(text: str, span: Span) -> bool:
    """Tell whether the span is one of several numbers in a row, like the 12 of `/2024/12/`."""
    before = text[span.start - 2 : span.start]
    after = text[span.end : span.end + 2]
    return bool(re.fullmatch("[0-9][-/_]", before) or re.fullmatch("[-/_][0-9]", after))


def _find_target_span(document: Document, link: Link, value_span: Span, old: str) -> Span | None:
    """Return where the link's target is written, or None if there is no target to update."""
    text = document.source.text
    start, end = link.span
    if end <= value_span.start:  # The span of an `<a>` is its opening tag, which has the target.
        return link.span
    if link.label is None:
        for opening in _TARGET_OPENING.finditer(text, value_span.end, end):
            if not find_span_at(document.comments, opening.start()):
                return Span(opening.start(), end)
        return None
    if not _DEFINITION_REFERENCE.search(text[start:end]):
        raise CheckError("the link's label is also the name of its definition")
    if not any(_find_value(link.target, Span(0, len(link.target)), old)):
        return None
    # `[release]: https://example.com/v1.2.0`
    definition = re.search(rf"(?im)^ {{0,3}}\[{re.escape(link.label)}\]:\s*(\S+)", text)
    links_to_definition = [other for other in document.links if (other.label or "").lower() == link.label.lower()]
    if not definition or len(links_to_definition) > 1:
        raise CheckError(f"the link's definition also has {old}, and other links may need it")
    return Span(*definition.span(1))


def _find_value(text: str, target: Span, value: str) -> Iterator[Span]:
    """Yield the spans in a link's target that are the whole value, and not a part of a word, a number or the host.

    A version may touch letters, as in `v1.2.0` and `go1.24rc`.
    """
    neighbour = "[0-9]" if _VERSION_START.match(value) else r"[^\W_]"
    # For the value 20, this matches in `/20/`, but not in `/120/`, `1.20`, `20.1` or `%20`.
    pattern = re.compile(rf"(?<!{neighbour})(?<![0-9]\.)(?<!%){re.escape(value)}(?!{neighbour}|\.[0-9])")
    hosts = [Span(*host.span()) for host in _HOST.finditer(text, target.start, target.end)]
    for match in pattern.finditer(text, target.start, target.end):
        if not find_span_at(hosts, match.start()):
            yield Span(*match.span())


def _find_other_spelling(target: str, old: str, new: str) -> str | None:
    """Return another spelling of the old version that the target has, if the new version would change it.

    The other spellings of 1.2.0 are `1_2_0`, `1-2-0`, `120` and `1.2`.
    """
    if not _VERSION.fullmatch(old):
        return None
    spellings = [old.replace(".", separator) for separator in ("_", "-", "")]
    shorter_version = old.rpartition(".")[0]
    if "." in shorter_version and not new.startswith(f"{shorter_version}."):
        spellings.append(shorter_version)
    for spelling in spellings:
        # The spelling must not be a part of a longer number or version.
        if re.search(rf"(?<![0-9.]){re.escape(spelling)}(?![0-9]|\.[0-9])", target):
            return spelling
    return None
