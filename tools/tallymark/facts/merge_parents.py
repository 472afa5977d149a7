"""The two sides of a merge on the default branch. After `git pull`, the published one is the second."""

import re
from contextlib import suppress

from tallymark.diff.entry_identity import Pairing, dropped
from tallymark.git.history import subjects
from tallymark.model.entries import Entry
from tallymark.model.errors import Refusal
from tallymark.model.paths import HOME, SETTINGS
from tallymark.parse.record_discovery import ADR_DIR, USUAL_PLACES
from tallymark.parse.selection import LEDGER, OTHER_RECORD_FILES
from tallymark.session.session import Snapshot


def watched(snapshot: Snapshot) -> set[str]:
    """The paths whose change can change the entries, the checks or the receipts."""
    is_sought = not snapshot.config.entries and LEDGER not in snapshot.tree.files
    usual = (LEDGER, ADR_DIR, *USUAL_PLACES) if is_sought else ()
    paths = [SETTINGS, HOME, *OTHER_RECORD_FILES, *usual, *snapshot.record.origins]
    return {*paths, *filter(None, map(snapshot.tree.resolve, paths))}


def says_it_pulled(snapshot: Snapshot, merge: str) -> bool:
    """Whether it has the subject that git gives to a merge of the default branch."""
    repository = snapshot.repository
    names = "|".join(re.escape(branch.name) for branch in repository.default_branches.values())
    pattern = rf"Merge (?:branch '(?:{names})'|remote-tracking branch '(?:refs/remotes/)?origin/(?:{names})')"
    return re.match(pattern, subjects(repository.git, [merge])[merge]) is not None


def _fork(snapshot: Snapshot, parents: list[str]) -> str | None:
    """Where the sides of a merge parted, if their records differ."""
    repository = snapshot.repository
    if len(parents) < 2 or not all(map(repository.commit, parents[:2])):
        return None
    return (
        repository.merge_base(*parents[:2]) if repository.differs(parents[0], parents[1], watched(snapshot)) else None
    )


def published_parent(snapshot: Snapshot, commit: str) -> str | None:
    """The first, unless the merge says that it pulled the second, or has renumbered the first to make room for it."""
    session, parents = snapshot.session, snapshot.repository.parents(commit)
    if not _fork(snapshot, parents):
        return next(iter(parents), None)
    if says_it_pulled(snapshot, commit):
        return parents[1]
    with suppress(Refusal):
        first, second = (session.at(parent).outline for parent in parents[:2])
        if Pairing(first, snapshot.record).moved.keys() & Pairing(second, snapshot.record).shared.keys():
            return parents[1]
    return parents[0]


def dropped_by_a_merge(snapshot: Snapshot, commit: str, base: str) -> tuple[Entry, ...]:
    session, parents = snapshot.session, snapshot.repository.parents(commit)
    if base not in parents or not (fork := _fork(snapshot, parents)):
        return ()
    other = parents[parents[0] == base]
    return tuple(
        dropped(session.at(other).outline, session.at(base).outline, session.at(fork).outline, snapshot.record)
    )
