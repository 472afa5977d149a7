"""Which side of a merge or a rebase keeps its numbers, and which gives way."""

from collections.abc import Iterator
from typing import NamedTuple

from tallymark.comparing.rewording import by_key
from tallymark.comparing.words import Words, is_same_entry
from tallymark.facts.session import Session
from tallymark.git import merges
from tallymark.git.history import USUAL_DEFAULTS
from tallymark.git.tree import Tree
from tallymark.model.ids import Key
from tallymark.model.record import Entry, Record


class Sides(NamedTuple):
    """`older` are the ids from before the two parted. `ours_moves` is for a merge in which HEAD gives way."""

    kept: Record
    fork: Record
    moving: Record
    older: frozenset[Key]
    kept_tree: Tree
    ours_moves: bool = False


def shared_entries(record: Record, other: Record) -> dict[Key, Entry]:
    """For each id, the entry of `record` that `other` has too."""
    ours, theirs, words = by_key(record), by_key(other), (Words(record), Words(other))
    shared = {}
    for key in ours.keys() & theirs.keys():
        texts = {other.text_of(entry).rstrip() for entry in theirs[key]}
        identical = (entry for entry in ours[key] if record.text_of(entry).rstrip() in texts)
        alike = (one for one in ours[key] for twin in theirs[key] if is_same_entry((words[0], one), (words[1], twin)))
        if entry := next(identical, None) or next(alike, None):
            shared[key] = entry
    return shared


def possible_sides(session: Session, base: Record, theirs: Record, is_conflicted: bool) -> Iterator[Sides]:
    """The likeliest first. `base` and `theirs` are the working tree with each conflict taken from that version."""
    repository = session.repository
    if not repository.head:
        return
    if joining := merges.in_progress(repository):
        yield from _of(session, joining)
        return
    if not is_conflicted:
        has_twins = len(by_key(theirs)) < len(theirs.entries)
        for made, joining in merges.lately_made(repository):
            if has_twins or not any(repository.is_ancestor(made, tip) for tip in session.default_tips):
                yield from _of(session, joining)
    # After a squash, a cherry-pick or a stash, all that is known is what the other side had.
    tips = [] if is_conflicted else [*session.default_tips, *_local_default(session)]
    for commit in dict.fromkeys(
        [*filter(None, (repository.merge_base(repository.head, tip) for tip in tips)), repository.head]
    ):
        kept = session.at(commit).record
        yield Sides(kept, kept, theirs, frozenset(kept.defined.keys() & base.defined.keys()), session.at(commit).tree)


def _local_default(session: Session) -> list[str]:
    names = [*(branch.name for branch in session.repository.default_branches.values()), *USUAL_DEFAULTS]
    return [commit for name in names if (commit := session.repository.commit(f"refs/heads/{name}"))][:1]


def _of(session: Session, joining: merges.Joining) -> Iterator[Sides]:
    repository, (kept, moving, *_) = session.repository, joining
    if not (repository.commit(moving) and repository.commit(kept) and (commit := repository.merge_base(kept, moving))):
        return
    fork = session.at(commit).record
    if not joining.is_rebase and _standing(session, fork, moving, is_head=False) > _standing(
        session, fork, kept, is_head=True
    ):
        kept, moving = moving, kept
    yield Sides(
        session.at(kept).record,
        fork,
        session.at(moving).record,
        frozenset(fork.defined),
        session.at(kept).tree,
        kept != joining.ours,
    )


def _standing(session: Session, fork: Record, commit: str, is_head: bool) -> tuple[bool, ...]:
    """The nearer a side is to the default branch, the better its claim to a number."""
    repository, record = session.repository, session.at(commit).record
    published = (shared_entries(record, session.at(tip).outline).keys() for tip in session.default_tips[:1])
    local = _local_default(session)
    on_it = local == [repository.head] and repository.branch() is not None
    return (
        any(keys - fork.defined.keys() for keys in published),
        any(repository.is_ancestor(commit, tip) for tip in session.default_tips),
        is_head if on_it else any(repository.is_ancestor(commit, tip) for tip in local),
        repository.is_pushed(commit),
        is_head,
    )
