"""The base: the published commit that a record is compared with, and what it froze."""

import re
from contextlib import suppress

from tallymark.facts.allowed_edits import add_allowed_edits
from tallymark.facts.merge_parents import find_entries_dropped_by_merge, find_published_parent, list_watched_paths
from tallymark.git.client import Git
from tallymark.git.repository import UNSHALLOW_HINT
from tallymark.git.transfer import NO_MAINTENANCE_OPTIONS, USER_PROTOCOLS, TransferRunner
from tallymark.model.config import APPEND_ONLY_MODES
from tallymark.model.errors import CheckError
from tallymark.model.facts import Base
from tallymark.model.push import normalize_revision
from tallymark.session.snapshots import Snapshot


def read_base(snapshot: Snapshot) -> Base:
    doubts: list[CheckError] = []
    base = None
    for choose in (_given, _derived):
        try:
            base = base or choose(snapshot)
        except CheckError as refusal:
            if refusal.status == "fail":
                raise
            doubts.append(refusal)
    if base is None or snapshot.commit is None:
        return Base(
            comparison_errors=tuple(doubts[:1]) if snapshot.config.append_only != "off" or snapshot.record.seals else ()
        )
    try:
        found = add_allowed_edits(snapshot, _compared(snapshot, snapshot.commit, base))
        if snapshot.config.append_only != "off":
            found = found._replace(dropped_entries=find_entries_dropped_by_merge(snapshot, snapshot.commit, base))
        return found._replace(
            comparison_errors=(*doubts, *found.comparison_errors),
            base_after_push=_once_pushed(snapshot, snapshot.commit, base),
        )
    except CheckError as refusal:
        message = f"the record was not compared with the base {base[:7]}: {refusal.message}"
        return Base(base, comparison_errors=(CheckError(message, "name another commit with --base", status="skip"),))


def read_upstream_base(snapshot: Snapshot) -> Base:
    """Only what tells the numbers that the default branch has taken."""
    with suppress(CheckError):
        if snapshot.commit and (base := _derived(snapshot)) and _has_diverged(snapshot, snapshot.commit, base):
            return _compared(snapshot, snapshot.commit, base)._replace(commit=None)
    return Base()


def _given(snapshot: Snapshot) -> str | None:
    session, repository, landing = (
        snapshot.session,
        snapshot.repository,
        snapshot.session.default_branches.pushed_update,
    )
    revision = landing.old if landing and landing.new == snapshot.commit else normalize_revision(session.options.base)
    if revision is None:
        return None
    if commit := repository.resolve_commit(revision):
        return commit
    if repository.is_shallow:
        raise CheckError(f"this shallow clone lacks the base {revision}", UNSHALLOW_HINT, status="skip")
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", revision):
        raise CheckError(f"`{revision}` names no commit here", "give --base a branch, a tag or a whole hash")
    _fetch(snapshot, revision)
    if commit := repository.resolve_commit(revision):
        return commit
    message = f"this clone lacks the base {revision[:7]}, so an entry that a force push dropped would not be seen"
    raise CheckError(message, f"run `git fetch origin {revision}`, if the remote still has it", status="skip")


def _fetch(snapshot: Snapshot, commit: str) -> None:
    """After a force push no ref reaches the old tip, but a remote keeps it for a while. This moves no ref."""
    session, options = snapshot.session, snapshot.session.options
    transfers = TransferRunner(session.workers.supervisor, snapshot.config.timeout, USER_PROTOCOLS)
    fetch = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--")
    remotes = [options.push.remote] if options.push else snapshot.repository_resolver.this_repository.remotes[:1]
    for remote in remotes if options.network != "offline" else ():
        with options.track_progress(f"a fetch of the base {commit[:7]}"):
            transfers.run(Git(snapshot.repository.root, *NO_MAINTENANCE_OPTIONS), *fetch, remote, commit)


def _derived(snapshot: Snapshot) -> str | None:
    """Where this work left the default branch. A commit that is on that branch is compared with its parent."""
    repository, commit, defaults = snapshot.repository, snapshot.commit, snapshot.session.default_branches.tips
    if not defaults and repository.tracking_branches:
        message = "no entry counts as frozen, because this clone does not know the remote's default branch"
        raise CheckError(message, "run `git remote set-head origin --auto`, or give --base", status="note")
    if not defaults or commit is None:
        return None
    base = commit if commit == defaults[0] else repository.find_merge_base(commit, defaults[0])
    if base == commit and not _is_edited(snapshot):
        base = find_published_parent(snapshot, commit)
        if base is None:
            return None
    if repository.is_shallow and not (base and repository.resolve_commit(base)):
        raise CheckError(
            "this shallow clone lacks the base, so a deleted entry would not be seen", UNSHALLOW_HINT, status="skip"
        )
    return base


def _once_pushed(snapshot: Snapshot, commit: str, base: str) -> Base | None:
    """A reader cannot know where a push began, and compares its last commit with that commit's parent."""
    session, repository, landing = (
        snapshot.session,
        snapshot.repository,
        snapshot.session.default_branches.pushed_update,
    )
    if session.options.push:
        is_bound = landing is not None and landing.new == commit
    else:
        default = next(iter(repository.default_branches.values()), None)
        is_bound = (
            default is not None
            and default.commit == base != commit == repository.head
            and default.name == repository.read_current_branch()
        )
    parent = find_published_parent(snapshot, commit) if is_bound and not _is_edited(snapshot) else None
    if parent in (None, base) or not repository.resolve_commit(str(parent)):
        return None
    with suppress(CheckError):
        return add_allowed_edits(snapshot, _compared(snapshot, commit, str(parent)))
    return None


def _is_edited(snapshot: Snapshot) -> bool:
    prefixes = tuple(f"{path}/".removeprefix("./") for path in list_watched_paths(snapshot))
    return any(f"{path}/".startswith(prefixes) for path in snapshot.tree.uncommitted_paths)


def _has_diverged(snapshot: Snapshot, commit: str, base: str) -> bool:
    """The default branch can have taken a number only if both it and this work have moved on."""
    repository, tip = snapshot.repository, next(iter(snapshot.session.default_branches.tips), commit)
    fork = tip if tip == commit else repository.find_merge_base(commit, tip)
    return (
        fork != tip
        and (fork != commit or _is_edited(snapshot))
        and repository.has_changes_between(base, tip, list_watched_paths(snapshot))
    )


def _compared(snapshot: Snapshot, commit: str, base: str) -> Base:
    session, repository = snapshot.session, snapshot.repository
    if not (_is_edited(snapshot) or repository.has_changes_between(base, commit, list_watched_paths(snapshot))):
        return Base(base)
    mode = max(
        snapshot.config.append_only,
        snapshot.snapshots.load_commit(base).config.append_only,
        key=APPEND_ONLY_MODES.index,
    )
    upstream = (
        snapshot.snapshots.load_commit(session.default_branches.tips[0]).outline
        if _has_diverged(snapshot, commit, base)
        else None
    )
    if mode == "off" and not upstream and not snapshot.record.seals:
        return Base(base)
    return Base(
        base, snapshot.snapshots.load_commit(base).outline, mode, upstream, not repository.is_ancestor(base, commit)
    )
