"""Entries: headings with an id, and the fields of their headers."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.model.document import Document, Fence, Heading, Span, span_at
from tallymark.model.findings import Finding, Refusal
from tallymark.model.ids import ID, key_of
from tallymark.model.record import Entry, Field, Problem
from tallymark.reading.inlines import folded, plain
from tallymark.reading.yamltext import Node, read_yaml

# An emoji, or the `~~` that strikes a heading out.
_ORNAMENT = r"[~ \u2190-\u2bff\ufe0f\U0001f000-\U0001faff]*+"
# `E1–E3` is a range, `D3.js` a name and `E2150000-…` the start of a UUID.
_HEADING = re.compile(
    rf"{_ORNAMENT}(?P<id>{ID})(?! (?:to|through|and) {ID})"
    rf"(?:(?P<mark>\.(?= |$)| ?:| [–—]|[–—](?!{ID}|[0-9])| -+(?![0-9])|-+ )"
    rf"|\.(?![0-9]|[a-z]{{1,4}}\b)|-(?!{ID})(?=[A-Z])|(?= |$))(?P<title>.*)"
)
_ALMOST_A_HEADING = re.compile(rf"\n {{0,3}}(#{{1,6}} ?({ID})(?:[.:] | [-–—] |[–—]))")
_RETRACTED = re.compile(r"[\[(]?(?:RETRACTED\b|(?i:retracted)(?: ?[.:\])–—]| - |$))|.*[\[(](?i:retracted)[\])]$")
FIELD = re.compile(
    r"\n *+(?:(?P<bold>\*\*\*?|__)(?P<name>[^*:\n]{1,80}?)"
    r"(?: ?: *(?P=bold)|(?P=bold) ?:|(?P<inside> ?:))|(?P<plain>Status|status|STATUS):) *+"
)
# A value goes on over a line end only where its sentence plainly does.
VALUE_END = re.compile(r"\n(?<![,;:]\n)(?<!\b(?:in|of|by|to|at)\n)(?<!\b(?:and|the)\n) *+(?![a-z])|\\\n")
_CLAUSE_END = re.compile(r"[(\[{]|[.,;:!?·](?: |$)|[–—] |—| - ")


def first_clause(field_value: str) -> str:
    """`high`, of `high, and costly`."""
    return _CLAUSE_END.split(field_value, maxsplit=1)[0].strip()


def says_retracted(title: str) -> bool:
    return _RETRACTED.match(title) is not None


class Entries(NamedTuple):
    entries: list[Entry]
    problems: list[Problem]


def read_entries(documents: Sequence[Document]) -> Entries:
    headings = [[(heading, _title(heading)) for heading in document.headings] for document in documents]
    series = {key_of(title["id"]).series for found in headings for _, title in found if title and title["mark"]}
    result = Entries([], [])
    for document, found in zip(documents, headings, strict=True):
        titled = [
            (heading, title if title and key_of(title["id"]).series in series else None) for heading, title in found
        ]
        for heading, title, end in _extents(document, titled):
            result.entries.append(_entry(document, heading, title, end, result.problems))
        result.problems.extend(_unseen_headings(document))
    return result


def _title(heading: Heading) -> re.Match[str] | None:
    return None if heading.quoted else _HEADING.match(heading.text)


def _extents(
    document: Document, headings: Sequence[tuple[Heading, re.Match[str] | None]]
) -> Iterator[tuple[Heading, re.Match[str], int]]:
    current = None
    for heading, title in headings:
        if current and (title or (heading.level <= current[0].level and not heading.quoted)):
            yield *current, document.source.line_start(heading.start)
            current = None
        if title:
            current = heading, title
    if current:
        yield *current, len(document.source.text)


def _entry(document: Document, heading: Heading, title: re.Match[str], end: int, problems: list[Problem]) -> Entry:
    id, words, fields = title["id"], title["title"].strip(), list(_bold_fields(document, heading.end, end))
    if fence := _yaml_header(document, heading, end):
        try:
            fields[:0] = _yaml_fields(document, fence)
        except Refusal as refusal:
            problems.append(Problem(refusal.finding("format", id=id), ("supersede", "citation", "claim", "reference")))
    statuses = (plain(value) for field in fields if field.name == "status" for value in field.values)
    retracted = says_retracted(words) or any(re.match(r"(?i)\W*retracted\b", status) for status in statuses)
    place, span = document.source.place(heading.start), Span(document.source.line_start(heading.start), end)
    return Entry(
        id,
        key_of(id),
        place,
        span,
        tuple(fields),
        retracted,
        words,
        heading,
        fence.span.end if fence else _end_of(document, heading),
    )


def _end_of(document: Document, heading: Heading) -> int:
    """The end of the heading's last line, which may be the line that underlines it."""
    source = document.source
    end = source.line_end(heading.end)
    return end if "#" in source.text[source.line_start(heading.start) : heading.start] else source.line_end(end + 1)


