"""Compare patches, as `git patch-id` does, although they are in different clones.

Unlike a patch id, the comparison ignores the lines around a change, which a rebase may have altered. No setting or
attribute affects it, and a blob is read only if the two sides have different versions of a file.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from tallymark.git.objects import CommitPair, CommitPath, FileChange, ObjectReader
from tallymark.git.tree import raise_if_error

_PROBED_PATHS = 3  # A commit is compared in full only if it changes this many of the patch's files, deepest first.
_EDITS_PER_READ = 25


class Patch(NamedTuple):
    """Some changed files, and the reader of the clone that has them."""

    changes: dict[str, FileChange]
    reader: ObjectReader


class _LineChanges(NamedTuple):
    """What a change does to the lines of one file."""

    removed: Counter[bytes]
    added: Counter[bytes]
    new_lines: list[bytes]  # Those that the old version does not have at all, in their order.


def select_same_patches(patch: Patch, pairs: Collection[CommitPair], reader: ObjectReader) -> list[CommitPair]:
    """Return the pairs of commits that remove and add the same lines in the same files. An empty patch matches none."""
    if not patch.changes:
        return []
    candidates = list(pairs)
    for path in sorted(patch.changes, key=lambda path: (-path.count("/"), path))[:_PROBED_PATHS]:
        found = reader.find_paths(CommitPath(commit, path) for pair in candidates for commit in pair)
        versions = {key.commit: raise_if_error(entry) for key, entry in found.items()}
        candidates = [pair for pair in candidates if versions[pair.old] != versions[pair.new]]
    changes = reader.list_changes(candidates)
    candidates = [pair for pair in candidates if changes[pair].keys() == patch.changes.keys()]
    for path, change in patch.changes.items():
        others = {changes[pair][path] for pair in candidates} - {change}
        equal_changes = {change, *_select_same_edits(change, patch.reader, others, reader)}
        candidates = [pair for pair in candidates if changes[pair][path] in equal_changes]
    return candidates


def has_most_of_change(patch: Patch, wanted: Patch, path: str) -> bool:
    """Tell whether a patch adds at least half of the lines that another adds to a file.

    If that one adds none, the removed lines are compared. Blank lines and spacing do not count.
    """
    if path not in patch.changes:
        return False
    change = patch.changes[path]
    wanted_change = wanted.changes[path]
    if change[1] == wanted_change[1]:
        return True
    if not all(blob.is_regular_file for blob in (*change, *wanted_change) if blob):
        return False
    (lines,) = _read_line_changes(patch.reader, [change])
    (wanted_lines,) = _read_line_changes(wanted.reader, [wanted_change])
    wanted_texts = _strip_spacing(wanted_lines.added)
    texts = _strip_spacing(lines.added if wanted_texts else lines.removed)
    wanted_texts = wanted_texts or _strip_spacing(wanted_lines.removed)
    return bool(wanted_texts) and 2 * len(texts & wanted_texts) >= len(wanted_texts)


def _strip_spacing(lines: Iterable[bytes]) -> set[bytes]:
    return {b"".join(line.split()) for line in lines} - {b""}


def _select_same_edits(
    change: FileChange, own_reader: ObjectReader, others: Collection[FileChange], reader: ObjectReader
) -> Iterator[FileChange]:
    """Yield those of the other changes that do the same to the lines of another version of a file."""
    edits = list(filter(_is_edit, others))
    if not edits or not _is_edit(change):
        return
    (wanted,) = _read_line_changes(own_reader, [change])
    if not wanted.removed and not wanted.added:
        return
    for start in range(0, len(edits), _EDITS_PER_READ):
        batch = edits[start : start + _EDITS_PER_READ]
        yield from (
            edit for edit, lines in zip(batch, _read_line_changes(reader, batch), strict=True) if lines == wanted
        )


def _is_edit(change: FileChange) -> bool:
    return all(blob and blob.is_regular_file for blob in change)


def _read_line_changes(reader: ObjectReader, changes: Sequence[FileChange]) -> Iterator[_LineChanges]:
    blob_ids = {blob.object_id: blob.object_id for change in changes for blob in change if blob}
    contents = dict(reader.read_files(blob_ids))
    for change in changes:
        old_lines, new_lines = (
            raise_if_error(contents[blob.object_id]).splitlines() if blob else [] for blob in change
        )
        old = Counter(old_lines)
        new = Counter(new_lines)
        yield _LineChanges(old - new, new - old, [line for line in new_lines if line not in old])
