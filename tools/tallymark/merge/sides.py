"""Which side of a merge or a rebase keeps its numbers, and which gives way."""

from collections.abc import Iterator
from typing import NamedTuple

from tallymark.diff.entry_identity import Pairing
from tallymark.facts.merge_parents import says_it_pulled
from tallymark.git import merges
from tallymark.git.history import USUAL_DEFAULTS
from tallymark.model.ids import Key
from tallymark.model.record import Record
from tallymark.session.session import Session, Snapshot

_LOOK_BACK = 50


class Sides(NamedTuple):
    """`older` are the ids from before the two parted. `ours_moves` is for a merge in which HEAD gives way.

    It `is_fresh` if nothing has been committed since the two were joined. `joining` is None where git has no
    record of that.
    """

    staying: Snapshot
    fork: Record
    moving: Record
    older: frozenset[Key]
    ours_moves: bool = False
    is_fresh: bool = False
    joining: merges.Joining | None = None

    @property
    def kept(self) -> Record:
        return self.staying.record


def _has_twins(record: Record) -> bool:
    return len(record.by_key) < len(record.entries)


def possible_sides(session: Session, base: Record, theirs: Record, is_conflicted: bool) -> Iterator[Sides]:
    """The likeliest first. `base` and `theirs` are the working tree with each conflict taken from that version."""
    repository, head = session.repository, session.repository.head
    if not head:
        return
    if joining := merges.in_progress(repository):
        yield from _of(session, joining)
        return
    for joining in [] if is_conflicted else merges.lately_made(repository):
        if _has_twins(theirs) or not any(
            repository.is_ancestor(str(joining.made), tip) for tip in session.default_tips
        ):
            yield from _of(session, joining)
    # After a squash, a cherry-pick or a stash, all that is known is what the other side had.
    tips = [] if is_conflicted else [*session.default_tips, *_local_default(session)]
    for commit in dict.fromkeys([*filter(None, (repository.merge_base(head, tip) for tip in tips)), head]):
        staying = session.at(commit)
        if _has_twins(staying.record) and not is_conflicted:
            yield from _first_twins(session, staying) if _has_twins(theirs) else ()
        else:
            yield Sides(staying, staying.record, theirs, frozenset(staying.record.defined.keys() & base.defined.keys()))


def _first_twins(session: Session, snapshot: Snapshot) -> Iterator[Sides]:
    """The commit that repeated an id gives way to its parent."""
    repository = session.repository
    for commit in repository.changes_to(str(snapshot.commit), snapshot.record.entry_files, _LOOK_BACK):
        for parent in map(session.at, filter(repository.commit, repository.parents(commit)[:1])):
            if not _has_twins(parent.outline):
                yield Sides(parent, parent.record, session.at(commit).record, frozenset(parent.record.defined))
                return


def _local_default(session: Session) -> list[str]:
    names = [*(branch.name for branch in session.repository.default_branches.values()), *USUAL_DEFAULTS]
    return [commit for name in names if (commit := session.repository.commit(f"refs/heads/{name}"))][:1]


def _of(session: Session, joining: merges.Joining) -> Iterator[Sides]:
    repository, kept, moving = session.repository, joining.ours, joining.theirs
    if not (repository.commit(moving) and repository.commit(kept) and (commit := repository.merge_base(kept, moving))):
        return
    fork = session.at(commit).record
    if not joining.is_rebase:
        kept, moving = sorted((kept, moving), key=lambda side: _standing(session, joining, fork, side), reverse=True)
    is_fresh = joining.made in (None, repository.head)
    ours_moves, older = kept != joining.ours, frozenset(fork.defined)
    yield Sides(session.at(kept), fork, session.at(moving).record, older, ours_moves, is_fresh, joining)


def _standing(session: Session, joining: merges.Joining, fork: Record, side: str) -> tuple[bool, ...]:
    """The nearer a side is to the default branch, the better its claim to a number."""
    repository, record, is_ours = session.repository, session.at(side).record, side == joining.ours
    published, local = [session.at(tip).outline for tip in session.default_tips[:1]], _local_default(session)
    has_landed = any(repository.is_ancestor(side, tip) for tip in session.default_tips)
    on_the_default = local == [repository.head] and repository.branch() is not None
    return (
        has_landed and not is_ours and joining.made is not None and says_it_pulled(session.subject, joining.made),
        any(Pairing(record, tip).shared.keys() - Pairing(fork, tip).shared.keys() for tip in published),
        has_landed,
        has_landed and merges.was_a_default_tip(repository, side),
        is_ours if on_the_default else any(repository.is_ancestor(side, tip) for tip in local),
        repository.is_pushed(side),
        is_ours,
    )
