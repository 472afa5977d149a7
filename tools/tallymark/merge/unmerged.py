"""Read the files that git has left unmerged, and build the three versions of the working tree that they imply."""

from collections.abc import Mapping
from typing import NamedTuple

from tallymark.edit.draft import Draft
from tallymark.git import merges
from tallymark.merge.conflicts import ConflictedFile, parse_conflicted_file
from tallymark.model.document import is_markdown
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.files import find_encoding_error
from tallymark.session.snapshots import OverlaySnapshot

# The numbers of the versions of an unmerged file in git's index.
_BASE_STAGE = 1
_OUR_STAGE = 2
_THEIR_STAGE = 3

_NOT_A_DOCUMENT = "it is not a document of the record"


class MergeVersions(NamedTuple):
    """Three versions of the working tree, each with every conflicted file taken from that version."""

    base: OverlaySnapshot
    ours: OverlaySnapshot
    theirs: OverlaySnapshot


class UnmergedFiles(NamedTuple):
    """The files that git could not merge."""

    conflicts: dict[str, ConflictedFile]  # The files whose conflict markers could be parsed.
    skipped_paths: dict[str, str]  # Why each file must be left to the user. It may be in `conflicts` too.
    versions: MergeVersions


def read_unmerged_files(draft: Draft) -> UnmergedFiles:
    """Read every unmerged file. Raise CheckError if the settings file has a conflict."""
    conflicts = {}
    skipped_paths = {}
    for path, stages in merges.read_unmerged_stages(draft.snapshots.repository).items():
        blobs = {stage: blob for stage, (_, blob) in stages.items()}
        conflict_or_reason = _read_conflict(draft, path, blobs)
        if isinstance(conflict_or_reason, ConflictedFile):
            conflicts[path] = conflict_or_reason
        else:
            skipped_paths[path] = conflict_or_reason
    versions = MergeVersions(
        base=_overlay_files(draft, {path: conflict.base for path, conflict in conflicts.items()}),
        ours=_overlay_files(draft, {path: conflict.ours for path, conflict in conflicts.items()}),
        theirs=_overlay_files(draft, {path: conflict.theirs for path, conflict in conflicts.items()}),
    )
    for path in conflicts.keys() - versions.ours.record.documents.keys():
        skipped_paths[path] = _NOT_A_DOCUMENT
    return UnmergedFiles(conflicts, skipped_paths, versions)


def _overlay_files(draft: Draft, files: Mapping[str, bytes]) -> OverlaySnapshot:
    return OverlaySnapshot(draft.snapshots, files) if files else draft.original


def _read_conflict(draft: Draft, path: str, blobs: Mapping[int, str]) -> ConflictedFile | str:
    """Return the versions of an unmerged file, or the reason why it must be left to the user."""
    repository = draft.snapshots.repository
    tree = draft.snapshots.subject.tree
    if _OUR_STAGE not in blobs or _THEIR_STAGE not in blobs:
        return "one side deleted or moved it"
    is_text = (is_markdown(path) or path == CONFIG_PATH) and tree.is_regular_file(path)
    data = draft.read_file(path) if is_text else None
    if data is None or find_encoding_error(path, data):
        return _NOT_A_DOCUMENT
    base = b""
    if _BASE_STAGE in blobs:
        base = merges.read_blob_as_checked_out(repository, path, blobs[_BASE_STAGE])
    our_stage = merges.read_blob_as_checked_out(repository, path, blobs[_OUR_STAGE])
    their_stage = merges.read_blob_as_checked_out(repository, path, blobs[_THEIR_STAGE])
    conflict = parse_conflicted_file(data, base=base, our_stage=our_stage, their_stage=their_stage)
    if not conflict:
        return "its conflict markers are gone or unclear; `git add` it once it is right"
    if path == CONFIG_PATH:
        message = "the record cannot be read while its settings are in conflict"
        raise CheckError(message, "resolve that first", Place(path))
    if data == merges.read_auto_merged_file(repository, path):
        # Git can cut a change in two and leave one half outside the markers. The stages are whole, so they are
        # better as long as nobody has edited the file.
        return conflict._replace(ours=our_stage, theirs=their_stage)
    return conflict
