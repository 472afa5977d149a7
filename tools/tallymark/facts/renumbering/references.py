"""Find the lines that the moving side wrote, and give the new ids to those lines and to no others."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from tallymark.diff.lines import match_unchanged_lines
from tallymark.facts.renumbering.id_rewriter import IdRewriter
from tallymark.facts.renumbering.new_ids import find_moving_items
from tallymark.facts.renumbering.sides import MergeSides
from tallymark.model.document import Document
from tallymark.model.entries import Item
from tallymark.model.findings import Edit
from tallymark.model.ids import IdKey
from tallymark.model.record import Record
from tallymark.util.regexes import lazy_regex

# "5" in "E5", or "5b" in "E5b"
_ID_NUMBER = lazy_regex(r"[0-9]+[a-z]?\b")


class _LineRewrite(NamedTuple):
    """A line that the moving side wrote, before and after renumbering. The two may be equal."""

    old: str
    new: str
    has_old_id_left: bool


class Renumberer:
    """Builds the edits that give the moving side's lines their new ids, in any version of the record."""

    def __init__(self, sides: MergeSides, new_ids: Mapping[IdKey, str]) -> None:
        self.sides = sides
        self.rewriter = IdRewriter(sides, new_ids)
        self._moving_items_cache: dict[Record, list[Item]] = {}

    def get_moving_items(self, record: Record) -> list[Item]:
        """Return the entries and rows of this version of the record that came from the moving side."""
        if record not in self._moving_items_cache:
            self._moving_items_cache[record] = find_moving_items(record, self.sides)
        return self._moving_items_cache[record]

    def find_affected_paths(self, record: Record) -> list[str]:
        """Return the record's documents that may contain an old id."""
        known_paths = self.rewriter.renames.affected_paths
        return [
            path
            for path, document in record.documents.items()
            if path in known_paths or self.rewriter.old_id_pattern.search(document.source.text)
        ]

    def find_new_lines(self, record: Record, path: str, older: Record) -> list[int]:
        """Return the indexes of the file's lines that `older` lacks.

        Every line of the moving side's own entries counts as new, even if `older` has an equal line.
        """
        source = record.documents[path].source
        item_indexes: set[int] = set()
        for item in self.get_moving_items(record):
            if item.place.path == path:
                first_index = (source.to_place(item.span.start).line or 1) - 1
                line_count = max(1, record.get_item_text(item).count("\n"))
                item_indexes.update(range(first_index, first_index + line_count))
        lines = ["\0" if index in item_indexes else line for index, line in enumerate(source.lines)]
        older_lines = older.documents[path].source.lines if path in older.documents else []
        unchanged_indexes = match_unchanged_lines(older_lines, lines)
        # A diff can fail to match a line that repeats, so a line is new only if it also occurs more often than before.
        surplus_lines = Counter(lines) - Counter(older_lines)
        return [index for index, line in enumerate(lines) if index not in unchanged_indexes and line in surplus_lines]

    def _find_moving_lines(self, record: Record, path: str) -> Sequence[int]:
        """Return the indexes of the lines that the moving side wrote, or of all lines if an id from the fork moves."""
        if self.sides.keys_before_fork.isdisjoint(self.rewriter.new_ids) or not self._is_fork_distinct:
            return self.find_new_lines(record, path, self.sides.fork_record)
        return range(len(record.documents[path].source.lines))

    @property
    def _is_fork_distinct(self) -> bool:
        """Whether the fork is known apart from the kept side, which it is not after a squash."""
        return self.sides.fork_record is not self.sides.kept_record

    def _list_rewrites(self, path: str) -> list[_LineRewrite]:
        """Return each line that the moving side wrote in a file, before and after. `path` may be the new name."""
        moving = self.sides.moving_record
        old_path = self.rewriter.renames.get_old_path(path)
        document = moving.documents.get(old_path)
        if not document:
            return []
        return [
            _LineRewrite(
                old=document.source.lines[index],
                new=self.rewriter.rewrite_line(document, index),
                has_old_id_left=self.rewriter.has_old_id_left(document, index),
            )
            for index in self._find_moving_lines(moving, old_path)
        ]

    def map_new_lines_to_old(self, path: str) -> dict[str, str]:
        """Map the renumbered text of each line that the moving side wrote in a file to its original text."""
        return {rewrite.new: rewrite.old for rewrite in self._list_rewrites(path)}

    def find_lines_with_old_ids(self, path: str) -> set[str]:
        """Return the renumbered text of each line that the moving side wrote in a file, if an old id is left in it."""
        return {rewrite.new for rewrite in self._list_rewrites(path) if rewrite.has_old_id_left}

    def renumber_one_side(self, record: Record) -> Iterator[Edit]:
        """Yield the edits for a version in which everything newer than the fork is the moving side's."""
        for path in self.find_affected_paths(record):
            document = record.documents[path]
            for index in self._find_moving_lines(record, path):
                new_line = self.rewriter.rewrite_line(document, index)
                if new_line != document.source.lines[index]:
                    yield _build_line_edit(document, index, new_line)

    def renumber_merged_record(
        self, record: Record, conflicted_paths: Container[str], *, is_moving: bool
    ) -> Iterator[Edit]:
        """Yield the edits for a version with lines from both sides, some of which may have their new ids already.

        Its conflicted files have the lines of one side only. `is_moving` tells whether that is the moving side.
        """
        for path in self.find_affected_paths(record):
            document = record.documents[path]
            rewrites = []
            for source_path in self._list_source_paths(record, path):
                rewrites += self._list_rewrites(source_path)
            is_conflicted = path in conflicted_paths
            if is_moving and is_conflicted and self._is_moving_document(document) and self._is_fork_distinct:
                indexes = self._find_moving_lines(self.sides.moving_record, path)
            else:
                indexes = self.find_new_lines(record, path, self.sides.kept_record)
            lines = [document.source.lines[index] for index in indexes]
            has_moving_lines = is_moving or not is_conflicted
            stale_lines = _find_stale_lines(
                rewrites, lines, has_moving_lines=has_moving_lines, is_committed=self.sides.is_committed
            )
            for position, new_line in stale_lines:
                yield _build_line_edit(document, indexes[position], new_line)

    def _list_source_paths(self, record: Record, path: str) -> list[str]:
        """Return the moving side's files that a file of the merged record may have come from."""
        moving = self.sides.moving_record
        if self.rewriter.renames.get_old_path(path) in moving.documents:
            return [path]
        # If the moving side lacks the file, it is one of that side's files that the other side has renamed.
        return [old_path for old_path in self.find_affected_paths(moving) if old_path not in record.documents]

    def _is_moving_document(self, document: Document) -> bool:
        """Tell whether the document is exactly as the moving side has it."""
        moving_document = self.sides.moving_record.documents.get(document.path)
        return moving_document is not None and moving_document.source.text == document.source.text


