"""What entries say of how well they are known: their status, basis, evidence and expiry."""

from collections.abc import Iterable, Iterator, Mapping

from tallymark.model.document import Document, Span
from tallymark.model.entries import Entry, Field, Row
from tallymark.model.rows import LocatedText, Verdict
from tallymark.parse.sections import find_section_span
from tallymark.syntax.verdicts import VERDICT_FIELDS, VERIFIED_STATUSES
from tallymark.util.regexes import lazy_regex

# A blank line ends the evidence, unless a list goes on after it.
_BREAK = lazy_regex(r"\n[ \t]*\n(?![ \t\n]*+(?:[-*+]|[0-9]+[.)]) )|\n#")
_MAY_BE_CERTAIN = lazy_regex(f"(?i){'|'.join(VERIFIED_STATUSES)}")


def read_entry_verdicts(
    entries: Iterable[Entry], rows: Iterable[Row], documents: Mapping[str, Document]
) -> Iterator[Verdict]:
    lines = {(row.key, row.place.path): row for row in rows if row.is_in_index_table and "evidence" in row.cells}
    for entry in filter(_may_have_one, entries):
        document = documents[entry.place.path]
        values = [one for one in entry.list_values(document) if one.text.strip("-–—. ")]  # A dash states nothing.
        said = [
            tuple(LocatedText(one.text, one.place) for one in values if one.name == name) for name in VERDICT_FIELDS
        ]
        evidence = [
            span for field in entry.fields if field.name == "evidence" for span in _reach(document, entry, field)
        ]
        if line := lines.get((entry.key, entry.place.path)):
            evidence.append(line.cells["evidence"])
        yield Verdict(entry.id, entry.key, entry.place, said[0], said[1], said[2], tuple(evidence))


def _may_have_one(entry: Entry) -> bool:
    """Judged from the text as typed, since rendering each status would be slow."""
    typed = [(field.name, field.values[0]) for field in entry.fields] + [cell[:2] for cell in entry.index_values]
    return any(
        name in ("basis", "expires") or (name == "status" and _MAY_BE_CERTAIN.search(text)) for name, text in typed
    )


def _reach(document: Document, entry: Entry, field: Field) -> Iterable[Span]:
    """Evidence is often several sentences, a list or subsections, so it runs on as far as the next field."""
    start, end = field.spans[0]
    if field.form == "section" and (heading := document.find_heading_before(field.label_span.start)):
        return [Span(start, min(find_section_span(document, heading).end, entry.span.end))]
    if field.form not in ("bold", "plain"):
        return field.spans
    later = (other for other in entry.fields if other.label_span.start > field.label_span.start)
    limit = min((other.label_span.start for other in later if _ends_it(document, field, other)), default=entry.span.end)
    stop = _BREAK.search(document.source.text, min(end, limit), limit)
    return [Span(start, stop.start() if stop else limit)]


def _ends_it(document: Document, evidence: Field, other: Field) -> bool:
    """A label in another style, as in `- Logs: …`, is a part of the evidence."""
    source = document.source
    leads = {
        source.text[source.find_line_start(one.label_span.start) : one.label_span.start] for one in (evidence, other)
    }
    is_beside = source.find_line_start(other.label_span.start) < evidence.label_span.start
    return len(leads) == 1 or is_beside or other.name in (*VERDICT_FIELDS, "rechecked")
