"""Tell whether a remote has a commit of this clone."""

from tallymark.model.repositories import CitedRepository
from tallymark.session.remotes import Remotes
from tallymark.session.session import Session


def is_commit_pushed(session: Session, remotes: Remotes, commit: str) -> bool:
    """Tell whether a remote has the commit, as far as this clone knows."""
    options = session.options
    repository = session.repository
    if options.push or options.cloned_from or repository.is_pushed(commit):
        return True
    if not repository.is_reachable_from_tag(commit):
        return False
    this_repository = CitedRepository("this repository", remotes=session.own_remotes)

    def is_on_remote() -> bool:  # A tag has no remote-tracking ref, so only the remote can tell.
        return any(refs.commits.find_by_prefix(commit) for refs in remotes.list_refs(this_repository))

    if not is_on_remote():
        remotes.fetch([this_repository])
    return is_on_remote()
