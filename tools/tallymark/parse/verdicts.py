"""Read the verdicts of entries: their Status, Basis, Evidence and Expires fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Field, FieldValue, Row
from tallymark.model.rows import LocatedText, Verdict
from tallymark.parse.sections import find_section_span
from tallymark.syntax.verdicts import VERDICT_FIELDS, VERIFIED_STATUSES
from tallymark.util.regexes import lazy_regex

# A blank line that no list item follows, as in `\n\nNext`, or the start of a heading.
_EVIDENCE_END = lazy_regex(r"\n[ \t]*\n(?![ \t\n]*+(?:[-*+]|[0-9]+[.)]) )|\n#")
# `Verified`, `settled`
_VERIFIED_WORD = lazy_regex(f"(?i){'|'.join(VERIFIED_STATUSES)}")


def read_entry_verdicts(
    entries: Iterable[Entry], rows: Iterable[Row], documents: Mapping[str, Document]
) -> Iterator[Verdict]:
    """Yield a verdict for each entry that has a basis or an expiry, or whose status may say that it is verified."""
    index_evidence = {
        (row.key, row.place.path): row.cells["evidence"]
        for row in rows
        if row.is_in_index_table and "evidence" in row.cells
    }
    for entry in filter(_can_have_verdict, entries):
        document = documents[entry.place.path]
        # A value that is only a dash states nothing.
        values = [value for value in entry.list_values(document) if value.text.strip("-–—. ")]
        evidence_spans: list[Span] = []
        for field in entry.fields:
            if field.name == "evidence":
                evidence_spans += _find_evidence_spans(document, entry, field)
        if cell := index_evidence.get((entry.key, entry.place.path)):
            evidence_spans.append(cell)
        yield Verdict(
            id=entry.id,
            key=entry.key,
            place=entry.place,
            statuses=_select_values(values, "status"),
            bases=_select_values(values, "basis"),
            expiries=_select_values(values, "expires"),
            evidence_spans=tuple(evidence_spans),
        )


def _select_values(values: Sequence[FieldValue], name: str) -> tuple[LocatedText, ...]:
    return tuple(LocatedText(value.text, value.place) for value in values if value.name == name)


def _can_have_verdict(entry: Entry) -> bool:
    """Tell whether an entry may have a verdict. This reads raw Markdown, because rendering every status is slow."""
    if any(_can_be_verdict_field(field.name, field.values[0]) for field in entry.fields):
        return True
    return any(_can_be_verdict_field(value.name, value.text) for value in entry.index_values)


def _can_be_verdict_field(name: str, text: str) -> bool:
    if name == "status":
        return _VERIFIED_WORD.search(text) is not None
    return name in ("basis", "expires")


def _find_evidence_spans(document: Document, entry: Entry, field: Field) -> Sequence[Span]:
    """Return the full extent of an Evidence field.

    Evidence is often several sentences, a list or subsections, so it may continue as far as the next field.
    """
    value = field.spans[0]
    if field.form == "section" and (heading := document.find_heading_before(field.label_span.start)):
        section = find_section_span(document, heading)
        return [Span(value.start, min(section.end, entry.span.end))]
    if field.form not in ("bold", "plain"):
        return field.spans
    later_fields = (other for other in entry.fields if other.label_span.start > field.label_span.start)
    label_starts = (other.label_span.start for other in later_fields if _is_separate_field(document, field, other))
    limit = min(label_starts, default=entry.span.end)
    evidence_end = _EVIDENCE_END.search(document.source.text, min(value.end, limit), limit)
    return [Span(value.start, evidence_end.start() if evidence_end else limit)]


def _is_separate_field(document: Document, evidence: Field, later: Field) -> bool:
    """Tell whether a later field ends the evidence. A label in another style, such as `- Logs:`, is a part of it."""
    is_on_same_line = document.source.find_line_start(later.label_span.start) < evidence.label_span.start
    if is_on_same_line or later.name in (*VERDICT_FIELDS, "rechecked"):
        return True
    return _get_label_prefix(document, later) == _get_label_prefix(document, evidence)


def _get_label_prefix(document: Document, field: Field) -> str:
    """Return the text before a field's name on its line, such as `- **`."""
    start = field.label_span.start
    return document.source.text[document.source.find_line_start(start) : start]
