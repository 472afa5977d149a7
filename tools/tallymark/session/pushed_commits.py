"""Tell whether a remote has a commit of this clone."""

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
    is_tagged = repository.is_reachable_from_tag(commit)  # A tag has no remote-tracking ref.
    names = [name for name in session.own_remotes if is_tagged or not repository.is_fully_tracked(name)]
    remotes.start_asking(names)
    return any(_is_on_remote(session, remotes, name, commit) for name in names)


def _is_on_remote(session: Session, remotes: Remotes, name: str, commit: str) -> bool:
    """Tell whether a branch or a tag of the remote reaches the commit. Under --offline, the cache decides."""
    repository = session.repository
    advertised = remotes.read_advertised_refs(name)
    if isinstance(advertised, CheckError):
        if session.options.network != "offline":
            return False
    else:
        tips = {tip for ref, tip in advertised.targets.items() if ref.startswith(("refs/heads/", "refs/tags/"))}
        if repository.is_reachable(commit, tips):
            return True
        if len(repository.find_local_objects(list(tips))) == len(tips):
            return False
    # The remote has commits that this clone lacks, and those may lead to the commit.
    cited = CitedRepository("this repository", remotes=(name,))
    remotes.fetch([cited])
    return any(refs.commits.find_by_prefix(commit) for refs in remotes.list_refs(cited))
