"""Renumber the moving side's entries in all three versions of the working tree, before their conflicts are merged."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from tallymark.edit.draft import Draft
from tallymark.facts.renumbering.new_ids import assign_new_ids
from tallymark.facts.renumbering.references import Renumberer
from tallymark.facts.renumbering.sides import find_possible_sides
from tallymark.merge import guards
from tallymark.merge.unmerged import MergeVersions
from tallymark.model.errors import CheckError
from tallymark.model.findings import Edit, Place
from tallymark.session.snapshots import OverlaySnapshot


class Renumbering(NamedTuple):
    """The result of renumbering."""

    versions: MergeVersions  # With the new ids.
    is_ours_renumbered: bool
    renumberer: Renumberer | None  # None if nothing had to be renumbered.
    changed_files: Mapping[str, bytes | None]  # None is the content of a file that was renamed away.
    id_changes: list[tuple[str, str]]  # Each old id with its new one.
    earlier_renumberer: Renumberer | None = None  # That of a finished merge or rebase in which nothing is left to do.


class _VersionChanges(NamedTuple):
    """What renumbering changes in one version of the working tree."""

    version: OverlaySnapshot
    edits: list[Edit]
    new_paths: dict[str, str]  # By the old path of each file that is renamed.


def renumber_versions(draft: Draft, versions: MergeVersions, conflicted_paths: Collection[str]) -> Renumbering:
    """Renumber for the likeliest pair of sides that has clashing ids. Raise CheckError if that would be unsafe."""
    snapshots = draft.snapshots
    is_ours_renumbered = False
    earlier_renumberer = None
    possible_sides = find_possible_sides(
        snapshots, base=versions.base.record, theirs=versions.theirs.record, is_conflicted=bool(conflicted_paths)
    )
    for sides in possible_sides:
        is_ours_renumbered = is_ours_renumbered or sides.is_ours_renumbered
        if sides.is_just_merged:
            guards.reject_dropped_entries(sides, versions)
        guards.reject_shared_filenames(sides, conflicted_paths)
        new_ids = assign_new_ids(sides, joined=None if conflicted_paths else versions.ours.record)
        if not new_ids:
            continue
        renumberer = Renumberer(sides, new_ids)
        base, ours, theirs = _plan_changes(renumberer, versions, conflicted_paths)
        needs_visible_changes = bool(ours.edits or theirs.edits or base.new_paths or ours.new_paths or theirs.new_paths)
        if not needs_visible_changes and not base.edits:
            if sides.is_committed and not earlier_renumberer:
                earlier_renumberer = renumberer
            continue
        guards.reject_renumbering_published_entries(snapshots, sides, new_ids)
        base_files = _compute_changed_files(draft, base)
        our_files = _compute_changed_files(draft, ours)
        their_files = _compute_changed_files(draft, theirs)
        new_versions = MergeVersions(
            base=_replace_files(draft, versions.base, base_files),
            ours=_replace_files(draft, versions.ours, our_files),
            theirs=_replace_files(draft, versions.theirs, their_files),
        )
        id_changes = []
        if needs_visible_changes:
            id_changes = [(sides.moving_record.items_by_key[key].id, new_id) for key, new_id in new_ids.items()]
        return Renumbering(
            new_versions, is_ours_renumbered, renumberer, changed_files=their_files | our_files, id_changes=id_changes
        )
    return Renumbering(
        versions,
        is_ours_renumbered,
        renumberer=None,
        changed_files={},
        id_changes=[],
        earlier_renumberer=earlier_renumberer,
    )


def _plan_changes(
    renumberer: Renumberer, versions: MergeVersions, conflicted_paths: Collection[str]
) -> list[_VersionChanges]:
    """Return the changes to the base, to our version and to theirs."""
    is_ours_renumbered = renumberer.sides.is_ours_renumbered
    edits_by_version = [
        list(renumberer.renumber_one_side(versions.base.record)) if conflicted_paths else [],
        list(renumberer.renumber_merged_record(versions.ours.record, conflicted_paths, is_moving=is_ours_renumbered)),
        list(
            renumberer.renumber_merged_record(
                versions.theirs.record, conflicted_paths, is_moving=not is_ours_renumbered
            )
        ),
    ]
    return [
        _VersionChanges(version, edits, renumberer.rewriter.renames.map_renamed_paths(version.tree.files))
        for version, edits in zip(versions, edits_by_version, strict=True)
    ]


def _compute_changed_files(draft: Draft, changes: _VersionChanges) -> dict[str, bytes | None]:
    """Return the new content of each file that is edited or renamed, and None for each old name."""
    tree = changes.version.tree
    new_paths = changes.new_paths
    edited_files = draft.compute_edited_files(changes.version, changes.edits)
    renamed_files = {new: edited_files.get(old) or tree.read(old) for old, new in new_paths.items()}
    for old, new in new_paths.items():
        # If the new name is in use, that file is the same entry, which was merged earlier under the new id.
        if new in tree.files and new not in new_paths and tree.read(new) != renamed_files[new]:
            hint = f"carry over what differs, run `git rm -f {old}`, and run reconcile again"
            raise CheckError(f"{old} has landed as {new}, with other words", hint, Place(old))
    return {**edited_files, **dict.fromkeys(new_paths), **renamed_files}


def _replace_files(draft: Draft, version: OverlaySnapshot, files: dict[str, bytes | None]) -> OverlaySnapshot:
    return OverlaySnapshot(draft.snapshots, version.files | files) if files else version
