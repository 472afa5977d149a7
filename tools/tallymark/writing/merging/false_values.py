"""Values that were false before two sides were joined. The merge did not make them so, and `reconcile` leaves them."""

from collections.abc import Sequence
from dataclasses import replace

from tallymark.facts.session import Session, Snapshot
from tallymark.git import merges
from tallymark.model.claims import Claim, Pin
from tallymark.model.findings import Finding
from tallymark.model.ids import key_of
from tallymark.writing.draft import Draft
from tallymark.writing.merging.sides import Sides
from tallymark.writing.settling import find_false_values

Row = Claim | Pin


class FalseValues:
    """Checks a stale value on each side of the merge.

    `renumbered` are the sides whose entries were renumbered, if any were.
    """

    def __init__(self, session: Session, renumbered: Sides | None, is_conflicted: bool) -> None:
        self._session, self._made = session, None
        self._found: dict[tuple[Snapshot, Row], list[Finding]] = {}
        repository = session.repository
        if commits := merges.find_open_sides(repository, is_conflicted):
            self._sides = list(map(session.at, commits))
        elif renumbered and renumbered.joining is None:  # After a squash, say, only one side is known.
            self._sides = [renumbered.staying]
        elif joining := (renumbered and renumbered.joining) or _find_last_joining(session):
            self._sides = [session.at(joining.ours), session.at(joining.theirs)]
            self._made = session.at(str(joining.made))
        else:
            self._sides = []

    def screen(self, draft: Draft, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings, with no edit for a value that the merge did not make false."""
        screened = []
        for finding in findings:
            row = draft.record.bindable.get(key_of(finding.id or ""))
            if finding.edits and row and (reason := self._explain(finding, row)):
                message = f"{finding.message}, and {reason}; if the new value is right, run `tallymark fix`"
                finding = replace(finding, message=message, edits=())
            screened.append(finding)
        return screened

    def _explain(self, finding: Finding, row: Row) -> str | None:
        """Return why the finding is not the merge's doing, or None if it is."""
        for side in self._sides:
            if self._is_false(side, finding, row):
                return f"it did not hold at {str(side.commit)[:7]} either"
        is_merges = self._sides and (not self._made or self._is_false(self._made, finding, row))
        return None if is_merges or not self._is_false(self._session.subject, finding, row) else "no merge made it so"

    def _is_false(self, snapshot: Snapshot, finding: Finding, row: Row) -> bool:
        """Tell whether the row fails in the snapshot, or the marker that the finding is about."""
        if not (twin := _find_twin(snapshot, row)):
            return False
        if (snapshot, twin) not in self._found:
            self._found[snapshot, twin] = find_false_values(snapshot, [twin])
        marker = finding.rule, finding.path, finding.about
        found = self._found[snapshot, twin]
        return any(one.rule == "claim" or (one.rule, one.path, one.about) == marker for one in found)


def _find_last_joining(session: Session) -> merges.Joining | None:
    repository = session.repository
    joinings = merges.lately_made(repository) if repository.head else []
    return next((one for one in joinings if repository.commit(one.ours) and repository.commit(one.theirs)), None)


def _find_twin(snapshot: Snapshot, row: Row) -> Row | None:
    """Return the same row in another snapshot. One that was renumbered is known by its command."""
    same_id = snapshot.record.bindable.get(row.key)
    if isinstance(row, Pin) or (isinstance(same_id, Claim) and same_id.command.text == row.command.text):
        return same_id
    return next((claim for claim in snapshot.record.claims if claim.command.text == row.command.text), same_id)
