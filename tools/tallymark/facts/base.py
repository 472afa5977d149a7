"""The base: the published commit that a record is compared with, and what it froze."""

import re
from contextlib import suppress

from tallymark.facts.allowed_edits import with_excuses
from tallymark.facts.merge_parents import dropped_by_a_merge, published_parent, watched
from tallymark.git.client import Git
from tallymark.git.transfer import NO_UPKEEP, USER_PROTOCOLS, Transfers
from tallymark.model.config import MODES
from tallymark.model.errors import Refusal
from tallymark.model.facts import Base
from tallymark.model.push import named
from tallymark.session.session import UNSHALLOW, Snapshot


def read_base(snapshot: Snapshot) -> Base:
    doubts: list[Refusal] = []
    base = None
    for choose in (_given, _derived):
        try:
            base = base or choose(snapshot)
        except Refusal as refusal:
            if refusal.status == "fail":
                raise
            doubts.append(refusal)
    if base is None or snapshot.commit is None:
        return Base(doubts=tuple(doubts[:1]) if snapshot.config.append_only != "off" or snapshot.record.seals else ())
    try:
        found = with_excuses(snapshot, _compared(snapshot, snapshot.commit, base))
        if snapshot.config.append_only != "off":
            found = found._replace(dropped=dropped_by_a_merge(snapshot, snapshot.commit, base))
        return found._replace(doubts=(*doubts, *found.doubts), next=_once_pushed(snapshot, snapshot.commit, base))
    except Refusal as refusal:
        message = f"the record was not compared with the base {base[:7]}: {refusal.message}"
        return Base(base, doubts=(Refusal(message, "name another commit with --base", status="skip"),))


def read_upstream(snapshot: Snapshot) -> Base:
    """Only what tells the numbers that the default branch has taken."""
    with suppress(Refusal):
        if snapshot.commit and (base := _derived(snapshot)) and _has_diverged(snapshot, snapshot.commit, base):
            return _compared(snapshot, snapshot.commit, base)._replace(commit=None)
    return Base()


def _given(snapshot: Snapshot) -> str | None:
    session, repository, landing = snapshot.session, snapshot.repository, snapshot.session.landing
    revision = landing.old if landing and landing.new == snapshot.commit else named(session.options.base)
    if revision is None:
        return None
    if commit := repository.commit(revision):
        return commit
    if repository.shallow:
        raise Refusal(f"this shallow clone lacks the base {revision}", UNSHALLOW, status="skip")
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", revision):
        raise Refusal(f"`{revision}` names no commit here", "give --base a branch, a tag or a whole hash")
    _fetch(snapshot, revision)
    if commit := repository.commit(revision):
        return commit
    message = f"this clone lacks the base {revision[:7]}, so an entry that a force push dropped would not be seen"
    raise Refusal(message, f"run `git fetch origin {revision}`, if the remote still has it", status="skip")


def _fetch(snapshot: Snapshot, commit: str) -> None:
    """After a force push no ref reaches the old tip, but a remote keeps it for a while. This moves no ref."""
    session, options = snapshot.session, snapshot.session.options
    transfers = Transfers(session.workers.supervisor, snapshot.config.timeout, USER_PROTOCOLS)
    fetch = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--")
    remotes = [options.push.remote] if options.push else snapshot.directory.own.remotes[:1]
    for remote in remotes if options.network != "offline" else ():
        with options.watch(f"a fetch of the base {commit[:7]}"):
            transfers.run(Git(snapshot.repository.root, *NO_UPKEEP), *fetch, remote, commit)


def _derived(snapshot: Snapshot) -> str | None:
    """Where this work left the default branch. A commit that is on that branch is compared with its parent."""
    repository, commit, defaults = snapshot.repository, snapshot.commit, snapshot.session.default_tips
    if not defaults and repository.tracking:
        message = "no entry counts as frozen, because this clone does not know the remote's default branch"
        raise Refusal(message, "run `git remote set-head origin --auto`, or give --base", status="note")
    if not defaults or commit is None:
        return None
    base = commit if commit == defaults[0] else repository.merge_base(commit, defaults[0])
    if base == commit and not _is_edited(snapshot):
        base = published_parent(snapshot, commit)
        if base is None:
            return None
    if repository.shallow and not (base and repository.commit(base)):
        raise Refusal(
            "this shallow clone lacks the base, so a deleted entry would not be seen", UNSHALLOW, status="skip"
        )
    return base


def _once_pushed(snapshot: Snapshot, commit: str, base: str) -> Base | None:
    """A reader cannot know where a push began, and compares its last commit with that commit's parent."""
    session, repository, landing = snapshot.session, snapshot.repository, snapshot.session.landing
    if session.options.push:
        is_bound = landing is not None and landing.new == commit
    else:
        default = next(iter(repository.default_branches.values()), None)
        is_bound = (
            default is not None
            and default.commit == base != commit == repository.head
            and default.name == repository.branch()
        )
    parent = published_parent(snapshot, commit) if is_bound and not _is_edited(snapshot) else None
    if parent in (None, base) or not repository.commit(str(parent)):
        return None
    with suppress(Refusal):
        return with_excuses(snapshot, _compared(snapshot, commit, str(parent)))
    return None


def _is_edited(snapshot: Snapshot) -> bool:
    prefixes = tuple(f"{path}/".removeprefix("./") for path in watched(snapshot))
    return any(f"{path}/".startswith(prefixes) for path in snapshot.tree.uncommitted)


def _has_diverged(snapshot: Snapshot, commit: str, base: str) -> bool:
    """The default branch can have taken a number only if both it and this work have moved on."""
    repository, tip = snapshot.repository, next(iter(snapshot.session.default_tips), commit)
    fork = tip if tip == commit else repository.merge_base(commit, tip)
    return fork != tip and (fork != commit or _is_edited(snapshot)) and repository.differs(base, tip, watched(snapshot))


def _compared(snapshot: Snapshot, commit: str, base: str) -> Base:
    session, repository = snapshot.session, snapshot.repository
    if not (_is_edited(snapshot) or repository.differs(base, commit, watched(snapshot))):
        return Base(base)
    mode = max(snapshot.config.append_only, session.at(base).config.append_only, key=MODES.index)
    upstream = session.at(session.default_tips[0]).outline if _has_diverged(snapshot, commit, base) else None
    if mode == "off" and not upstream and not snapshot.record.seals:
        return Base(base)
    return Base(base, session.at(base).outline, mode, upstream, not repository.is_ancestor(base, commit))
