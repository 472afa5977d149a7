"""Whether a reader can have what was checked."""

from tallymark.model.errors import CheckError
from tallymark.model.facts import PublicationState
from tallymark.model.repositories import CitedRepository
from tallymark.session.snapshots import Snapshot


def read_publication(snapshot: Snapshot) -> PublicationState:
    repository, commit, tree = snapshot.repository, snapshot.commit, snapshot.tree
    pushed = snapshot.is_pushed
    return PublicationState(
        commit,
        uncommitted=tuple(sorted(tree.uncommitted_paths)),
        untracked=tuple(sorted(tree.untracked_paths)),
        has_remote=pushed or bool(repository.remote_urls),
        is_pushed=pushed,
        remote_error=_absence(commit, snapshot) if commit and pushed and snapshot.remotes.is_online else None,
        empty_submodules=tuple(
            path
            for path in filter(tree.is_submodule, tree.files)
            if not (snapshot.is_in_place and (repository.root / path / ".git").exists())
        ),
    )


def _absence(commit: str, snapshot: Snapshot) -> CheckError | None:
    """A remote-tracking ref is only this clone's memory, so ask the remotes themselves, `origin` first."""
    remotes, doubt = snapshot.remotes, None
    for name in sorted(snapshot.repository.remote_urls, key=lambda name: name != "origin"):
        home = CitedRepository("this repository", remotes=(name,))
        remotes.fetch([home])
        if silent := remotes.find_fetch_error(home):
            doubt = doubt or silent
        elif any(refs.commits.find_by_prefix(commit) for refs in remotes.list_refs(home)):
            return None
    if any(
        name.startswith("pull/") and ref.commit == commit for name, ref in snapshot.repository.tracking_branches.items()
    ):
        return CheckError(f"{commit[:7]} is a pull request's commit, which no branch has yet", status="note")
    message = f"no remote has the commit {commit[:7]} on a branch or tag, although a remote-tracking ref says so"
    return doubt or CheckError(message, "run `git fetch --prune`, and push again", status="pending")
