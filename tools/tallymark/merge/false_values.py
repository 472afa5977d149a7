"""Tell the values that a merge made false from those that were false before it, which `reconcile` leaves alone."""

from collections.abc import Sequence
from dataclasses import replace

from tallymark.edit.draft import Draft
from tallymark.edit.draft_checks import find_false_values
from tallymark.facts.renumbering.sides import MergeSides
from tallymark.git import merges, recent_merges
from tallymark.model.findings import Finding
from tallymark.model.rows import Claim, Pin
from tallymark.session.snapshots import Snapshot, SnapshotStore

# A row whose value a marker can refer to.
BindableRow = Claim | Pin


class FalseValueFilter:
    """Checks a stale value on each side of the merge, to decide whether `reconcile` may refresh it.

    `renumbered_sides` are the sides whose entries were renumbered, if any were.
    """

    def __init__(self, snapshots: SnapshotStore, renumbered_sides: MergeSides | None, is_conflicted: bool) -> None:
        self._snapshots = snapshots
        self._findings_cache: dict[tuple[Snapshot, BindableRow], list[Finding]] = {}
        self._sides, self._merge_result = _load_sides_and_result(snapshots, renumbered_sides, is_conflicted)

    def remove_unrelated_edits(self, draft: Draft, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings, with no edit for a value that the merge did not make false."""
        result = []
        for finding in findings:
            row = draft.record.marker_targets.get(draft.record.find_key(finding.id, finding.path))
            if finding.edits and row and (reason := self._explain_why_unrelated(finding, row)):
                message = f"{finding.message}, and {reason}; if the new value is right, run `tallymark fix`"
                finding = replace(finding, message=message, edits=())
            result.append(finding)
        return result

    def _explain_why_unrelated(self, finding: Finding, row: BindableRow) -> str | None:
        """Return why the merge did not cause the finding, or None if it did."""
        for side in self._sides:
            if self._is_false(side, finding, row):
                return f"it did not hold at {str(side.commit)[:7]} either"
        if self._sides and (self._merge_result is None or self._is_false(self._merge_result, finding, row)):
            return None
        was_false_before_this_run = self._is_false(self._snapshots.subject, finding, row)
        return "no merge made it so" if was_false_before_this_run else None

    def _is_false(self, snapshot: Snapshot, finding: Finding, row: BindableRow) -> bool:
        """Tell whether the row, or the finding's marker, is wrong in the snapshot."""
        matching_row = _find_matching_row(snapshot, row)
        if not matching_row:
            return False
        if (snapshot, matching_row) not in self._findings_cache:
            self._findings_cache[snapshot, matching_row] = find_false_values(snapshot, [matching_row])
        marker = (finding.rule, finding.path, finding.about)
        return any(
            failure.rule == "claim" or (failure.rule, failure.path, failure.about) == marker
            for failure in self._findings_cache[snapshot, matching_row]
        )


def _load_sides_and_result(
    snapshots: SnapshotStore, renumbered_sides: MergeSides | None, is_conflicted: bool
) -> tuple[list[Snapshot], Snapshot | None]:
    """Return the sides of the merge, and its result if that is committed."""
    if commits := merges.list_commits_being_merged(snapshots.repository, is_conflicted):
        return [snapshots.load_commit(commit) for commit in commits], None
    if renumbered_sides and renumbered_sides.merge is None:  # After a squash, say, only one side is known.
        return [renumbered_sides.kept_snapshot], None
    merge = renumbered_sides.merge if renumbered_sides else _find_last_merge(snapshots)
    if merge is None:
        return [], None
    sides = [snapshots.load_commit(merge.ours), snapshots.load_commit(merge.theirs)]
    return sides, snapshots.load_commit(str(merge.result_commit))


def _find_last_merge(snapshots: SnapshotStore) -> merges.MergeOperation | None:
    """Return the latest merge or rebase whose two sides are still in the repository."""
    repository = snapshots.repository
    if not repository.head:
        return None
    for merge in recent_merges.list_recent_merges(repository, repository.head):
        if repository.resolve_commit(merge.ours) and repository.resolve_commit(merge.theirs):
            return merge
    return None


def _find_matching_row(snapshot: Snapshot, row: BindableRow) -> BindableRow | None:
    """Return the same row in another snapshot. A claim that was renumbered is recognised by its command."""
    same_id = snapshot.record.marker_targets.get(row.key)
    if isinstance(row, Pin) or (isinstance(same_id, Claim) and same_id.command.text == row.command.text):
        return same_id
    claims = (claim for claim in snapshot.record.claims if claim.key.folder == row.key.folder)
    return next((claim for claim in claims if claim.command.text == row.command.text), same_id)
