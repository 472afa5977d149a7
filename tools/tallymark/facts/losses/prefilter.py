"""Tell cheaply whether an edit to a file may have lost an entry, by parsing only the parts that it changed.

A file is cut into chunks at the lines where entries are known to start. Most edits only add a chunk, and need no parse.
A wrong "may have" costs only time, because the two commits are then compared in full.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tallymark.diff.entry_losses import find_entry_losses
from tallymark.git.overlay_tree import OverlayTree
from tallymark.git.tree import Tree
from tallymark.model.config import AppendOnlyMode, Config
from tallymark.model.document import Document, find_span_at
from tallymark.model.entries import Entry
from tallymark.model.facts import Base
from tallymark.model.record import Record
from tallymark.parse.files import parse_document
from tallymark.parse.loader import read_record
from tallymark.session.snapshots import Snapshot

# The lines of a part of a file, without white space at their ends.
_Chunk = tuple[bytes, ...]

_BLOCK_BYTES = 4096
_BOM = b"\xef\xbb\xbf"
_SEPARATOR_LINES = (b"", b"---", b"***")
# A line that starts with one of these may open a comment or a code block, which hides the lines after it.
_HIDING_STARTS = (b"<", b"```", b"~~~")
# Some layouts are recognized only in a file with several entries, so this many known ones are parsed with an excerpt.
_SAMPLE_COUNT = 2


class LossPrefilter:
    """Picks the edits that may lose an entry. Pass the newest first: later versions show where entries start."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._empty_tree = Tree(snapshot.repository, {})
        self._record = snapshot.record
        self._layouts: dict[str, _FileLayout] = {}
        # The old text of each part's last edit, with its record. It is the new text of the edit before that.
        self._old_excerpts: dict[tuple[str, bytes], tuple[bytes, Record]] = {}

    def may_lose_entry(self, path: str, source: str, old: bytes, new: bytes, mode: AppendOnlyMode) -> bool:
        """Tell whether going from `old` to `new` may lose an entry. `source` is the file, or a folder that has it."""
        layout = self._get_layout(path)
        removed, added = layout.find_changed_chunks(old.removeprefix(_BOM), new.removeprefix(_BOM))
        if not removed:
            return False
        known_count = sum(chunk[0] in layout.entry_starts for chunk in removed)
        first_lines = {chunk[0] for chunk in (*removed, *added)}
        needs_samples = known_count < len(removed) or layout.has_ids_after_dates
        samples = [one for one in layout.samples if one[0] not in first_lines] if needs_samples else []
        old_text = layout.join_chunks([*removed, *samples])
        new_text = layout.join_chunks([*added, *samples])
        part = (path, removed[0][0])
        later_text, new_record = self._old_excerpts.get(part, (None, None))
        if new_record is None or later_text != new_text:
            new_record = self._parse_excerpt(path, source, new_text)
        old_record = self._parse_excerpt(path, source, old_text)
        self._old_excerpts[part] = (old_text, old_record)
        is_misread = layout.is_misread(old_record, [*removed, *samples])
        if not is_misread:
            layout.learn(old_record, path)
        has_missing_entries = len(old_record.entries) < known_count + len(samples)
        has_repeated_ids = len(old_record.entries) > len(old_record.entries_by_key)  # A sample would hide the edit.
        if is_misread or has_missing_entries or has_repeated_ids:
            return True
        if old_record.first_blocking_finding or new_record.first_blocking_finding:
            return True
        return any(find_entry_losses(Base(record=old_record, mode=mode), new_record))

    def _get_layout(self, path: str) -> "_FileLayout":
        if path not in self._layouts:
            self._layouts[path] = _FileLayout()
            if path in self._record.entry_files:
                self._layouts[path].learn(self._record, path)
        return self._layouts[path]

    def _parse_excerpt(self, path: str, source: str, data: bytes) -> Record:
        """Parse a text as the only file of a record. It gets the present rows, so that marked values may change."""
        tree = OverlayTree(self._empty_tree, {path: data})
        record = read_record(tree, Config(entries={source: None}), parse_document, outline_only=True)
        return replace(record, claims=self._record.claims, pins=self._record.pins)


