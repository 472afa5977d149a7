"""The base: the published commit that a record is compared with, and the entries that it froze."""

import re

from tallymark.facts.session import UNSHALLOW, Snapshot
from tallymark.git.client import Git
from tallymark.git.transfer import NO_UPKEEP, USER_PROTOCOLS, Transfers
from tallymark.model.facts import Base, Headline
from tallymark.model.findings import Refusal
from tallymark.model.ids import Key
from tallymark.model.push import named
from tallymark.reading.config import NAME
from tallymark.reading.entries import read_entries
from tallymark.reading.selection import LEDGER, read_entry_files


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
        return Base(doubts=tuple(doubts[:1]) if snapshot.config.append_only else ())
    try:
        return _compared(snapshot, snapshot.commit, base)._replace(doubts=tuple(doubts))
    except Refusal as refusal:
        message = f"the record was not compared with the base {base[:7]}: {refusal.message}"
        return Base(base, doubts=(Refusal(message, "name another commit with --base", status="skip"),))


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
        base = repository.first_parent(commit)
        if base is None:
            return None
    if repository.shallow and not (base and repository.commit(base)):
        raise Refusal(
            "this shallow clone lacks the base, so a deleted entry would not be seen", UNSHALLOW, status="skip"
        )
    return base


def _watched(snapshot: Snapshot) -> set[str]:
    """The paths whose change can change the entries."""
    paths = [NAME, *(snapshot.config.entries or [LEDGER])]
    return {*paths, *filter(None, map(snapshot.tree.resolve, paths))}


def _is_edited(snapshot: Snapshot) -> bool:
    prefixes = tuple(f"{path}/" for path in _watched(snapshot))
    return any(f"{path}/".startswith(prefixes) for path in snapshot.tree.uncommitted)


def _compared(snapshot: Snapshot, commit: str, base: str) -> Base:
    session, repository, watched = snapshot.session, snapshot.repository, _watched(snapshot)
    if not (_is_edited(snapshot) or repository.differs(base, commit, watched)):
        return Base(base)
    if not (snapshot.config.append_only or session.at(base).config.append_only):
        return Base(base)
    tip = next(iter(session.default_tips), commit)
    # The default branch can have taken a number only if both it and this work have moved on.
    fork = repository.merge_base(commit, tip)
    diverged = fork != tip and (fork != commit or _is_edited(snapshot)) and repository.differs(base, tip, watched)
    upstream = _headlines(session.at(tip)) if diverged else None
    return Base(base, _headlines(session.at(base)), upstream, repository.merge_base(base, commit) != base)


def _headlines(snapshot: Snapshot) -> dict[Key, Headline]:
    documents = {document.path: document for document in read_entry_files(snapshot.tree, snapshot.config)}
    entries, _ = read_entries(list(documents.values()))
    return {entry.key: Headline.of(entry, documents[entry.place.path]) for entry in reversed(entries)}
