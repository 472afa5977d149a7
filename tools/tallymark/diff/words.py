"""Extract the words of an entry: its text without layout and link targets."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.diff.editable_spans import EditableSpan, find_editable_spans
from tallymark.model.document import Document, Span, find_span_at, find_spans_within
from tallymark.model.entries import Entry
from tallymark.model.record import Record
from tallymark.syntax.labels import STATUS_WORD_PATTERN
from tallymark.syntax.markers import find_marked_span
from tallymark.util.regexes import lazy_regex

# "cache" or ",". Chinese and Japanese have no spaces, so a line may wrap anywhere and each character is a word.
WORD_PATTERN = lazy_regex(r"[^\W\u2e80-\ud7ff]+|\S")
# "RETRACTED: ", "(superseded)", "~~", or "[in review]" at the end of a title
TITLE_STATUS_PATTERN = lazy_regex(
    r"~~|\b(?:RETRACTED\b|(?i:retracted)(?= ?[.:]))[ .:–—-]*"
    rf"|(?i:[\[(](?:{STATUS_WORD_PATTERN})[\])])|\[[^\]\n]{{1,30}}\]$"
)
# "*", "|", the underscores of "_word_", or the brackets of "<    >", which is what the prose keeps of an autolink
_LAYOUT_CHARACTER = lazy_regex(r"<(?= +>)|(?<=   )>|[*`\\|]|(?<![^\W_])_|_(?![^\W_])")
# "<del>" or "<code>a*b</code>", but not a comment, a link, a line break or an image
_HTML_TAG = lazy_regex(
    r"<(pre|code|textarea)\b.{0,9999}?</\1>|<(?!!--|/?(?:a|br|img)\b|\w+:)[^<>]*>", re.DOTALL | re.IGNORECASE
)
# "    make test"
_INDENTED_LINE = lazy_regex(r"(?m)^(?: {4}|\t).*")
# ": " or "**." after the id in a heading
_AFTER_ID_PATTERN = r"[*_ ]*[.:–—-]*"
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")


class EntryWording(NamedTuple):
    """The words of an entry, and the parts of it that may change. Offsets count from the start of the entry."""

    text: str  # As long as the entry, with spaces in place of everything that is not a word.
    editable_spans: tuple[EditableSpan, ...]

    @property
    def frozen_words(self) -> list[str]:
        """The words outside the editable spans."""
        return [match[0] for match in self.frozen_word_matches]

    @property
    def frozen_word_matches(self) -> list[re.Match[str]]:
        """The frozen words, as matches that give their positions in `text`."""
        matches: list[re.Match[str]] = []
        start = 0
        for span in self.editable_spans:
            matches += WORD_PATTERN.finditer(self.text, start, span.start)
            start = span.end
        matches += WORD_PATTERN.finditer(self.text, start)
        return matches


class WordingReader:
    """Reads the wording of a record's entries. It indexes the record once, so use one reader for many entries."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._relation_spans = _index_relations(record)
        self._marked_spans = _index_marked_values(record)
        self._table_spans = _index_record_tables(record)

    def read_wording(self, entry: Entry) -> EntryWording:
        """Return the entry's words and the spans of it that may be edited."""
        path = entry.place.path
        document = self._record.documents[path]
        editable_spans = find_editable_spans(
            document,
            entry,
            marked_spans=find_spans_within(self._marked_spans[path], entry.span),
            relation_spans=find_spans_within(self._relation_spans[path], entry.span),
        )
        return EntryWording(self._extract_words(document, entry), editable_spans)

    def _extract_words(self, document: Document, entry: Entry) -> str:
        """Return the entry's text with spaces in place of everything that is not a word."""
        origin = entry.span.start
        prose = document.prose[origin : entry.span.end]
        characters = list(_LAYOUT_CHARACTER.sub(" ", prose).translate(_STRAIGHT_QUOTES))
        for start, end in _find_verbatim_spans(document, entry):
            characters[start - origin : end - origin] = document.source.text[start:end]
        tables = find_spans_within(self._table_spans[entry.place.path], entry.span)
        for start, end in (*_find_ignored_heading_spans(document, entry), *tables):
            characters[start - origin : end - origin] = " " * (end - start)
        return "".join(characters)


