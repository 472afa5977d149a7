"""Write the commit that landed in the place of a squashed one: in prose, in links and in the Citations table."""

from collections.abc import Iterator, Sequence

from tallymark.fixes.markdown_literals import escape_markdown, escape_table_cell
from tallymark.model.document import Document, Link, Span, find_span_at
from tallymark.model.facts import LandedCommit
from tallymark.model.findings import Edit
from tallymark.model.record import HashMention, Record
from tallymark.model.repositories import is_same_commit
from tallymark.model.rows import CitationRow
from tallymark.syntax.link_targets import normalize_label
from tallymark.util.regexes import lazy_regex

# Matches `1a2b3c4`, with the `/pull/7/commits/` before it, which would not show the commit that landed.
_HASH = lazy_regex(r"(?P<pull_request>/pull/[0-9]+/commits/)?(?<![^\W_])(?P<hash>[0-9a-fA-F]{4,64}+)(?![^\W_])")
# Matches `[name]: https://example.com/a`.
_DEFINITION = lazy_regex(r"\[(?P<label>[^\[\]]{1,999})\]:\s*+\S++")
_MIN_LABEL_HASH_LENGTH = 7


def find_link(record: Record, mention: HashMention) -> Link | None:
    """Return the link that a mention is, or None if the hash is written as text."""
    start = record.to_offset(mention.place)
    links = record.documents[mention.place.path].find_links_in(Span(start, start + 1))
    return next((link for link in links if mention.hash in link.target.lower()), None)


def find_hash_span(record: Record, written: HashMention | CitationRow) -> Span:
    """Return the span of a hash that is written as text. Its place may be that of the repository's name before it."""
    text = record.documents[written.place.path].source.text
    start = record.to_offset(written.place)
    matches = (match for match in _HASH.finditer(text, start) if match["hash"].lower() == written.hash)
    return next((Span(*match.span("hash")) for match in matches), Span(start, start))


def replace_mention(record: Record, mention: HashMention, landed: LandedCommit) -> list[Edit]:
    """Return the edits of a hash in the text, or of a link's target, its label and its definition."""
    document = record.documents[mention.place.path]
    link = find_link(record, mention)
    spans = [link.span, *_find_definitions(document, link)] if link else [find_hash_span(record, mention)]
    min_length = min(len(mention.hash), _MIN_LABEL_HASH_LENGTH)
    return [edit for span in spans for edit in _replace_hashes(document, span, mention.hash, landed, min_length)]


def replace_row(record: Record, row: CitationRow, landed: LandedCommit) -> list[Edit]:
    """Return the edits that make a row of the Citations table that of the commit that landed, with its subject."""
    document = record.documents[row.place.path]
    edits = []
    for column, span in _list_cells(record, row):
        if column == "subject" and row.subjects:
            is_code = document.source.text.startswith("`", span.start) and "`" not in landed.subject
            subject = f"`{landed.subject}`" if is_code else escape_markdown(landed.subject)
            edits.append(Edit(document.path, *span, escape_table_cell(subject)))
        else:
            edits += _replace_hashes(document, span, row.hash, landed, min(len(row.hash), _MIN_LABEL_HASH_LENGTH))
            for link in document.find_links_in(span):
                for definition in _find_definitions(document, link):
                    edits += _replace_hashes(document, definition, row.hash, landed, _MIN_LABEL_HASH_LENGTH)
    return edits


def _list_cells(record: Record, row: CitationRow) -> Sequence[tuple[str, Span]]:
    """Return the column and the span of each cell of a row of the Citations table."""
    offset = record.to_offset(row.place)
    for table in record.tables:
        if table.path == row.place.path and table.table.span.start <= offset < table.table.span.end:
            cells = next(line.cells for line in table.table.rows if offset < line.span.end)
            return [(column, cell.span) for column, cell in zip(table.columns, cells, strict=False)]
    return []


def _find_definitions(document: Document, link: Link) -> Iterator[Span]:
    if link.label:
        for match in _DEFINITION.finditer(document.source.text):
            is_shown = not document.is_hidden(match.start()) and not find_span_at(document.code_spans, match.start())
            if is_shown and normalize_label(match["label"]) == normalize_label(link.label):
                yield Span(*match.span())


def _replace_hashes(document: Document, span: Span, hash: str, landed: LandedCommit, min_length: int) -> Iterator[Edit]:
    """Yield an edit for each form of a hash in a span. It keeps its length, unless that would be ambiguous."""
    for match in _HASH.finditer(document.source.text, *span):
        written = match["hash"].lower()
        if len(written) >= min_length and is_same_commit(written, hash):
            new_hash = landed.hash[: max(len(written), landed.unique_length)]
            yield Edit(document.path, *match.span(), f"/commit/{new_hash}" if match["pull_request"] else new_hash)
