"""What a history holds that no check of its tip can see: entries that were deleted or reworded, and credentials."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from tallymark.diff import seals
from tallymark.diff.entry_identity import find_deleted_entries
from tallymark.diff.text_changes import find_rewordings
from tallymark.facts.commit_leaks import search_commits_for_leaks
from tallymark.git.walk import Commit
from tallymark.model.config import Config, DisclosureScope
from tallymark.model.errors import CheckError
from tallymark.model.receipts import format_receipt_citation, to_receipt_id
from tallymark.model.record import Record
from tallymark.model.witness_results import HistoryEvent
from tallymark.session.snapshots import Snapshot
from tallymark.util.text import shorten


def find_change_events(old: Record, new: Record, commit: str, day: str) -> Iterator[HistoryEvent]:
    for entry in find_deleted_entries(old, new):
        message = f"`{shorten(entry.heading.text or entry.id)}` was deleted"
        yield HistoryEvent("deleted", entry.id, commit, day, entry.place.path, None, message)
    for entry, offset, was, now in find_rewordings(old, new):
        path, line, _ = new.documents[entry.place.path].source.to_place(offset)
        before, after = (f"`{words}`" if words else "nothing" for words in (was, now))
        yield HistoryEvent("reworded", entry.id, commit, day, path, line, f"{before} became {after}")
    for seal in seals.find_deleted_seals(old, new):
        message = f"the seal of {seal.section.text} was deleted"
        yield HistoryEvent("deleted", seal.id, commit, day, seal.section.place.path, None, message)
    for path in sorted({*old.receipt_files} - {*new.receipt_files}):
        yield HistoryEvent(
            "deleted", None, commit, day, path, None, f"{format_receipt_citation(to_receipt_id(path))} was deleted"
        )
    for seal, column, _ in seals.find_changed_seals(old, new):
        yield HistoryEvent("resealed", seal.id, commit, day, *seal.section.place[:2], f"its {column} was changed")


def find_leak_events(
    tip: Snapshot, config: Config, scope: DisclosureScope, commits: Sequence[Commit]
) -> Iterator[HistoryEvent | CheckError]:
    """Each leak once, at the first commit that holds it. A merged branch counts, since a clone has its commits too."""
    search = search_commits_for_leaks(tip.session, config, scope, commits)
    yield from search.read_errors
    for commit, leak in search.leaks:
        day = str(datetime.fromtimestamp(commit.time, UTC).date())
        yield HistoryEvent("disclosed", None, commit.hash, day, *leak.place[:2], f"this commit holds {leak.name}")
