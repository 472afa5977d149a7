"""Update a value in a link's URL when the same value changes in its label."""

import re
from collections.abc import Iterator

from tallymark.model.document import Document, Link, Span, find_span_at
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit
from tallymark.util.regexes import lazy_regex

_LONGEST_LABEL = 2000
_FITS_A_URL = lazy_regex(r"[\w.+~-]+")
# `://example.com:8080`, in which no value is looked for.
_HOST = lazy_regex(r"://[^/\s)\"'>]*")


def update_link_targets(document: Document, value: Span, old: str, new: str) -> list[Edit]:
    """Return the edits that update the value in the URL of each link whose label has it.

    Raise a Refusal where a URL may have the value, but cannot be updated with certainty.
    """
    text, edits = document.source.text, []
    for link in _find_links_around(document, value):
        places = [span for part in _find_target(document, link, value, old) for span in _find_value(text, part, old)]
        is_a_count = old.isdigit() and not _is_whole_label(document, link, value)
        is_in_a_date = old.isdigit() and any(_is_beside_a_number(text, span) for span in places)
        if places and (is_a_count or is_in_a_date or not _FITS_A_URL.fullmatch(new)):
            raise CheckError(f"the link's target also has {old}, which may or may not be this value")
        if spelling := _find_other_spelling(link.target, old, new):
            raise CheckError(f"the link's target has {spelling}, which may be this value in another spelling")
        edits += [Edit(document.path, *span, new) for span in places]
    return list(dict.fromkeys(edits))


def _find_links_around(document: Document, value: Span) -> Iterator[Link]:
    """List the Markdown links, images and `<a>` tags that have the value in their label."""
    text = document.source.text
    for link in document.find_links_in(Span(max(0, value.start - _LONGEST_LABEL), value.start)):
        is_a_tag = text[link.span.start : link.span.start + 3].lower() == "<a "
        if link.span.end >= value.end or (is_a_tag and "</a" not in text[link.span.end : value.start].lower()):
            yield link


def _is_whole_label(document: Document, link: Link, value: Span) -> bool:
    prose, end = document.prose, link.span.end
    if end <= value.start:  # The span of an `<a>` is its opening tag alone.
        end = value.end + len(document.source.text[value.end : value.end + _LONGEST_LABEL].lower().partition("</a")[0])
    return not (prose[link.span.start : value.start] + prose[value.end : end]).strip(" *_`#v")


def _is_beside_a_number(text: str, span: Span) -> bool:
    """Tell whether the span is one of several numbers in a row, as the 12 of `/2024/12/`."""
    before, after = text[span.start - 2 : span.start], text[span.end : span.end + 2]
    return bool(re.fullmatch("[0-9][-/_]", before) or re.fullmatch("[-/_][0-9]", after))


def _find_target(document: Document, link: Link, value: Span, old: str) -> list[Span]:
    """Return where the link's target is written."""
    text, (start, end) = document.source.text, link.span
    if end <= value.start:
        return [link.span]
    if link.label is None:
        closings = (match.start() for match in re.compile(r"\]\(").finditer(text, value.end, end))
        return [Span(at, end) for at in closings if not find_span_at(document.comments, at)][:1]
    if not re.search(r"\]\[[^]]+\]$", text[start:end]):
        raise CheckError("the link's label is also the name of its definition")
    if not any(_find_value(link.target, Span(0, len(link.target)), old)):
        return []
    definition = re.search(rf"(?im)^ {{0,3}}\[{re.escape(link.label)}\]:\s*(\S+)", text)
    users = [other for other in document.links if (other.label or "").lower() == link.label.lower()]
    if not definition or len(users) > 1:
        raise CheckError(f"the link's definition also has {old}, and other links may need it")
    return [Span(*definition.span(1))]


def _find_value(text: str, part: Span, value: str) -> Iterator[Span]:
    """List where the value stands whole in a target. A version may touch letters, as in `v1.2.0` and `go1.24rc`."""
    neighbour = "[0-9]" if re.match(r"[0-9]+\.[0-9]", value) else r"[^\W_]"
    pattern = re.compile(rf"(?<!{neighbour})(?<![0-9]\.)(?<!%){re.escape(value)}(?!{neighbour}|\.[0-9])")
    hosts = [Span(*host.span()) for host in _HOST.finditer(text, *part)]
    return (Span(*match.span()) for match in pattern.finditer(text, *part) if not find_span_at(hosts, match.start()))


def _find_other_spelling(target: str, old: str, new: str) -> str | None:
    """Return `1_2_0`, `1-2-0`, `120` or `1.2`, if the target has the version 1.2.0 in that way and it would change."""
    if not re.fullmatch(r"[0-9]+(?:\.[0-9]+)+", old):
        return None
    spellings = [old.replace(".", separator) for separator in ("_", "-", "")]
    shorter = old.rpartition(".")[0]
    if "." in shorter and not new.startswith(f"{shorter}."):
        spellings.append(shorter)
    return next((one for one in spellings if re.search(rf"(?<![0-9.]){re.escape(one)}(?![0-9]|\.[0-9])", target)), None)
