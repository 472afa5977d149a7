"""Tell which entry a list item or a table row stands for."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from tallymark.model.document import Document, Link, Span, TableRow
from tallymark.model.entries import Entry
from tallymark.model.ids import ADR_SERIES, IdKey
from tallymark.model.indexes import IndexLine
from tallymark.model.record import Record
from tallymark.parse.forms.filenames import get_entry_stem
from tallymark.syntax.id_runs import WrittenId, read_id_run
from tallymark.syntax.link_targets import resolve_target
from tallymark.util.regexes import lazy_regex

_Key = TypeVar("_Key", bound=Hashable)

# What may stand before the name of an entry: `**[`, `[x] `, `✅ `, `2026-03-01 — ` or `(Proposed) `.
_DECORATION = lazy_regex(
    r"(?i)(?:</?(?:a|b|i|em|strong|code|span|del|s)\b[^<>\n]*+>"
    r"|\[[ x]\] |:\w++:|\W|_|[0-9]{4}-[0-9]{2}-[0-9]{2}(?![\w-])"
    r"|(?:accepted|proposed|draft|superseded|deprecated|rejected)(?=[*_]*+(?:[\]):]| [-–—\[])))*+"
)
# What stands between the links of `[a](a.md), [b](b.md) and [c](c.md)`.
_LINK_SEPARATOR = lazy_regex(r"[\s*_]*+(?:[,;·/&+]|,? ?and)[\s*_]*+")
# A short name of a topic before its links: `**Storage:** `
_TOPIC = lazy_regex(r"(?i)(?!.*(?:supersed|amend|replac|relat|see\b))[^:\n]{1,40}:[*_ ]*+")
# `[[use-queues]]` or `` `docs/adr/0001-use-queues.md` ``
_FILE_NAME = lazy_regex(r"\[\[(?P<slug>[^\]|#\n]++)|(?P<path>[^\s`*\[\]()]+\.md)\b")
# What sets a title off from the rest of its line: ` — `, `: ` or a bracket.
_TITLE_BOUNDARY = lazy_regex(r" [-–—·] |:[*_]* | \(|[\[\]]|\*\*")
_NOT_LETTER_OR_DIGIT = lazy_regex(r"[\W_]+")
# `.md` or `.html`
_PAGE_EXTENSION = lazy_regex(r"(?i)\.(?:mdx?|markdown|html?)$")
_MAX_NAME_LENGTH = 500


def to_comparable_text(text: str) -> str:
    """Return the letters and digits of a text in lower case, so that its markup and punctuation do not count."""
    return _NOT_LETTER_OR_DIGIT.sub("", unicodedata.normalize("NFC", text)).casefold()


def _map_unique(pairs: Iterable[tuple[_Key, Entry]]) -> dict[_Key, Entry]:
    """Return the entry for each name that only one entry has."""
    all_pairs = list(pairs)
    counts = Counter(name for name, _ in all_pairs)
    return {name: entry for name, entry in all_pairs if name and counts[name] == 1}


class IndexLineReader:
    """Resolves lines to the entries of a record: by a link, an id, a file's name or a title."""

    def __init__(self, record: Record) -> None:
        self._record = record
        files = [entry for entry in record.entries if entry.form == "file"]
        self._entry_by_path = {entry.place.path: entry for entry in files}
        self._entry_by_stem = _map_unique((_normalize_path(get_entry_stem(entry.place.path)), entry) for entry in files)
        series = {entry.key.series for entry in record.entries if entry.key.is_numbered}
        self._default_series = min(series) if len(series) == 1 else ADR_SERIES

    @cached_property
    def _entry_by_anchor(self) -> dict[tuple[str, str], Entry]:
        return {
            (entry.place.path, to_comparable_text(entry.heading.anchor)): entry
            for entry in self._record.entries
            if entry.form != "file" and entry.heading.anchor
        }

    @cached_property
    def _entry_by_title(self) -> dict[str, Entry]:
        return _map_unique((to_comparable_text(entry.title), entry) for entry in self._record.entries)

    def read_item(self, document: Document, span: Span, end: int, is_index: bool) -> IndexLine | None:
        """Return the line for a list item that opens with an entry, or with a topic and its entries.

        Where the list is known to be an index, any link to an entry will do, and so will its bare title.
        """
        text = document.source.text
        links = list(self._find_entry_links(document, span))
        entry, other_keys = self._read_name(document, span, text[span.start : span.end], links)
        if not entry and is_index:
            entry = self._find_entry_by_title(text[span.start : span.end])
        if not entry and links and (is_index or _TOPIC.fullmatch(text, span.start, links[0][0].span.start)):
            entry = links[0][1]
            other_keys = _list_adjacent_keys(document, links)
        if not entry:
            return None
        return IndexLine(entry, span, end, _find_link_to(entry, links), other_keys=other_keys)

    def read_row(self, document: Document, row: TableRow, is_index: bool, has_id_column: bool) -> IndexLine | None:
        """Return the line for a row that names an entry in one of its first two cells, or in any cell of an index."""
        row_text = document.source.text[row.span.start : row.span.end]
        links = list(self._find_entry_links(document, row.span))
        cells = row.cells if is_index else row.cells[:2]
        for position, cell in enumerate(cells):
            cell_links = [(link, entry) for link, entry in links if cell.start <= link.span.start < cell.span.end]
            is_id_cell = is_index and has_id_column and position == 0
            entry, other_keys = self._read_name(document, cell.span, row_text, cell_links, is_id_cell)
            if not entry and is_index:
                entry = self._entry_by_title.get(to_comparable_text(cell.raw))
            if entry:
                return IndexLine(entry, row.span, row.span.end, _find_link_to(entry, links), row, other_keys)
        return None

    def _read_name(
        self, document: Document, span: Span, line: str, links: list[tuple[Link, Entry]], is_id_cell: bool = False
    ) -> tuple[Entry | None, tuple[IdKey, ...]]:
        """Return the entry that a text opens with, and the keys of the entries that are listed right after it."""
        text = document.source.text
        decoration = _DECORATION.match(text, span.start, span.end)
        start = decoration.end() if decoration else span.start
        if links and links[0][0].span.start <= start:
            return links[0][1], _list_adjacent_keys(document, links)
        name_end = min(span.end, start + _MAX_NAME_LENGTH)
        name = _FILE_NAME.match(text, max(start - 2, span.start), name_end) or _FILE_NAME.match(text, start, name_end)
        if name and (entry := self._find_entry_by_file_name(name["slug"] or name["path"])):
            return entry, ()
        ids = read_id_run(text, start, span.end)
        if not ids or self._is_link_to_other_document(document, Span(span.start, start + 1)):
            return None, ()
        entries = self._record.entries_by_key.get(self._build_key(ids[0]))
        if not entries:
            return None, ()
        entry = entries[0]
        is_plainly_an_id = is_id_cell or ids[0].series or (text[start] == "0" and ids[0].end - start > 2)
        if (
            is_plainly_an_id
            or _find_link_to(entry, links)
            or to_comparable_text(entry.title) in to_comparable_text(line)
        ):
            return entry, tuple(map(self._build_key, ids[1:]))
        return None, ()

    def _build_key(self, id: WrittenId) -> IdKey:
        has_no_series = not id.series or (id.series == "DECISION" and id.series not in self._record.entry_series)
        return IdKey(self._default_series if has_no_series else id.series, id.number, id.letter)

    def _find_entry_by_title(self, text: str) -> Entry | None:
        titles = map(to_comparable_text, (text, *_TITLE_BOUNDARY.split(text)))
        return next((self._entry_by_title[title] for title in titles if title in self._entry_by_title), None)

    def _find_entry_by_file_name(self, path: str) -> Entry | None:
        """Return the entry that a path names, which may lack its folder or its extension, as on a site."""
        page = _PAGE_EXTENSION.sub("", path.rstrip("/"))
        return self._entry_by_stem.get(_normalize_path(get_entry_stem(f"{page}.md")))

    def _find_entry_links(self, document: Document, span: Span) -> Iterator[tuple[Link, Entry]]:
        for link in document.find_links_in(span):
            path, anchor = resolve_target(document.path, link.target)
            entry = self._entry_by_path.get(path) or self._entry_by_anchor.get((path, to_comparable_text(anchor)))
            if not entry and path not in self._record.documents:
                entry = self._find_entry_by_file_name(path)
            if entry:
                yield link, entry

    def _is_link_to_other_document(self, document: Document, span: Span) -> bool:
        """Tell whether a link starts here that leads to something else of the same name, such as a translation."""
        for link in document.find_links_in(span):
            path, _ = resolve_target(document.path, link.target)
            if path in self._record.documents and path not in self._record.entries_by_path:
                return True
        return False


def _normalize_path(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _find_link_to(entry: Entry, links: Iterable[tuple[Link, Entry]]) -> Link | None:
    return next((link for link, target in links if target.key == entry.key), None)


def _list_adjacent_keys(document: Document, links: list[tuple[Link, Entry]]) -> tuple[IdKey, ...]:
    """Return the keys of the links that follow the first one with only a comma or the like between them."""
    keys = []
    for (previous_link, _), (link, entry) in pairwise(links):
        if not _LINK_SEPARATOR.fullmatch(document.source.text, previous_link.span.end, link.span.start):
            break
        keys.append(entry.key)
    return tuple(keys)
