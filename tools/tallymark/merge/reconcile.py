"""From a merge or a rebase to one record: renumber, resolve, regenerate."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

from tallymark.diff.entry_identity import EntryMatcher, find_dropped_entries
from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_failures, refresh_counts
from tallymark.git import merges
from tallymark.merge import fix_references as aftermath
from tallymark.merge.conflicts import ConflictedFile, parse_conflicted_file
from tallymark.merge.false_values import FalseValueFilter
from tallymark.merge.files import MergeVersions, merge_file
from tallymark.merge.new_ids import assign_new_ids, find_moving_items
from tallymark.merge.references import Renumberer
from tallymark.merge.renames import EntryRenames
from tallymark.merge.sides import MergeSides, find_possible_sides
from tallymark.model.document import is_markdown
from tallymark.model.entries import Entry
from tallymark.model.errors import CheckError
from tallymark.model.findings import Finding, Place
from tallymark.model.ids import IdKey, parse_id
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.files import find_encoding_error
from tallymark.session.snapshots import OverlaySnapshot
from tallymark.util.text import shorten


@dataclass
class ReconcileResult:
    """`renumbered` has each old id with its new one. `left` says of each path that stays unmerged why it does."""

    draft: Draft
    renumbered_ids: list[tuple[str, str]] = field(default_factory=list)
    resolved_paths: list[str] = field(default_factory=list)
    unresolved_paths: dict[str, str] = field(default_factory=dict)
    ambiguous_mentions: list[Place] = field(default_factory=list)
    stale_findings: list[Finding] = field(default_factory=list)
    duplicate_id_findings: list[Finding] = field(default_factory=list)


def reconcile(draft: Draft) -> ReconcileResult:
    """A value that both sides changed and that cannot be regenerated stays a conflict, which takes a second pass."""
    reconciler = _Reconciler(draft)
    outcome = reconciler.run(draft.copy(), ())
    contested = reconciler.find_contested_claims() & {
        parse_id(found.id or "") for found in outcome.stale_findings if found.rule == "claim"
    }
    return reconciler.run(draft.copy(), contested) if contested else outcome


def _moves(version: OverlaySnapshot, renames: EntryRenames) -> dict[str, str]:
    return {path: new for path in version.tree.files if (new := renames.get_new_path(path)) != path}


def _moved(version: OverlaySnapshot, edited: Mapping[str, bytes], moves: Mapping[str, str]) -> dict[str, bytes | None]:
    """A name that is taken has the same entry, which landed under that number."""
    contents = {new: edited.get(old) or version.tree.read(old) for old, new in moves.items()}
    for old, new in moves.items():
        if new in version.tree.files and new not in moves and version.tree.read(new) != contents[new]:
            hint = f"carry over what differs, run `git rm -f {old}`, and run reconcile again"
            raise CheckError(f"{old} has landed as {new}, with other words", hint, Place(old))
    return {**edited, **dict.fromkeys(moves), **contents}


class _Reconciler:
    def __init__(self, draft: Draft) -> None:
        self._snapshots, self._left, self._conflicts = draft.snapshots, dict[str, str](), dict[str, ConflictedFile]()
        for path, stages in merges.read_unmerged_stages(self._snapshots.repository).items():
            self._read_conflict(draft, path, stages)
        texts = {path: (found.base, found.ours, found.theirs) for path, found in self._conflicts.items()}
        sides = ({path: texts[path][side] for path in texts} for side in range(3))
        self._versions = MergeVersions(
            *(OverlaySnapshot(self._snapshots, files) if files else draft.original for files in sides)
        )
        for path in self._conflicts.keys() - self._versions.ours.record.documents.keys():
            self._left[path] = "it is no document of the record"
        self._ours_moves, self._ids, self._rewritten = False, list[tuple[str, str]](), dict[str, bytes | None]()
        self._renumbered: Renumberer | None = None
        self._renumber(draft)
        renumbered_sides = self._renumbered.sides if self._renumbered else None
        self._false_values = FalseValueFilter(self._snapshots, renumbered_sides, bool(self._conflicts or self._left))

    def _read_conflict(self, draft: Draft, path: str, stages: dict[int, tuple[str, str]]) -> None:
        repository, tree = self._snapshots.repository, self._snapshots.subject.tree
        if not (2 in stages and 3 in stages):
            self._left[path] = "one side deleted or moved it"
            return
        is_text = (is_markdown(path) or path == CONFIG_PATH) and tree.is_regular_file(path)
        data = draft.read_file(path) if is_text else None
        if data is None or find_encoding_error(path, data):
            self._left[path] = "it is no document of the record"
            return
        base, *sides = (
            merges.read_blob_as_checked_out(repository, path, stages[one][1]) if one in stages else b""
            for one in (1, 2, 3)
        )
        if not (conflicted := parse_conflicted_file(data, base, sides)):
            self._left[path] = "its conflict markers are gone or unclear; `git add` it once it is right"
        elif path == CONFIG_PATH:
            raise CheckError(
                "the record cannot be read while its settings are in conflict", "resolve that first", Place(path)
            )
        elif data == merges.read_auto_merged_file(repository, path):
            # Git can cut a change in two, and leave one half outside the markers. The sides themselves are whole.
            self._conflicts[path] = conflicted._replace(ours=sides[0], theirs=sides[1])
        else:
            self._conflicts[path] = conflicted

    def _renumber(self, draft: Draft) -> None:
        base, ours, theirs = self._versions
        for sides in find_possible_sides(self._snapshots, base.record, theirs.record, bool(self._conflicts)):
            self._ours_moves = self._ours_moves or sides.is_ours_moving
            if sides.is_just_merged:
                self._refuse_a_loss(sides)
            self._refuse_a_shared_name(sides)
            if not (ids := assign_new_ids(sides, None if self._conflicts else ours.record)):
                continue
            renumbered = Renumberer(sides, ids)
            edits = [
                list(renumbered.renumber_one_side(base.record)) if self._conflicts else [],
                list(renumbered.renumber_merged_record(ours.record, self._conflicts, sides.is_ours_moving)),
                list(renumbered.renumber_merged_record(theirs.record, self._conflicts, not sides.is_ours_moving)),
            ]
            moves = [_moves(version, renumbered.renames) for version in self._versions]
            if not any(edits) and not any(moves):
                continue
            self._refuse_the_frozen(sides, ids)
            files = [
                _moved(version, draft.compute_edited_files(version, some), names)
                for version, some, names in zip(self._versions, edits, moves, strict=True)
            ]
            self._rewritten = files[2] | files[1]
            self._versions = MergeVersions(
                *(
                    OverlaySnapshot(self._snapshots, version.files | new) if new else version
                    for version, new in zip(self._versions, files, strict=True)
                )
            )
            self._ids = [
                (sides.moving_record.items_by_key[key].id, id)
                for key, id in ids.items()
                if any(edits[1:]) or any(moves)
            ]
            self._renumbered = renumbered
            return

    def _refuse_a_shared_name(self, sides: MergeSides) -> None:
        for entry in find_moving_items(sides.moving_record, sides):
            if isinstance(entry, Entry) and entry.form == "file" and entry.place.path in self._conflicts:
                message = f"both sides added {entry.place.path}, with other words"
                raise CheckError(
                    message, "join the two by hand and `git add` it, or give one another title", Place(entry.place.path)
                )

    def _refuse_a_loss(self, sides: MergeSides) -> None:
        for side, other in ((sides.kept_record, sides.moving_record), (sides.moving_record, sides.kept_record)):
            ours, theirs = (
                find_dropped_entries(side, other, sides.fork_record, version.record) for version in self._versions[1:]
            )
            if lost := next((entry for entry in ours if entry in theirs), None):
                message = f"one side added `{shorten(lost.heading.text)}`, and the merge has dropped it"
                hint = "join the two again without taking one side whole; if it is meant to go, use `tallymark fix`"
                raise CheckError(message, hint, Place(lost.place.path))

    def _refuse_the_frozen(self, sides: MergeSides, ids: Collection[IdKey]) -> None:
        """Where both sides have landed with one number, the later has to give way all the same."""
        for tip in self._snapshots.session.default_branches.tips[:1]:
            published = self._snapshots.load_commit(tip).outline
            frozen, kept = (
                EntryMatcher(sides.moving_record, published).shared_entries,
                EntryMatcher(sides.kept_record, published).shared_entries,
            )
            if any(key in kept for key in ids):
                return
            for holder in find_moving_items(sides.moving_record, sides):
                if holder.key in ids and frozen.get(holder.key) is holder:
                    message = f"{holder.id} would have to be renumbered, and it is on the default branch"
                    raise CheckError(message, "abort this, and merge the default branch or rebase onto it instead")

    def _require_every_entry(self, draft: Draft) -> None:
        """Edits made around the markers, or an unclosed tag, could hide an entry or repeat one."""
        base, ours, theirs, joined = (
            Counter(entry.key for entry in record.entries)
            for record in (*(version.record for version in self._versions), draft.record)
        )
        for key in ours | theirs:
            is_deleted = key in base and not (ours[key] and theirs[key])
            if joined[key] > max(ours[key], theirs[key], 2 * (key not in base)) or not (joined[key] or is_deleted):
                entry = next(
                    version.record.entries_by_key[key][0]
                    for version in self._versions
                    if key in version.record.entries_by_key
                )
                message = f"joining the sides would {'repeat' if joined[key] else 'lose'} {entry.id}"
                raise CheckError(message, "abort and start again, and run reconcile before any edit of yours")

    def find_contested_claims(self) -> set[IdKey]:
        base, ours, theirs = ({claim.key: claim.value for claim in version.record.claims} for version in self._versions)
        return {key for key in ours.keys() & theirs.keys() if len({base.get(key), ours[key], theirs[key]}) == 3}

    def run(self, draft: Draft, contested: Collection[IdKey]) -> ReconcileResult:
        outcome = ReconcileResult(draft, self._ids, unresolved_paths=dict(self._left))
        files, marked = dict(self._rewritten), {}
        for path, conflicted in self._conflicts.items():
            if path in self._left:
                continue
            merged = merge_file(self._snapshots, self._versions, path, conflicted, self._ours_moves, contested)
            if merged.unresolved_count:
                outcome.unresolved_paths[path] = (
                    "both sides changed the same words, or a value that cannot be regenerated"
                )
                is_untouched = (
                    not merged.resolved_count and path not in files and merged.unresolved_count >= conflicted.hunk_count
                )
                marked[path] = (draft.read_file(path) or b"") if is_untouched else merged.data
            else:
                outcome.resolved_paths.append(path)
            files[path] = merged.provisional_data if merged.unresolved_count else merged.data
        draft.set_files(files)
        spared = outcome.unresolved_paths.keys()
        if (damage := draft.record.first_blocking_finding) and damage.path not in spared:
            raise CheckError(f"{damage.message}; nothing was written", damage.hint, damage.place)
        if not marked:
            self._require_every_entry(draft)
        for fix in (aftermath.restore_back_pointers, aftermath.fix_shifted_anchors):
            edits = fix(self._renumbered, draft.record) if self._renumbered else ()
            draft.apply_edits(edit for edit in edits if edit.path not in spared)
        draft.apply_fixes(find_failures(draft.snapshot, ["supersede", "citation"]), spared)
        outcome.duplicate_id_findings = [
            found for found in find_failures(draft.snapshot, ["numbering"]) if found.related
        ]
        screen = partial(self._false_values.remove_unrelated_edits, draft)
        outcome.stale_findings = refresh_counts(draft, refresh_all=True, protected_paths=spared, filter_edits=screen)
        if self._renumbered:
            outcome.ambiguous_mentions = [
                place
                for place in aftermath.find_ambiguous_mentions(self._renumbered, draft.snapshot)
                if place.path not in spared
            ]
        draft.set_files(marked)
        return outcome