def _bold_fields(document: Document, start: int, end: int) -> Iterator[Field]:
    prose = document.prose
    matches = list(FIELD.finditer(prose, start, end))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        label = Span(*match.span("name" if match["name"] else "plain"))
        block = span_at(document.blocks, label.start)
        if not block or span_at(document.code, label.start):
            continue
        # Spaces after the name may stand for the bracket of a link, which belongs to the value.
        first = match.start() + len(match[0].rstrip(" "))
        last = max(first, min(block.end, following.start() if following else end))
        if match["inside"] and (closing := prose.find(match["bold"], first, last)) >= 0:
            last = closing
        elif new_sentence := VALUE_END.search(prose, match.end() + 1, last):
            last = new_sentence.start()
        value = re.sub(r"\n[ \t>]*", "\n", document.source.text[first:last].strip())
        yield Field(folded(match["name"] or match["plain"]), label, (value,), (Span(first, last),))


def _yaml_header(document: Document, heading: Heading, end: int) -> Fence | None:
    index = bisect_left(document.fences, heading.end, key=lambda fence: fence.span.start)
    for fence in document.fences[index : index + 1]:
        is_yaml = fence.closed and fence.info.lower() in ("yaml", "yml")
        if is_yaml and fence.span.start < end and not document.prose[heading.end : fence.span.start].strip():
            return fence
    return None


def _yaml_fields(document: Document, fence: Fence) -> list[Field]:
    source, fields = document.source, {}
    header = read_yaml(source, fence.body)
    if header.value and not isinstance(header.value, dict):
        hint = "write lines of `name: value`, or put a sentence between the heading and a sample"
        raise Refusal(
            "a YAML block directly under an entry's heading is its header, but this has no keys",
            hint,
            source.place(header.span.start),
        )
    for key, pair in header.value.items() if isinstance(header.value, dict) else ():
        if folded(key) in fields:
            raise Refusal(f"the key `{key}` is repeated", "keep one, or give it a list", source.place(pair.key.start))
        scalars = list(_scalars(pair.node)) or [Node("", pair.node.span)]
        values = tuple(_escaped(str(scalar.value)) for scalar in scalars)
        fields[folded(key)] = Field(
            folded(key), pair.key, values, tuple(scalar.span for scalar in scalars), in_yaml=True
        )
    return list(fields.values())


def _escaped(text: str) -> str:
    """Markdown that shows this text."""
    return re.sub(r"([*_`\[\]<&\\])", r"\\\1", text)


def _scalars(node: Node) -> Iterator[Node]:
    if isinstance(node.value, str):
        yield node
    else:
        for child in node.value if isinstance(node.value, list) else (pair.node for pair in node.value.values()):
            yield from _scalars(child)


def _unseen_headings(document: Document) -> Iterator[Problem]:
    """Lines that were meant as an entry's heading, and that Markdown takes for text."""
    for match in _ALMOST_A_HEADING.finditer("\n" + document.prose):
        at = match.start(1) - 1
        if span_at(document.blocks, at) and not span_at(document.code, at):
            message = f"{match[2]} is not read as an entry, because Markdown takes this line for text"
            hint = "put a space after the # signs, and a blank line between any HTML and the heading"
            if "#\u00a0" in document.source.text[at : match.end()]:
                hint = "the space after the # signs is a non-breaking one; type a plain space"
            yield Problem(Finding("format", "fail", message, document.source.place(at), match[2], hint))
