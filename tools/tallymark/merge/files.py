"""One conflicted file, merged again from its three versions."""

from codecs import BOM_UTF8
from collections.abc import Container
from typing import NamedTuple

from tallymark.edit.changes import detect_line_ending
from tallymark.edit.style import is_newest_first
from tallymark.git.merges import ThreeWaySequences, merge_sequences
from tallymark.merge.conflicts import ConflictedFile
from tallymark.merge.resolve_conflict import UnresolvableConflictError, resolve_conflict
from tallymark.merge.segments import MergeSegment, split_into_segments
from tallymark.model.ids import IdKey
from tallymark.session.snapshots import OverlaySnapshot, SnapshotStore


class MergeVersions(NamedTuple):
    """The working tree with each conflict taken from one version."""

    base: OverlaySnapshot
    ours: OverlaySnapshot
    theirs: OverlaySnapshot


class MergedFile(NamedTuple):
    """`provisional` has our side of each conflict that is left, and no markers."""

    data: bytes
    provisional_data: bytes
    resolved_count: int
    unresolved_count: int


def merge_file(
    snapshots: SnapshotStore,
    versions: MergeVersions,
    path: str,
    conflicted: ConflictedFile,
    ours_moves: bool,
    contested: Container[IdKey],
) -> MergedFile:
    ending = detect_line_ending(conflicted.ours or conflicted.theirs)
    in_file = (version.record.entries_by_path.get(path, ()) for version in versions)
    newest_first = any(map(is_newest_first, in_file))
    numbers: dict[tuple[IdKey | None, bytes], int] = {}
    sequences, known = [], []
    for version in versions:
        lines = version.tree.read(path).removeprefix(BOM_UTF8).splitlines(keepends=True)
        lines[-1:] = (line if line.endswith((b"\n", b"\r")) else line + ending for line in lines[-1:])
        found = split_into_segments(version.record, versions.base.record, path, lines, contested, newest_first)
        sequences.append([numbers.setdefault((piece.preceding_entry_key, piece.raw), len(numbers)) for piece in found])
        known.append(dict(zip(sequences[-1], found, strict=True)))
    raws = [raw for _, raw in numbers]
    parts, marked, resolved = [BOM_UTF8 * conflicted.ours.startswith(BOM_UTF8)], {}, 0
    for item in merge_sequences(
        snapshots.repository, snapshots.session.workers.scratch_folder, ThreeWaySequences(*sequences)
    ):
        if isinstance(item, int):
            parts.append(raws[item])
            continue
        base, ours, theirs = ([by_number[one] for one in side] for by_number, side in zip(known, item, strict=True))
        kept, moving = (theirs, ours) if ours_moves else (ours, theirs)
        try:
            parts += [
                piece.raw
                for piece in resolve_conflict(base, kept, moving, newest_first, MergeSegment(ending, "", "blank"))
            ]
            resolved += 1
        except UnresolvableConflictError:
            texts = [b"".join(raws[number] for number in side) for side in item]
            marked[len(parts)] = conflicted.markers.format_conflict(*(text.splitlines(keepends=True) for text in texts))
            parts.append(texts[1])
    data = b"".join(marked.get(index, part) for index, part in enumerate(parts))
    data = data.removesuffix(ending) if conflicted.lacks_final_newline and not marked else data
    return MergedFile(data, b"".join(parts), resolved, len(marked))
