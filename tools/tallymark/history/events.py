"""Find the events in a history that a check of its last commit cannot see: deletions, rewordings and credentials."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from tallymark.diff import seals
from tallymark.diff.entry_identity import find_deleted_entries
from tallymark.diff.text_changes import find_rewordings
from tallymark.facts.commit_leaks import search_commits_for_leaks
from tallymark.facts.renumbering.committed import renumber_parent
from tallymark.git.walk import Commit
from tallymark.model.config import Config, DisclosureScope
from tallymark.model.errors import CheckError
from tallymark.model.receipts import format_receipt_citation, to_receipt_id
from tallymark.model.record import Record
from tallymark.model.witness_results import HistoryEvent
from tallymark.session.snapshots import Snapshot
from tallymark.util.text import shorten


def find_change_events(old: Record, snapshot: Snapshot, date: str) -> Iterator[HistoryEvent]:
    """Yield an event for each entry, seal or receipt that a commit deleted, and each entry or seal that it changed.

    An entry that a merge has renumbered is compared under its new id.
    """
    new = snapshot.record
    build_event = partial(HistoryEvent, commit=str(snapshot.commit), date=date)
    rewordings = list(find_rewordings(old, new))
    has_changes = rewordings or find_deleted_entries(old, new) or any(seals.find_changed_seals(old, new))
    with suppress(CheckError):  # If a side of the merge cannot be read, the entries are compared by their ids.
        if has_changes and (parent := renumber_parent(snapshot)):
            old = parent.record
            rewordings = [change for change in find_rewordings(old, new) if not parent.is_renumbering(change, new)]
    for entry in find_deleted_entries(old, new):
        message = f"`{shorten(entry.heading.text or entry.id)}` was deleted"
        yield build_event(kind="deleted", id=entry.id, path=entry.place.path, line=None, message=message)
    for rewording in rewordings:
        entry = rewording.entry
        place = new.documents[entry.place.path].source.to_place(rewording.offset)
        message = f"{_quote_words(rewording.old_words)} became {_quote_words(rewording.new_words)}"
        yield build_event(kind="reworded", id=entry.id, path=place.path, line=place.line, message=message)
    for seal in seals.find_deleted_seals(old, new):
        message = f"the seal of {seal.section.text} was deleted"
        yield build_event(kind="deleted", id=seal.id, path=seal.section.place.path, line=None, message=message)
    for path in sorted(set(old.receipt_files) - set(new.receipt_files)):
        message = f"{format_receipt_citation(to_receipt_id(path))} was deleted"
        yield build_event(kind="deleted", id=None, path=path, line=None, message=message)
    for seal, column, _ in seals.find_changed_seals(old, new):
        place = seal.section.place
        message = f"its {column} was changed"
        yield build_event(kind="resealed", id=seal.id, path=place.path, line=place.line, message=message)


def _quote_words(words: str) -> str:
    return f"`{words}`" if words else "nothing"


def find_leak_events(
    tip: Snapshot, config: Config, scope: DisclosureScope, commits: Sequence[Commit]
) -> tuple[list[HistoryEvent], list[CheckError]]:
    """Return an event for each leak, at the first commit that holds it, and the errors for unreadable files.

    `commits` should include those of merged branches, since a clone has them too.
    """
    search = search_commits_for_leaks(tip.session, config, scope, commits)
    events = [
        HistoryEvent(
            kind="disclosed",
            id=None,
            commit=commit.hash,
            date=str(datetime.fromtimestamp(commit.time, UTC).date()),
            path=leak.place.path,
            line=leak.place.line,
            message=f"this commit holds {leak.name}",
        )
        for commit, leak in search.leaks
    ]
    return events, list(search.read_errors)
