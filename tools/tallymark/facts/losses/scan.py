"""Compare the commits of the default branch with their parents, and return an event for each entry that one lost."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from tallymark.diff.entry_identity import EntryMatcher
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

    def compare(self, step: Step) -> Iterator[LossEvent]:
        """Yield the events of one commit.

        If it is a merge that renumbered entries of its first parent, those were not published, and the second's were.
        """
        parent, *other_parents = step.commit.parents
        old = self.loader.load(parent, step.old_settings.config)
        new = self.loader.load(step.commit.hash, step.new_settings.config)
        events = list(self._find_events(step, old, new))
        if not events or not other_parents:
            yield from (event for _, event in events)
            return
        renumbered_keys = EntryMatcher(old.outline, new.outline).renumbered_entries.keys()
        yield from (event for entry, event in events if entry.key not in renumbered_keys)
        if renumbered_keys:
            second = self.loader.load(other_parents[0], step.old_settings.config)
            yield from (event for _, event in self._find_events(step, second, new))

    def _find_events(self, step: Step, old: Snapshot, new: Snapshot) -> Iterator[tuple[Entry, LossEvent]]:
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
        builder = EventBuilder(step.commit.hash, str(old.commit), step.old_settings.commit, old_record)
        for entry, is_deletion in losses:
            if not _is_damaged(old_record, entry):
                yield entry, builder.build(entry, mode, is_deletion)
            elif is_deletion:
                yield entry, builder.build(entry, "ids", is_deletion)


def _is_damaged(record: Record, entry: Entry) -> bool:
    """Tell whether an open code fence or the like is inside the entry, so that its words are not known."""
    places = (finding.place for finding in record.blocking_findings if finding.path == entry.place.path)
    offsets = (record.to_offset(place) for place in places if place and place.line)
    return any(entry.span.start <= offset < entry.span.end for offset in offsets)