class _FileLayout:
    """What is known of where one file's entries start, in the versions that were seen so far."""

    def __init__(self) -> None:
        # The first line of each entry. For a table row, it maps to the two lines that open its table.
        self.entry_starts: dict[bytes, _Chunk] = {}
        self.samples: list[_Chunk] = []
        self.has_ids_after_dates = False
        self._is_one_entry = False
        self._numbered_ids: dict[bytes, str] = {}  # By the first line of the entry.
        self._boundaries: set[bytes] = set()  # Those lines, and the headings that are outside all entries.
        self._chunks_without_entries: dict[bytes, _Chunk] = {}  # By their first lines.

    def learn(self, record: Record, path: str) -> None:
        """Note where the entries of a parsed version of the file start, and which of its chunks have none."""
        document = record.documents.get(path)
        entries = record.entries_by_path.get(path, ())
        self._is_one_entry |= any(entry.form == "file" for entry in entries)
        if document is None or self._is_one_entry:
            return
        for entry in entries:
            first_line = _get_line(document, entry.span.start)
            self.entry_starts[first_line] = _get_table_head(document, entry)
            if entry.key.is_numbered:
                self._numbered_ids[first_line] = entry.id
                self.has_ids_after_dates |= _has_id_after_date(entry)
        spans = sorted(entry.span for entry in entries)
        for heading in document.headings:
            if not find_span_at(spans, heading.start):
                self._boundaries.add(_get_line(document, heading.start))
        self._boundaries.update(self.entry_starts)
        chunks = list(self._split(document.source.text.encode(errors="replace")))
        self._chunks_without_entries |= {chunk[0]: chunk for chunk in chunks if chunk[0] not in self.entry_starts}
        self.samples = self.samples or [chunk for chunk in chunks if chunk[0] in self.entry_starts][:_SAMPLE_COUNT]

    def is_misread(self, excerpt: Record, chunks: list[_Chunk]) -> bool:
        """Tell whether some chunks may have other entries by themselves than they have in the whole file."""
        if self._is_one_entry:
            return not any(entry.form == "file" for entry in excerpt.entries)
        expected_ids = {self._numbered_ids[chunk[0]] for chunk in chunks if chunk[0] in self._numbered_ids}
        notes = (problem.finding for problem in excerpt.problems if problem.finding.status == "note")
        has_unread_heading = any(note.rule == "format" and note.line for note in notes)
        return has_unread_heading or not expected_ids.issubset(entry.id for entry in excerpt.entries)

    def find_changed_chunks(self, old: bytes, new: bytes) -> tuple[list[_Chunk], list[_Chunk]]:
        """Return the chunks that only the old version has, and those that only the new one has.

        A chunk that has no entry and only gained lines, as an index does, is left out of both.
        """
        start = self._find_boundary_before(old, _measure_common_start(old, new))
        same_end_length = _measure_common_end(old, new, limit=min(len(old), len(new)) - start)
        end_length = len(old) - self._find_boundary_after(old, len(old) - same_end_length)
        old_chunks = dict.fromkeys(self._split(old[start : len(old) - end_length]))
        new_chunks = dict.fromkeys(self._split(new[start : len(new) - end_length]))
        removed = []
        for chunk in old_chunks:
            if chunk in new_chunks:
                continue
            later_chunk = self._chunks_without_entries.get(chunk[0])
            if later_chunk and later_chunk in new_chunks and _has_only_gained_lines(chunk, later_chunk):
                self._chunks_without_entries[chunk[0]] = chunk
                del new_chunks[later_chunk]
            else:
                removed.append(chunk)
        return removed, [chunk for chunk in new_chunks if chunk not in old_chunks]

    def join_chunks(self, chunks: list[_Chunk]) -> bytes:
        """Return the text of the chunks. Each table row gets the head of its table."""
        return b"".join(b"\n".join((*self.entry_starts.get(chunk[0], ()), *chunk)) + b"\n\n" for chunk in chunks)

    def _split(self, data: bytes) -> Iterator[_Chunk]:
        lines = list(map(bytes.rstrip, data.split(b"\n")))
        starts = [index for index, line in enumerate(lines) if line in self._boundaries]
        for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
            while end > start and lines[end - 1] in _SEPARATOR_LINES:
                end -= 1
            if end > start:
                yield tuple(lines[start:end])

    def _find_boundary_before(self, data: bytes, limit: int) -> int:
        """Return the start of the last boundary line that ends before `limit`, or 0."""
        end = data.rfind(b"\n", 0, limit)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            if data[start:end].rstrip() in self._boundaries:
                return start
            end = start - 1
        return 0

    def _find_boundary_after(self, data: bytes, limit: int) -> int:
        """Return the start of the first boundary line that starts after `limit`, or the end of the data."""
        start = data.find(b"\n", limit) + 1
        while start and (end := data.find(b"\n", start)) >= 0:
            if data[start:end].rstrip() in self._boundaries:
                return start
            start = end + 1
        return len(data)


def _measure_common_start(old: bytes, new: bytes) -> int:
    """Return the length of the whole blocks that both texts start with."""
    length = 0
    limit = min(len(old), len(new)) - _BLOCK_BYTES
    while length <= limit and new.startswith(old[length : length + _BLOCK_BYTES], length):
        length += _BLOCK_BYTES
    return length


def _measure_common_end(old: bytes, new: bytes, limit: int) -> int:
    """Return the length of the whole blocks that both texts end with, which is at most `limit`."""
    length = 0
    while length + _BLOCK_BYTES <= limit:
        if not new.endswith(old[len(old) - length - _BLOCK_BYTES : len(old) - length], 0, len(new) - length):
            break
        length += _BLOCK_BYTES
    return length


def _has_only_gained_lines(old: _Chunk, new: _Chunk) -> bool:
    """Tell whether the new chunk has all lines of the old one, and no further line that could hide them."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    gained_lines = new_counts - old_counts
    return old_counts <= new_counts and not any(line.lstrip().startswith(_HIDING_STARTS) for line in gained_lines)


def _has_id_after_date(entry: Entry) -> bool:
    before_id, _, _ = entry.heading.text.partition(entry.written_id or entry.id)
    return any(map(str.isdigit, before_id))


def _get_line(document: Document, offset: int) -> bytes:
    source = document.source
    line = source.text[source.find_line_start(offset) : source.find_line_end(offset)]
    return line.encode(errors="replace").rstrip()


def _get_table_head(document: Document, entry: Entry) -> _Chunk:
    """Return the header line and the delimiter line of the table that the entry is a row of, or nothing."""
    if entry.form != "row":
        return ()
    start = max(table.span.start for table in document.tables if table.span.start <= entry.span.start)
    return _get_line(document, start), _get_line(document, document.source.find_line_end(start) + 1)
