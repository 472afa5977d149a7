"""Find the default branch of the remote that freezes entries. The remote is asked if this clone cannot tell."""

from contextlib import suppress
from typing import NamedTuple

from tallymark.facts.missing_objects import fetch_commit
from tallymark.git.advertised_refs import AdvertisedRefs
from tallymark.git.history import DEFAULT_BRANCH_NAMES
from tallymark.git.repository import Branch, Repository
from tallymark.model.errors import UNSHALLOW_HINT, CheckError
from tallymark.model.push import Push, RefUpdate
from tallymark.session.snapshots import Snapshot

# A project that has one of these beside `main` or `master` may use it as its default branch.
_OTHER_DEFAULT_NAMES = ("develop", "development", "dev", "devel", "trunk", "next", "canary", "default", "mainline")


class DefaultBranch(NamedTuple):
    """A remote's default branch."""

    name: str
    tip: str  # Its commit, once the push that is being checked has been made.
    published_tip: str | None  # Its commit before that push. None if the push creates it.


def find_default_branch(snapshot: Snapshot) -> DefaultBranch | None:
    """Return the default branch, or None if nothing is published. Raise a pending CheckError if that is unknown."""
    remote = snapshot.session.default_branches.remote
    if remote is None:
        return None
    push = snapshot.session.options.push
    branch = snapshot.repository.default_branches.get(remote)
    if _is_default_branch_uncertain(snapshot.repository, remote):
        branch = _ask_for_default_branch(snapshot, remote)
    elif (push or snapshot.remotes.is_online) and _has_other_candidate(snapshot.repository, remote):
        with suppress(CheckError):  # Git does not update `REMOTE/HEAD` when the remote's default branch changes.
            branch = _ask_for_default_branch(snapshot, remote) or branch
    if push and (update := _find_update(push, branch)):
        return DefaultBranch(update.ref.removeprefix("refs/heads/"), str(update.new), update.old)
    if branch is None:
        return None
    if branch != snapshot.repository.default_branches.get(remote):
        _require_commit(snapshot, remote, branch)
    return DefaultBranch(branch.name, branch.commit, branch.commit)


def _is_default_branch_uncertain(repository: Repository, remote: str) -> bool:
    """Tell whether the clone has neither the remote's HEAD, nor one usual name that stands alone."""
    if f"{remote}/HEAD" in repository.tracking_branches:
        return False
    return remote not in repository.default_branches or _has_other_candidate(repository, remote)


def _has_other_candidate(repository: Repository, remote: str) -> bool:
    """Tell whether the remote has a branch with a default branch's name, beside the one that is taken for it."""
    names = {*DEFAULT_BRANCH_NAMES, *_OTHER_DEFAULT_NAMES} - {repository.default_branches[remote].name}
    return any(f"{remote}/{name}" in repository.tracking_branches for name in names)


def _ask_for_default_branch(snapshot: Snapshot, remote: str) -> Branch | None:
    """Return the default branch that the remote names, or None if the remote has no branch."""
    push = snapshot.session.options.push
    advertised = snapshot.remotes.read_advertised_refs(remote)
    if isinstance(advertised, CheckError):
        if push and _find_usual_update(push):
            return None
        raise _build_unknown_branch_error(remote, advertised.message)
    tips = _list_branch_tips(advertised)
    if not tips:
        return None
    only_name = next(iter(tips)) if len(tips) == 1 else None
    for name in (advertised.default_branch, *DEFAULT_BRANCH_NAMES, only_name):
        if name and name in tips:
            # As with a known default branch, what was last fetched counts.
            fetched = snapshot.repository.tracking_branches.get(f"{remote}/{name}")
            return Branch(name, fetched.commit if fetched else tips[name])
    raise _build_unknown_branch_error(remote, "the remote names none")


def _list_branch_tips(advertised: AdvertisedRefs) -> dict[str, str]:
    prefix = "refs/heads/"
    return {ref.removeprefix(prefix): tip for ref, tip in advertised.targets.items() if ref.startswith(prefix)}


def _build_unknown_branch_error(remote: str, reason: str) -> CheckError:
    message = f"a deleted entry would not be seen, because this clone does not know the default branch and {reason}"
    return CheckError(message, f"run `git remote set-head {remote} BRANCH`, or give --base", status="pending")


def _find_update(push: Push, branch: Branch | None) -> RefUpdate | None:
    """Return what the push does to the default branch. On an empty remote, the only branch becomes the default."""
    updates = [update for update in push.updates if update.new and update.ref.startswith("refs/heads/")]
    if branch:
        return next((update for update in updates if update.ref == f"refs/heads/{branch.name}"), None)
    return updates[0] if len(updates) == 1 else _find_usual_update(push)


def _find_usual_update(push: Push) -> RefUpdate | None:
    refs = [f"refs/heads/{name}" for name in DEFAULT_BRANCH_NAMES]
    return next((update for update in push.updates if update.new and update.ref in refs), None)


def _require_commit(snapshot: Snapshot, remote: str, branch: Branch) -> None:
    """Fetch the tip of the branch if the clone lacks it, and raise a pending CheckError if that cannot be done."""
    repository = snapshot.repository
    if repository.find_local_objects([branch.commit]):
        return
    message = f"this clone lacks the default branch {branch.name}, so a deleted entry would not be seen"
    fetch_hint = f"run `git fetch {remote} +refs/heads/{branch.name}:refs/remotes/{remote}/{branch.name}`"
    if repository.is_shallow:
        raise CheckError(message, UNSHALLOW_HINT, status="pending")
    fetch_commit(snapshot, branch.commit)
    if not repository.find_local_objects([branch.commit]):
        raise CheckError(message, fetch_hint, status="pending")
