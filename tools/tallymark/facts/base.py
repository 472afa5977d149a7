"""Choose and read the base, which is the published commit that a record is compared with."""

from contextlib import suppress

from tallymark.facts.merge_parents import find_entries_dropped_by_merge, find_published_parent, list_watched_paths
from tallymark.facts.renames import RenameFinder
from tallymark.git.client import Git
from tallymark.git.transfer import NO_MAINTENANCE_OPTIONS, USER_PROTOCOLS, TransferRunner
from tallymark.model.config import APPEND_ONLY_MODES
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.facts import Base
from tallymark.model.push import normalize_revision
from tallymark.session.snapshots import Snapshot
from tallymark.util.regexes import lazy_regex

# A whole SHA-1 or SHA-256 hash: `4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_FULL_HASH = lazy_regex("[0-9a-f]{40}|[0-9a-f]{64}")


def read_base(snapshot: Snapshot, renames: RenameFinder) -> Base:
    """Return the base of a snapshot, with what it freezes and the reasons for anything that cannot be compared."""
    base_commit, errors = _choose_base_commit(snapshot)
    if base_commit is None or snapshot.commit is None:
        if snapshot.config.append_only != "off" or snapshot.record.seals:
            return Base(comparison_errors=tuple(errors[:1]))
        return Base()
    try:
        base = _load_base_with_allowed_edits(snapshot, snapshot.commit, base_commit, renames)
        if snapshot.config.append_only != "off":
            base = base._replace(dropped_entries=find_entries_dropped_by_merge(snapshot, snapshot.commit, base_commit))
        return base._replace(
            comparison_errors=(*errors, *base.comparison_errors),
            base_after_push=_read_base_after_push(snapshot, snapshot.commit, base_commit, renames),
        )
    except CheckError as error:
        message = f"the record was not compared with the base {base_commit[:7]}: {error.message}"
        skip = CheckError(message, "name another commit with --base", status="skip")
        return Base(base_commit, comparison_errors=(skip,))


def read_upstream_base(snapshot: Snapshot) -> Base:
    """Return just enough of the base to tell which ids the default branch has taken."""
    if not snapshot.commit:
        return Base()
    with suppress(CheckError):
        base_commit = _derive_base_commit(snapshot)
        if base_commit and _has_diverged(snapshot, snapshot.commit, base_commit):
            return _load_base(snapshot, snapshot.commit, base_commit)._replace(commit=None)
    return Base()


def _choose_base_commit(snapshot: Snapshot) -> tuple[str | None, list[CheckError]]:
    """Return the given base or else the derived one, and the errors that were met but do not fail the check."""
    errors: list[CheckError] = []
    for find_commit in (_resolve_given_base, _derive_base_commit):
        try:
            if commit := find_commit(snapshot):
                return commit, errors
        except CheckError as error:
            if error.status == "fail":
                raise
            errors.append(error)
    return None, errors


def _resolve_given_base(snapshot: Snapshot) -> str | None:
    """Return the old tip of the default branch if this commit is being pushed to it, or else the commit of --base."""
    repository = snapshot.repository
    update = snapshot.session.default_branches.pushed_update
    if update and update.new == snapshot.commit:
        revision = update.old
    else:
        revision = normalize_revision(snapshot.session.options.base)
    if revision is None:
        return None
    if commit := repository.resolve_commit(revision):
        return commit
    if repository.is_shallow:
        raise CheckError(f"this shallow clone lacks the base {revision}", UNSHALLOW_HINT, status="skip")
    if not _FULL_HASH.fullmatch(revision):
        raise CheckError(f"`{revision}` names no commit here", "give --base a branch, a tag or a whole hash")
    _fetch_commit(snapshot, revision)
    if commit := repository.resolve_commit(revision):
        return commit
    message = f"this clone lacks the base {revision[:7]}, so an entry that a force push dropped would not be seen"
    raise CheckError(message, f"run `git fetch origin {revision}`, if the remote still has it", status="skip")


def _fetch_commit(snapshot: Snapshot, commit: str) -> None:
    """Try to fetch a commit by its hash, without moving any ref.

    After a force push no ref reaches the old tip, but a remote keeps it for a while.
    """
    options = snapshot.session.options
    remotes = (options.push.remote,) if options.push else snapshot.repository_resolver.this_repository.remotes
    if not remotes or options.network == "offline":
        return
    transfers = TransferRunner(snapshot.session.workers.supervisor, snapshot.config.timeout, USER_PROTOCOLS)
    arguments = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--")
    with options.track_progress(f"a fetch of the base {commit[:7]}"):
        transfers.run(Git(snapshot.repository.root, *NO_MAINTENANCE_OPTIONS), *arguments, remotes[0], commit)