def _find_stale_lines(
    rewrites: Sequence[_LineRewrite], lines: Sequence[str], *, has_moving_lines: bool, is_committed: bool
) -> Iterator[tuple[int, str]]:
    """Yield the position of each of `lines` that still has its old ids, with its new text.

    `has_moving_lines` is false if the lines are the kept side's half of a conflicted file. Then a line that could
    already be renumbered is never stale. If the merge `is_committed`, a line may have been written since, so it is
    stale only while its renumbered text is missing.
    """
    new_by_old = {rewrite.old: rewrite.new for rewrite in rewrites if rewrite.old != rewrite.new}
    expected_counts = Counter(rewrite.new for rewrite in rewrites)
    missing_counts = Counter(expected_counts)
    missing_counts.subtract(lines)
    pending = [
        position
        for position, line in enumerate(lines)
        if line in new_by_old and (has_moving_lines or line not in expected_counts)
    ]
    # The lines that are still where the moving side wrote them come first.
    unmoved_positions = _find_unmoved_positions([rewrite.old for rewrite in rewrites], lines)
    pending.sort(key=lambda position: position not in unmoved_positions)
    # `See E6` may be the side's second entry, or its first one renumbered. It is stale only while `See E7` is missing.
    # Rewriting one line can make another one missing, so repeat until nothing changes.
    while pending:
        deferred = []
        for position in pending:
            old_line = lines[position]
            new_line = new_by_old[old_line]
            if (is_committed or old_line in expected_counts) and missing_counts[new_line] <= 0:
                deferred.append(position)
            else:
                missing_counts[new_line] -= 1
                missing_counts[old_line] += 1
                yield position, new_line
        if len(deferred) == len(pending):
            return
        pending = deferred


def _find_unmoved_positions(old_lines: Sequence[str], lines: Sequence[str]) -> set[int]:
    """Align two lists of lines while ignoring numbers, and return the positions in `lines` of the exact matches."""
    old_positions = match_unchanged_lines(
        [_ID_NUMBER.sub("0", line) for line in old_lines], [_ID_NUMBER.sub("0", line) for line in lines]
    )
    return {position for position, old_position in old_positions.items() if lines[position] == old_lines[old_position]}


def _build_line_edit(document: Document, index: int, new_line: str) -> Edit:
    start = document.source.line_starts[index]
    return Edit(document.path, start, start + len(document.source.lines[index]), new_line)
