"""What a history holds that no check of its tip can see: entries that were deleted or reworded, and credentials."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from tallymark.comparing import seals
from tallymark.comparing.identity import vanished
from tallymark.comparing.rewording import rewordings
from tallymark.facts.leaks import Searcher, in_scope, searchable
from tallymark.facts.session import Snapshot
from tallymark.git.tree import Blob
from tallymark.git.walk import Commit, changes_in, contents
from tallymark.model.findings import Refusal
from tallymark.model.options import Config, Disclosure
from tallymark.model.receipts import cited, id_of
from tallymark.model.record import Record
from tallymark.model.trials import Event
from tallymark.model.wording import Steps, shortened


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
    holders: defaultdict[Blob, dict[str, Commit]] = defaultdict(dict)
    for commit, changes in zip(commits, changes_in(tip.repository, commits), strict=True):
        for path in sorted(in_scope(changes, config, scope)):
            if (blob := changes[path]) and blob.mode.startswith("100"):
                holders[blob].setdefault(path, commit)
    steps, first = Steps("the search of old files", len(holders)), dict[object, Event]()
    order = {commit.hash: index for index, commit in enumerate(commits)}
    with tip.session.options.watch(steps):
        for blob, data in contents(tip.repository, holders):
            steps.done += 1
            for path, commit in holders[blob].items():
                if isinstance(data, Refusal):
                    yield Refusal(f"{path} at {commit.hash[:7]} is too large to search, or not here", status="skip")
                    continue
                day = str(datetime.fromtimestamp(commit.time, UTC).date())
                for name, place, mark, _ in Searcher(scope, config.timeout).disclosed(searchable(path, data)):
                    if (key := (mark, path)) not in first or order[commit.hash] < order[first[key].commit]:
                        message = f"this commit holds {name}"
                        first[key] = Event("disclosed", None, commit.hash, day, path, place.line, message)
    yield from first.values()
