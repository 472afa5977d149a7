"""What a history holds that no check of its tip can see: entries that were deleted or reworded, and credentials."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from tallymark.diff import seals
from tallymark.diff.entry_identity import vanished
from tallymark.diff.text_changes import rewordings
from tallymark.facts.commit_leaks import search_commits
from tallymark.git.walk import Commit
from tallymark.model.config import Config, Disclosure
from tallymark.model.errors import Refusal
from tallymark.model.receipts import cited, id_of
from tallymark.model.record import Record
from tallymark.model.witness_results import Event
from tallymark.session.session import Snapshot
from tallymark.util.text import shortened


def between(old: Record, new: Record, commit: str, day: str) -> Iterator[Event]:
    for entry in vanished(old, new):
        message = f"`{shortened(entry.heading.text or entry.id)}` was deleted"
        yield Event("deleted", entry.id, commit, day, entry.place.path, None, message)
    for entry, offset, was, now in rewordings(old, new):
        path, line, _ = new.documents[entry.place.path].source.place(offset)
        before, after = (f"`{words}`" if words else "nothing" for words in (was, now))
        yield Event("reworded", entry.id, commit, day, path, line, f"{before} became {after}")
    for seal in seals.lost(old, new):
        message = f"the seal of {seal.section.text} was deleted"
        yield Event("deleted", seal.id, commit, day, seal.section.place.path, None, message)
    for path in sorted({*old.receipt_files} - {*new.receipt_files}):
        yield Event("deleted", None, commit, day, path, None, f"{cited(id_of(path))} was deleted")
    for seal, column, _ in seals.changed_terms(old, new):
        yield Event("resealed", seal.id, commit, day, *seal.section.place[:2], f"its {column} was changed")


def disclosed(tip: Snapshot, config: Config, scope: Disclosure, commits: Sequence[Commit]) -> Iterator[Event | Refusal]:
    """Each leak once, at the first commit that holds it. A merged branch counts, since a clone has its commits too."""
    search = search_commits(tip.session, config, scope, commits)
    yield from search.gaps
    for commit, leak in search.leaks:
        day = str(datetime.fromtimestamp(commit.time, UTC).date())
        yield Event("disclosed", None, commit.hash, day, *leak.place[:2], f"this commit holds {leak.name}")
