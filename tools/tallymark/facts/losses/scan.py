"""Compare the commits of the default branch with their parents, and return an event for each entry that one lost."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from tallymark.diff.entry_identity import EntryMatcher, find_dropped_entries
from tallymark.diff.entry_losses import find_entry_losses
from tallymark.diff.text_changes import find_edited_entries
from tallymark.facts.allowed_edits import add_lasting_allowed_edits
from tallymark.facts.losses.events import EventBuilder, LossEvent
from tallymark.facts.losses.old_snapshots import OldSnapshotLoader
from tallymark.facts.losses.steps import Settings, Step, list_append_only_steps, select_suspect_steps
from tallymark.facts.renames import RenameFinder
from tallymark.facts.statements.history import StatementHistory
from tallymark.git.walk import Commit
from tallymark.model.entries import Entry
from tallymark.model.facts import Base
from tallymark.model.record import Record
from tallymark.session.snapshots import Snapshot


def scan_commits(
    snapshot: Snapshot, commits: Sequence[Commit], config_commit: str | None
) -> tuple[list[LossEvent], str | None]:
    """Return the events of consecutive commits, and the commit whose settings are in force after them.

    `config_commit` is the same for the commit before them. Both are None until `append-only` has been set.
    """
    comparer = _StepComparer(snapshot, tip=commits[-1].hash)
    settings = Settings(config_commit, comparer.loader.load(config_commit).config) if config_commit else None
    steps, settings = list_append_only_steps(snapshot, commits, settings)
    events = [event for step in select_suspect_steps(snapshot, steps) for event in comparer.compare(step)]
    return events, settings.commit if settings else None


class _StepComparer:
    """Compares commits with their parents in full."""

    def __init__(self, snapshot: Snapshot, tip: str) -> None:
        self.loader = OldSnapshotLoader(snapshot.snapshots)
        self._session = snapshot.session
        self._tip = tip

    @cached_property
    def _history(self) -> StatementHistory:
        return StatementHistory(self._session, tip=self._tip)

    def compare(self, step: Step) -> list[LossEvent]:
        """Return the events of one commit."""
        first, *others = (self.loader.load(parent, step.old_settings.config) for parent in step.commit.parents[:2])
        new = self.loader.load(step.commit.hash, step.new_settings.config)
        fork = first.repository.find_merge_base(*step.commit.parents[:2]) if others else None
        if fork is None:
            return [event for _, event in self._find_events(step, first, new)]
        fork_record = self.loader.load(fork, step.old_settings.config).outline
        return list(self._compare_merge(step, first, others[0], fork_record, new))

    def _compare_merge(
        self, step: Step, first: Snapshot, second: Snapshot, fork: Record, merge: Snapshot
    ) -> Iterator[LossEvent]:
        """Yield the events of a merge.

        The entries that a side added are frozen if that side was published. A side that was renumbered was not, and
        the second may have been if the subject does not tell.
        """
        is_pull = merge.repository.read_parents(step.commit.hash)[0] != first.commit  # Its published side is certain.
        is_first_renumbered = not is_pull and bool(EntryMatcher(first.outline, merge.outline).renumbered_entries)
        for entry, event in self._find_events(step, first, merge):
            if not is_first_renumbered or entry.key in fork.entries_by_key:
                yield event
        if not is_first_renumbered and not step.is_direction_unknown:
            yield from _find_overwritten_entries(step, first, second.outline, fork, merge.outline)
        elif is_first_renumbered or not EntryMatcher(second.outline, merge.outline).renumbered_entries:
            events = self._find_events(step, second, merge, other_side=first.outline)
            yield from (event for entry, event in events if entry.key not in fork.entries_by_key)
            yield from _find_overwritten_entries(step, second, first.outline, fork, merge.outline)

    def _find_events(
        self, step: Step, old: Snapshot, new: Snapshot, other_side: Record | None = None
    ) -> Iterator[tuple[Entry, LossEvent]]:
        """Yield each entry of `old` that `new` has lost, with its event."""
        old_record = old.outline
        new_record = new.outline
        mode = step.mode
        base = Base(old.commit, old_record, mode)
        if mode == "text" and any(loss.kind == "reworded" for loss in find_entry_losses(base, new_record)):
            base = add_lasting_allowed_edits(old, new, new_record, base, RenameFinder(new, self._history))
        losses = [(loss.old_entry, loss.kind == "deleted") for loss in find_entry_losses(base, new_record)]
        if mode == "text" and new_record.first_blocking_finding:  # Any edit may turn out to be a rewording.
            losses += ((entries[0], False) for entries, _ in find_edited_entries(old_record, new_record))
        if not losses:
            return
        builder = EventBuilder(step.commit.hash, str(old.commit), step.old_settings.commit, old_record, other_side)
        for entry, is_deletion in losses:
            if not _is_damaged(old_record, entry):
                yield entry, builder.build(entry, mode, is_deletion)
            elif is_deletion:
                yield entry, builder.build(entry, "ids", is_deletion)


def _find_overwritten_entries(
    step: Step, side: Snapshot, other_side: Record, fork: Record, merge: Record
) -> Iterator[LossEvent]:
    """Yield an event for each new entry of one side whose id the merge has given to an entry of the other side."""
    dropped_entries = find_dropped_entries(side.outline, other_side, fork, merge)
    builder = EventBuilder(step.commit.hash, str(side.commit), step.old_settings.commit, side.outline, other_side)
    for entry in dropped_entries:
        if entry.key in merge.entries_by_key:
            yield builder.build(entry, "ids", is_deletion=True)


def _is_damaged(record: Record, entry: Entry) -> bool:
    """Tell whether an open code fence or the like is inside the entry, so that its words are not known."""
    places = (finding.place for finding in record.blocking_findings if finding.path == entry.place.path)
    offsets = (record.to_offset(place) for place in places if place and place.line)
    return any(entry.span.start <= offset < entry.span.end for offset in offsets)