def _index_relations(record: Record) -> defaultdict[str, list[Span]]:
    """Return the sorted spans of the stated relations in each file."""
    spans_by_path = defaultdict(list)
    for end in record.relation_ends:
        if end.kind == "stated":
            spans_by_path[end.place.path].append(end.span)
    for spans in spans_by_path.values():
        spans.sort()
    return spans_by_path


def _index_marked_values(record: Record) -> defaultdict[str, list[Span]]:
    """Return the spans of the values that markers bind, in each file that has entries."""
    spans_by_path = defaultdict(list)
    for marker in record.markers:
        if marker.place.path in record.entry_files and (span := find_marked_span(record, marker)):
            spans_by_path[marker.place.path].append(span)
    return spans_by_path


def _index_record_tables(record: Record) -> defaultdict[str, list[Span]]:
    """Return the spans of the generated blocks and the tables of checks, citations and index lines in each file.

    These belong to the record as a whole, and not to the entry whose heading they happen to follow.
    """
    row_starts = {(row.place.path, row.span.start) for row in record.rows if row.is_in_known_table or row.is_index_line}
    spans_by_path = defaultdict(list)
    for record_table in record.tables:
        path = record_table.path
        table = record_table.table
        if record_table.is_citations_table or any((path, row.span.start) in row_starts for row in table.rows):
            spans_by_path[path].append(table.span)
    for path in record.entry_files:
        if generated_spans := record.documents[path].generated_spans:
            spans_by_path[path] = sorted([*spans_by_path[path], *generated_spans])
    return spans_by_path


def _find_verbatim_spans(document: Document, entry: Entry) -> Iterator[Span]:
    """Yield the spans of the entry's code and HTML tags, which count as words although the prose omits them."""
    text = document.source.text
    for span in find_spans_within(document.code_spans, entry.span):
        code = text[span.start : span.end]
        if "\n" not in code:
            backtick_count = len(code) - len(code.lstrip("`"))
            yield Span(span.start + backtick_count, span.end - backtick_count)
    for span in find_spans_within(document.fence_spans, entry.span):
        yield document.fences[bisect_left(document.fence_spans, span)].body
    for match in _HTML_TAG.finditer(text, entry.span.start, entry.span.end):
        if not find_span_at(document.comments, match.start()) and not _has_prose(document, match):
            yield Span(*match.span())
    for match in _INDENTED_LINE.finditer(text, entry.span.start, entry.span.end):
        if not _has_prose(document, match) and not find_span_at(document.blocks, match.end() - 1):
            yield Span(*match.span())


def _has_prose(document: Document, match: re.Match[str]) -> bool:
    return bool(document.prose[match.start() : match.end()].strip())


def _find_ignored_heading_spans(document: Document, entry: Entry) -> Iterator[Span]:
    """Yield the parts of the entry's heading that are not words: its markup, its id and any status."""
    heading = entry.heading
    written_id = entry.written_id if entry.key.is_numbered else ""
    id_pattern = f"{re.escape(written_id)}{_AFTER_ID_PATTERN}"
    line_start = document.source.find_line_start(heading.start)
    if prefix := re.compile(rf"\W*?{id_pattern}").match(document.prose, line_start, heading.end):
        yield Span(*prefix.span())
    elif written_id and (after_date := re.compile(id_pattern).search(document.prose, line_start, heading.end)):
        yield Span(*after_date.span())
    if heading.level:
        yield Span(heading.end, document.source.find_line_end(heading.end))
    for status in TITLE_STATUS_PATTERN.finditer(document.prose, heading.start, heading.end):
        yield Span(*status.span())
