"""Merge one conflicted file again from its three versions, resolving the conflicts that need no person."""

from codecs import BOM_UTF8
from collections.abc import Container, Sequence
from typing import NamedTuple

from tallymark.edit.changes import detect_line_ending
from tallymark.edit.style import is_newest_first
from tallymark.git.merges import ThreeWaySequences, merge_sequences
from tallymark.merge.conflicts import ConflictedFile
from tallymark.merge.resolve_conflict import UnresolvableConflictError, resolve_conflict
from tallymark.merge.segments import MergeSegment, split_into_segments
from tallymark.merge.unmerged import MergeVersions
from tallymark.model.ids import IdKey
from tallymark.session.snapshots import OverlaySnapshot, SnapshotStore


class MergedFile(NamedTuple):
    """A file after merging, with the numbers of its conflicts that were and were not resolved."""

    data: bytes  # With markers around each unresolved conflict.
    provisional_data: bytes  # With our side of each unresolved conflict, and no markers.
    resolved_count: int
    unresolved_count: int


class _SegmentNumbers:
    """Numbers the segments of a file's three versions for git to merge. Equal segments get the same number."""

    def __init__(self, segments_by_version: Sequence[list[MergeSegment]]) -> None:
        numbers: dict[tuple[IdKey | None, bytes], int] = {}
        sequences = []
        self._segments_by_number: list[dict[int, MergeSegment]] = []  # One dict for each version.
        for segments in segments_by_version:
            keys = ((segment.preceding_entry_key, segment.raw) for segment in segments)
            sequence = [numbers.setdefault(key, len(numbers)) for key in keys]
            sequences.append(sequence)
            self._segments_by_number.append(dict(zip(sequence, segments, strict=True)))
        self.sequences = ThreeWaySequences(*sequences)
        self.raw_by_number = [raw for _, raw in numbers]

    def get_segments(self, conflict: ThreeWaySequences) -> list[list[MergeSegment]]:
        """Return the segments of a conflict in the base, in our version and in theirs."""
        return [
            [segments[number] for number in sequence]
            for segments, sequence in zip(self._segments_by_number, conflict, strict=True)
        ]


def merge_file(
    snapshots: SnapshotStore,
    versions: MergeVersions,
    path: str,
    conflicted_file: ConflictedFile,
    *,
    is_ours_renumbered: bool,
    contested_claims: Container[IdKey],
) -> MergedFile:
    """Merge the file segment by segment. The values of `contested_claims` may conflict like any other text."""
    line_ending = detect_line_ending(conflicted_file.ours or conflicted_file.theirs)
    blank_line = MergeSegment(line_ending, normalized_text="", kind="blank")
    newest_first = any(is_newest_first(version.record.entries_by_path.get(path, ())) for version in versions)
    segments_by_version = [
        split_into_segments(
            version.record,
            path,
            _read_lines(version, path, line_ending),
            base=versions.base.record,
            contested_claims=contested_claims,
            newest_first=newest_first,
        )
        for version in versions
    ]
    numbers = _SegmentNumbers(segments_by_version)
    parts = [BOM_UTF8] if conflicted_file.ours.startswith(BOM_UTF8) else []
    marked_conflicts = {}  # By the index of the part that each replaces.
    resolved_count = 0
    scratch_folder = snapshots.session.workers.scratch_folder
    for number_or_conflict in merge_sequences(snapshots.repository, scratch_folder, numbers.sequences):
        if isinstance(number_or_conflict, int):
            parts.append(numbers.raw_by_number[number_or_conflict])
            continue
        base, ours, theirs = numbers.get_segments(number_or_conflict)
        kept = theirs if is_ours_renumbered else ours
        moving = ours if is_ours_renumbered else theirs
        try:
            resolution = resolve_conflict(base, kept, moving, newest_first=newest_first, blank_line=blank_line)
        except UnresolvableConflictError:
            lines = (_join_segments(segments).splitlines(keepends=True) for segments in (base, ours, theirs))
            marked_conflicts[len(parts)] = conflicted_file.markers.format_conflict(*lines)
            parts.append(_join_segments(ours))
        else:
            parts.append(_join_segments(resolution))
            resolved_count += 1
    data = b"".join(marked_conflicts.get(index, part) for index, part in enumerate(parts))
    if conflicted_file.lacks_final_newline and not marked_conflicts:
        data = data.removesuffix(line_ending)
    return MergedFile(
        data=data,
        provisional_data=b"".join(parts),
        resolved_count=resolved_count,
        unresolved_count=len(marked_conflicts),
    )


def _read_lines(version: OverlaySnapshot, path: str, line_ending: bytes) -> list[bytes]:
    """Return the file's lines without a BOM. The last line gets a line ending if it has none."""
    lines = version.tree.read(path).removeprefix(BOM_UTF8).splitlines(keepends=True)
    if lines and not lines[-1].endswith((b"\n", b"\r")):
        lines[-1] += line_ending
    return lines


def _join_segments(segments: Sequence[MergeSegment]) -> bytes:
    return b"".join(segment.raw for segment in segments)
