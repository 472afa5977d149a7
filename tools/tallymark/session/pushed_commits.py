"""Tell whether a remote has a commit of this clone."""

from tallymark.git.advertised_refs import is_pull_request_tip
from tallymark.git.history import select_branches_and_tags
from tallymark.model.errors import CheckError
from tallymark.model.repositories import CitedRepository
from tallymark.session.remotes import Remotes
from tallymark.session.session import Session


def is_commit_pushed(session: Session, remotes: Remotes, commit: str) -> bool:
    """Tell whether a remote has the commit. It is asked only if the remote-tracking refs cannot tell."""
    options = session.options
    repository = session.repository
    if options.push or options.cloned_from or repository.is_pushed(commit):
        return True
    # Neither a tag nor a pull request has a remote-tracking ref, and CI checks the latter out with no branch.
    is_detached = commit == repository.head and repository.read_current_branch() is None
    may_be_untracked = is_detached or repository.is_reachable_from_tag(commit)
    names = [name for name in session.own_remotes if may_be_untracked or not repository.is_fully_tracked(name)]
    remotes.start_asking(names)
    return any(_is_on_remote(session, remotes, name, commit) for name in names)


def _is_on_remote(session: Session, remotes: Remotes, name: str, commit: str) -> bool:
    """Tell whether a branch, a tag or a pull request of the remote has the commit. Offline, the cache decides."""
    repository = session.repository
    advertised = remotes.read_advertised_refs(name)
    if isinstance(advertised, CheckError):
        if session.options.network != "offline":
            return False
    else:
        tips = set(select_branches_and_tags(advertised.targets).values())
        if is_pull_request_tip(advertised, commit) or repository.is_reachable(commit, tips):
            return True
        if len(repository.find_local_objects(list(tips))) == len(tips):
            return False
    # The remote has commits that this clone lacks, and those may lead to the commit.
    cited = CitedRepository("this repository", remotes=(name,))
    remotes.fetch([cited])
    return any(refs.commits.find_by_prefix(commit) for refs in remotes.list_refs(cited))
