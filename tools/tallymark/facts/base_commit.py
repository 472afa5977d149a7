"""Choose the base, which is the published commit that a record is compared with."""

from typing import NamedTuple

from tallymark.facts.default_branch import DefaultBranch, find_default_branch
from tallymark.facts.merge_parents import find_published_parent, list_published_commits
from tallymark.facts.missing_objects import fetch_commit
from tallymark.facts.record_changes import has_uncommitted_record_changes
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.push import normalize_revision
from tallymark.session.snapshots import Snapshot
from tallymark.util.regexes import lazy_regex

# A whole SHA-1 or SHA-256 hash: `4b825dc642cb6eb9a060e54bf8d69288fbee4904`.
_FULL_HASH = lazy_regex("[0-9a-f]{40}|[0-9a-f]{64}")


class BaseChoice(NamedTuple):
    """The base of a snapshot, and the branch that it was found on."""

    commit: str | None  # None if nothing is frozen, or if the base is not known.
    branch: DefaultBranch | None
    errors: tuple[CheckError, ...] = ()  # Why a base, or the one that was asked for, could not be had.


def choose_base(snapshot: Snapshot) -> BaseChoice:
    """Return the given base or else the derived one. Raise CheckError if --base names no commit."""
    branch = None
    branch_error = None
    try:
        branch = find_default_branch(snapshot) if _may_have_base(snapshot) else None
    except CheckError as error:
        branch_error = error
    errors = []
    if revision := _get_given_revision(snapshot, branch):
        try:
            return BaseChoice(_resolve_given_base(snapshot, revision), branch)
        except CheckError as error:
            if error.status == "fail":
                raise
            errors.append(error)
    if branch:
        try:
            return BaseChoice(_derive_base(snapshot, branch), branch, tuple(errors))
        except CheckError as error:
            errors.append(error)
    first_error = errors[0] if errors else branch_error
    return BaseChoice(None, branch, (first_error,) if first_error else ())


def _get_given_revision(snapshot: Snapshot, branch: DefaultBranch | None) -> str | None:
    """Return the old tip of the default branch if this commit is being pushed to it, or else the value of --base."""
    options = snapshot.session.options
    if options.push and branch and branch.tip == snapshot.commit and branch.tip != branch.published_tip:
        return branch.published_tip
    return normalize_revision(options.base)


def _may_have_base(snapshot: Snapshot) -> bool:
    """Tell whether there is an earlier version of the record. An unchanged root commit has none."""
    if snapshot.commit is None:
        return False
    is_root = not snapshot.repository.read_parents(snapshot.commit)
    return not is_root or snapshot.session.options.push is not None or has_uncommitted_record_changes(snapshot)


def _resolve_given_base(snapshot: Snapshot, revision: str) -> str:
    """Return the commit of --base, or of the old tip of the branch that is pushed to. A whole hash may be fetched."""
    repository = snapshot.repository
    if commit := repository.resolve_commit(revision):
        return commit
    if repository.is_shallow:
        message = f"this shallow clone lacks the base {revision}, so a deleted entry would not be seen"
        raise CheckError(message, UNSHALLOW_HINT, status="pending")
    if not _FULL_HASH.fullmatch(revision):
        raise CheckError(f"`{revision}` names no commit here", "give --base a branch, a tag or a whole hash")
    fetch_commit(snapshot, revision)
    if commit := repository.resolve_commit(revision):
        return commit
    message = f"this clone lacks the base {revision[:7]}, so an entry that a force push dropped would not be seen"
    remote = snapshot.session.default_branches.remote or "origin"
    hint = f"run `git fetch {remote} {revision}`, if the remote still has it"
    raise CheckError(message, hint, status="skip" if snapshot.session.options.network == "offline" else "pending")


def _derive_base(snapshot: Snapshot, branch: DefaultBranch) -> str | None:
    """Return the commit where this work left the default branch. For a commit on that branch, return its parent."""
    repository = snapshot.repository
    commit = str(snapshot.commit)
    base_commit = commit if commit == branch.tip else repository.find_merge_base(commit, branch.tip)
    if base_commit == commit and not has_uncommitted_record_changes(snapshot):
        base_commit = _find_previous_tip(snapshot, commit, branch)
        if base_commit is None:
            return None
    if repository.is_shallow and not (base_commit and repository.resolve_commit(base_commit)):
        message = "this shallow clone lacks the base, so a deleted entry would not be seen"
        raise CheckError(message, UNSHALLOW_HINT, status="pending")
    return base_commit


def _find_previous_tip(snapshot: Snapshot, commit: str, branch: DefaultBranch) -> str | None:
    """Return the tip that the branch had before one of its commits. For a merged topic, that is where it began."""
    if commit != branch.tip:
        later_commits = list_published_commits(snapshot.repository, branch.name, branch.tip, after=commit)
        fork = next(iter(later_commits[0].parents), None)
        if fork != commit:
            return fork
    return find_published_parent(snapshot, commit, branch.name)
