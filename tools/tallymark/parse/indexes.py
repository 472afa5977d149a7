"""Find the lists and tables that may be an index of the entries."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tallymark.model.document import Document, Span, Table, find_span_at
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.indexes import EntryIndex, IndexLine, IndexSection
from tallymark.model.record import Record
from tallymark.parse.index_lines import IndexLineReader, to_comparable_text
from tallymark.parse.span_index import SpanIndex
from tallymark.parse.tables import ID_COLUMN_ALIASES, find_enclosing_headings, find_table_kinds, normalize_column_name
from tallymark.syntax.past_documents import is_past_document
from tallymark.util.regexes import lazy_regex

# The start of a list item, up to its text: `  - ` or `> 1. `
_ITEM_START = lazy_regex(r"(?m)^(?P<indent>[ \t>]*+)(?:[-*+]|[0-9]{1,9}[.)])[ \t]++")
# The indent of a line that is not blank.
_INDENT = lazy_regex(r"[ \t>]*+(?=[^\n])")
# `SUMMARY.md`, `_sidebar.md`, `MEMORY.md` or `adr-index.md`
_INDEX_FILE_NAME = lazy_regex(
    r"(?i)_?(?:summary|sidebar|toc|contents|memory|(?:\w+[-_])(?:index|toc)|adrs?|decisions|decision[-_]log)\.\w+"
)
# `README.md`, `index.md` or `_index.md`
_FOLDER_PAGE_NAME = lazy_regex(r"(?i)_?(?:readme|index)\.[\w.-]+")
# `Index`, `Table of contents`, `All ADRs` or `Architecture decision records (ADRs)`
_INDEX_HEADING = lazy_regex(
    r"(?i)\b(?:index|contents|toc)\b|^[\W\d]*+(?:(?:all|list of|the|our) )*+(?:(?:architect\w+|design) )?"
    r"(?:adrs?|decisions?|rfcs|proposals|entries)(?: (?:records?|log|list|register))?(?: ?\(.*)?\W*$"
)
# A word that announces a selection, as in `Related ADRs` or `Start with these`.
_SELECTION_WORD = lazy_regex(
    r"(?i)\b(?:related|relevant|key|main|major|important|notable|selected|featured|recent(?:ly)?|latest|newest|some|"
    r"highlights?|essential|foundational|examples?|references?|sources|see also|further reading|reading order|"
    r"start (?:with|here)|read first|must[- ]read|so far|as of)\b"
)
_MAX_LABEL_LENGTH = 300


@dataclass
class _ItemGroup:
    """The items of one list that have the same parent."""

    parent_text: str
    items: list[tuple[Span, int]] = field(default_factory=list)  # The first line of each, and where it ends.


class IndexFinder:
    """Finds the possible indexes of a record's entries, in its documents or in other versions of them."""

    def __init__(self, record: Record, should_search_entries: bool = False) -> None:
        """With `should_search_entries`, a table of ids counts even if no heading sets it off from an entry above it."""
        self._should_search_entries = should_search_entries
        self._record = record
        self._reader = IndexLineReader(record)
        self._entry_spans = SpanIndex(record.entries)
        folders = {posixpath.dirname(path) for path in record.entry_files if path not in record.entry_sources}
        self._entry_folders = folders | set(record.entry_sources)

    def find_all(self) -> list[EntryIndex]:
        """Return the possible indexes in all of the record's documents."""
        return [index for document in self._record.documents.values() for index in self.find_in(document)]

    def find_in(self, document: Document) -> list[EntryIndex]:
        """Return the possible indexes in one document. Of those that are not named as one, only the largest counts."""
        entries = self._record.entries_by_path.get(document.path)
        if entries and entries[0].form == "file":
            return []
        if not entries and not self._is_index_file(document.path) and is_past_document(document.path):
            return []
        sections = [*self._read_tables(document), *self._read_lists(document)]
        sections.sort(key=lambda section: section.lines[0].span)
        indexes = [EntryIndex(document.path, tuple(group)) for group in _group_sections(sections)]
        indexes = [
            index for index in indexes if not _is_selection(index) and (entries or not _is_contents(document, index))
        ]
        indexes.sort(key=lambda index: -len(index.keys))
        return [*indexes[:1], *(index for index in indexes[1:] if _has_index_heading(document, index))]

    def _is_index_file(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        if _FOLDER_PAGE_NAME.fullmatch(name):
            return folder in self._entry_folders
        return path not in self._record.entries_by_path and _INDEX_FILE_NAME.fullmatch(name) is not None

    def _is_named_as_index(self, document: Document, offset: int) -> bool:
        headings = find_enclosing_headings(document, offset)
        return self._is_index_file(document.path) or any(_INDEX_HEADING.search(heading.text) for heading in headings)

    def _read_tables(self, document: Document) -> Iterator[IndexSection]:
        for table in document.tables:
            entry = self._entry_spans.find_item_at(document.path, table.span.end - 1)
            has_ids = any(cell.raw.lower() == "id" for cell in table.head.cells)
            if not entry or (self._should_search_entries and has_ids and entry.form != "row"):
                yield from self._read_table(document, table)

    def _read_table(self, document: Document, table: Table) -> Iterator[IndexSection]:
        is_index = self._is_named_as_index(document, table.span.start)
        # Far from the entries, a first column of bare numbers may just count the rows.
        is_beside_entries = document.path in self._record.entry_files or self._is_index_file(document.path)
        first_column = table.head.cells[0].raw.strip("*_` ").lower()
        has_id_column = is_beside_entries and first_column in ("id", *ID_COLUMN_ALIASES)
        rows = (self._reader.read_row(document, row, is_index, has_id_column) for row in table.rows)
        lines = tuple(filter(None, rows))
        if not _is_mostly_entries(lines, len(table.rows), is_index):
            return
        columns = tuple(normalize_column_name(cell.raw) for cell in table.head.cells)
        if not find_table_kinds(columns) and (
            is_index or _has_only_names(document, lines) or self._has_ids(columns, document)
        ):
            yield IndexSection(lines, _read_label(document, table.span.start), columns, is_index, _collect_keys(lines))

    def _has_ids(self, columns: Sequence[str], document: Document) -> bool:
        """Tell whether a table is one whose rows the record reads as index lines."""
        return "id" in columns and document.path in self._record.record_files

    def _read_lists(self, document: Document) -> Iterator[IndexSection]:
        previous_end = 0
        for container in document.containers:
            if container.start < previous_end:
                continue
            previous_end = container.end
            if self._entry_spans.find_item_at(document.path, container.start):
                continue
            is_index = self._is_named_as_index(document, container.start)
            for group in _group_items(document, container):
                items = (self._reader.read_item(document, span, end, is_index) for span, end in group.items)
                lines = tuple(filter(None, items))
                if _is_mostly_entries(lines, len(group.items), is_index) and (
                    is_index or _has_only_names(document, lines)
                ):
                    label = group.parent_text or _read_label(document, container.start)
                    yield IndexSection(lines, label, (), is_index, _collect_keys(lines))


def _collect_keys(lines: Iterable[IndexLine]) -> frozenset[IdKey]:
    return frozenset(key for line in lines for key in (line.entry.key, *line.other_keys))


def _group_items(document: Document, container: Span) -> list[_ItemGroup]:
    """Return the items of a list, and of the lists inside it, grouped by their parent."""
    source = document.source
    groups: dict[int, _ItemGroup] = {}  # By the offset of the parent.
    parents: list[tuple[int, Span]] = []  # The indent and the first line of each open item.
    for match in _ITEM_START.finditer(source.text, container.start, container.end):
        if document.is_hidden(match.start()):
            continue
        indent = len(match["indent"])
        while parents and parents[-1][0] >= indent:
            parents.pop()
        parent = parents[-1][1] if parents else Span(-1, -1)
        if parent.start not in groups:
            groups[parent.start] = _ItemGroup(document.prose[parent.start : parent.end])
        span = Span(match.end(), source.find_line_end(match.end()))
        groups[parent.start].items.append((span, _find_item_end(document, span.end, indent, container.end)))
        parents.append((indent, span))
    return list(groups.values())


def _find_item_end(document: Document, first_line_end: int, indent: int, list_end: int) -> int:
    """Return the end of the last line that belongs to a list item."""
    source = document.source
    end = line_end = first_line_end
    while line_end + 1 < list_end:
        line_start = line_end + 1
        line_end = source.find_line_end(line_start)
        if text_indent := _INDENT.match(source.text, line_start):
            is_wrapped = line_start == end + 1 and not _ITEM_START.match(source.text, line_start)
            is_wrapped = is_wrapped and find_span_at(document.blocks, end - 1) == find_span_at(
                document.blocks, line_start
            )
            if len(text_indent[0]) <= indent and not is_wrapped:
                break
            end = line_end
    return end


def _read_label(document: Document, offset: int) -> str:
    """Return the heading above a list or a table, and the paragraph that leads into it with a colon or in bold."""
    heading = document.find_heading_before(offset)
    start = max(heading.end if heading else 0, offset - _MAX_LABEL_LENGTH)
    last_line = document.source.text[start:offset].rstrip().rpartition("\n")[2]
    last_sentence = last_line.rpartition(". ")[2]
    lead_in = last_sentence if last_sentence.endswith((":", "**")) else ""
    return f"{heading.text if heading else ''}\n{lead_in}"


def _is_mostly_entries(lines: Sequence[IndexLine], line_count: int, is_index: bool) -> bool:
    """Tell whether enough of a list is entries. An index such as SUMMARY.md may have many other pages."""
    return bool(lines) and (is_index or len(lines) * 2 > line_count)


def _has_only_names(document: Document, lines: Sequence[IndexLine]) -> bool:
    """Tell whether most lines link to their entry or give its title, unlike remarks that start with an id."""
    text = document.source.text
    named_lines = [
        line
        for line in lines
        if line.link
        or to_comparable_text(line.entry.title) in to_comparable_text(text[line.span.start : line.span.end])
    ]
    return len(named_lines) * 2 > len(lines)


def _group_sections(sections: Iterable[IndexSection]) -> list[list[IndexSection]]:
    """Put the sections together that complement each other. One of another shape that repeats them stands apart."""
    groups: list[list[IndexSection]] = []
    listed_keys: list[set[IdKey]] = []
    for section in sections:
        keys = section.keys
        for group, group_keys in zip(groups, listed_keys, strict=True):
            is_repeat = len(keys & group_keys) * 2 > min(len(keys), len(group_keys))
            if not is_repeat or section.columns == group[0].columns:
                group.append(section)
                group_keys.update(keys)
                break
        else:
            groups.append([section])
            listed_keys.append(set(keys))
    return groups


def _is_selection(index: EntryIndex) -> bool:
    return all(_SELECTION_WORD.search(section.label) for section in index.sections)


def _is_contents(document: Document, index: EntryIndex) -> bool:
    """Tell whether a list with no links stands above headings with such ids, as the contents of an older log do."""
    lines = index.lines
    if any(line.link for line in lines):
        return False
    first_words = (heading.text.partition(" ")[0].rstrip(".:") for heading in document.headings)
    keys = (parse_id(word) for word in first_words if not word.isdigit())
    return sum(key.is_numbered and key.series == lines[0].entry.key.series for key in keys) > 1


def _has_index_heading(document: Document, index: EntryIndex) -> bool:
    heading = document.find_heading_before(index.sections[0].lines[0].span.start)
    return heading is not None and _INDEX_HEADING.search(heading.text) is not None
