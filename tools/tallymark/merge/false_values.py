"""Values that were false before two sides were joined. The merge did not make them so, and `reconcile` leaves them."""

from collections.abc import Sequence
from dataclasses import replace

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_false_values
from tallymark.git import merges
from tallymark.merge.sides import MergeSides
from tallymark.model.findings import Finding
from tallymark.model.ids import parse_id
from tallymark.model.rows import Claim, Pin
from tallymark.session.snapshots import Snapshot, SnapshotStore

BindableRow = Claim | Pin


class FalseValueFilter:
    """Checks a stale value on each side of the merge.

    `renumbered` are the sides whose entries were renumbered, if any were.
    """

    def __init__(self, snapshots: SnapshotStore, renumbered: MergeSides | None, is_conflicted: bool) -> None:
        self._snapshots = snapshots
        self._found: dict[tuple[Snapshot, BindableRow], list[Finding]] = {}
        self._sides, self._merge_result = _find_sides(snapshots, renumbered, is_conflicted)

    def remove_unrelated_edits(self, draft: Draft, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings, with no edit for a value that the merge did not make false."""
        result = []
        for finding in findings:
            row = draft.record.marker_targets.get(parse_id(finding.id or ""))
            if finding.edits and row and (reason := self._explain_why_unrelated(finding, row)):
                message = f"{finding.message}, and {reason}; if the new value is right, run `tallymark fix`"
                finding = replace(finding, message=message, edits=())
            result.append(finding)
        return result

    def _explain_why_unrelated(self, finding: Finding, row: BindableRow) -> str | None:
        """Return why the finding is not the merge's doing, or None if it is."""
        for side in self._sides:
            if self._is_false(side, finding, row):
                return f"it did not hold at {str(side.commit)[:7]} either"
        if self._sides and (self._merge_result is None or self._is_false(self._merge_result, finding, row)):
            return None
        was_false_before_this_run = self._is_false(self._snapshots.subject, finding, row)
        return "no merge made it so" if was_false_before_this_run else None

    def _is_false(self, snapshot: Snapshot, finding: Finding, row: BindableRow) -> bool:
        """Tell whether the row, or the finding's marker, is wrong in the snapshot."""
        if not (match := _find_matching_row(snapshot, row)):
            return False
        if (snapshot, match) not in self._found:
            self._found[snapshot, match] = find_false_values(snapshot, [match])
        marker = finding.rule, finding.path, finding.about
        found = self._found[snapshot, match]
        return any(one.rule == "claim" or (one.rule, one.path, one.about) == marker for one in found)


def _find_sides(
    snapshots: SnapshotStore, renumbered: MergeSides | None, is_conflicted: bool
) -> tuple[list[Snapshot], Snapshot | None]:
    """Return the sides of the merge, and its result if that is committed."""
    if commits := merges.list_commits_being_merged(snapshots.repository, is_conflicted):
        return list(map(snapshots.load_commit, commits)), None
    if renumbered and renumbered.merge is None:  # After a squash, say, only one side is known.
        return [renumbered.kept_snapshot], None
    merge = renumbered.merge if renumbered else _find_last_merge(snapshots)
    if merge is None:
        return [], None
    return [snapshots.load_commit(merge.ours), snapshots.load_commit(merge.theirs)], snapshots.load_commit(
        str(merge.result_commit)
    )


def _find_last_merge(snapshots: SnapshotStore) -> merges.MergeOperation | None:
    repository = snapshots.repository
    joinings = merges.list_recent_merges(repository) if repository.head else []
    return next(
        (one for one in joinings if repository.resolve_commit(one.ours) and repository.resolve_commit(one.theirs)), None
    )


def _find_matching_row(snapshot: Snapshot, row: BindableRow) -> BindableRow | None:
    """Return the same row in another snapshot. One that was renumbered is known by its command."""
    same_id = snapshot.record.marker_targets.get(row.key)
    if isinstance(row, Pin) or (isinstance(same_id, Claim) and same_id.command.text == row.command.text):
        return same_id
    return next((claim for claim in snapshot.record.claims if claim.command.text == row.command.text), same_id)