def _derive_base_commit(snapshot: Snapshot) -> str | None:
    """Return the commit where this work left the default branch. For a commit on that branch, return its parent."""
    repository = snapshot.repository
    commit = snapshot.commit
    default_tips = snapshot.session.default_branches.tips
    if not default_tips and repository.tracking_branches:
        message = "no entry counts as frozen, because this clone does not know the remote's default branch"
        raise CheckError(message, "run `git remote set-head origin --auto`, or give --base", status="note")
    if not default_tips or commit is None:
        return None
    base_commit = commit if commit == default_tips[0] else repository.find_merge_base(commit, default_tips[0])
    if base_commit == commit and not _has_uncommitted_record_changes(snapshot):
        base_commit = find_published_parent(snapshot, commit)
        if base_commit is None:
            return None
    if repository.is_shallow and not (base_commit and repository.resolve_commit(base_commit)):
        message = "this shallow clone lacks the base, so a deleted entry would not be seen"
        raise CheckError(message, UNSHALLOW_HINT, status="skip")
    return base_commit


def _read_base_after_push(snapshot: Snapshot, commit: str, base_commit: str, renames: RenameFinder) -> Base | None:
    """Return the base that a reader will have once the commit is pushed, if that differs from the present one.

    A reader cannot know where a push began, and so compares its last commit with that commit's parent.
    """
    if not _will_be_default_tip(snapshot, commit, base_commit) or _has_uncommitted_record_changes(snapshot):
        return None
    parent = find_published_parent(snapshot, commit)
    if parent is None or parent == base_commit or not snapshot.repository.resolve_commit(parent):
        return None
    with suppress(CheckError):
        return _load_base_with_allowed_edits(snapshot, commit, parent, renames)
    return None


def _will_be_default_tip(snapshot: Snapshot, commit: str, base_commit: str) -> bool:
    """Tell whether the commit is being pushed to the default branch, or is that branch's unpushed local tip."""
    repository = snapshot.repository
    update = snapshot.session.default_branches.pushed_update
    if snapshot.session.options.push:
        return update is not None and update.new == commit
    default_branch = next(iter(repository.default_branches.values()), None)
    return (
        default_branch is not None
        and default_branch.commit == base_commit
        and commit != base_commit
        and commit == repository.head
        and default_branch.name == repository.read_current_branch()
    )


def _has_uncommitted_record_changes(snapshot: Snapshot) -> bool:
    prefixes = tuple(f"{path}/".removeprefix("./") for path in list_watched_paths(snapshot))
    return any(f"{path}/".startswith(prefixes) for path in snapshot.tree.uncommitted_paths)


def _has_diverged(snapshot: Snapshot, commit: str, base_commit: str) -> bool:
    """Tell whether both the default branch's record and this work have moved on. Only then can their ids collide."""
    repository = snapshot.repository
    default_tip = next(iter(snapshot.session.default_branches.tips), commit)
    if default_tip == commit:
        return False
    fork = repository.find_merge_base(commit, default_tip)
    return (
        fork != default_tip
        and (fork != commit or _has_uncommitted_record_changes(snapshot))
        and repository.has_changes_between(base_commit, default_tip, list_watched_paths(snapshot))
    )


def _load_base_with_allowed_edits(snapshot: Snapshot, commit: str, base_commit: str, renames: RenameFinder) -> Base:
    base = _load_base(snapshot, commit, base_commit)
    if not base.record:
        return base
    from tallymark.facts.allowed_edits import add_allowed_edits

    return add_allowed_edits(snapshot, base, renames)


def _load_base(snapshot: Snapshot, commit: str, base_commit: str) -> Base:
    """Return the base at `base_commit`. Its record is loaded only if something has changed and a rule needs it."""
    repository = snapshot.repository
    is_edited = _has_uncommitted_record_changes(snapshot)
    if not is_edited and not repository.has_changes_between(base_commit, commit, list_watched_paths(snapshot)):
        return Base(base_commit)
    base_snapshot = snapshot.snapshots.load_commit(base_commit)
    strictest_mode = max(snapshot.config.append_only, base_snapshot.config.append_only, key=APPEND_ONLY_MODES.index)
    upstream = None
    if _has_diverged(snapshot, commit, base_commit):
        upstream = snapshot.snapshots.load_commit(snapshot.session.default_branches.tips[0]).outline
    if strictest_mode == "off" and not upstream and not snapshot.record.seals:
        return Base(base_commit)
    return Base(
        commit=base_commit,
        record=base_snapshot.outline,
        mode=strictest_mode,
        upstream=upstream,
        is_history_rewritten=not repository.is_ancestor(base_commit, commit),
    )
