"""Find out whether the checked state is committed and pushed, so that a reader can get it."""

from tallymark.git.advertised_refs import AdvertisedRefs, is_pull_request_tip
from tallymark.model.errors import CheckError
from tallymark.model.facts import PublicationState
from tallymark.model.repositories import CitedRepository
from tallymark.session.snapshots import Snapshot


def read_publication(snapshot: Snapshot) -> PublicationState:
    """Return what is uncommitted or unpushed. In an online run, also ask the remotes whether they have the commit."""
    commit = snapshot.commit
    tree = snapshot.tree
    is_pushed = snapshot.is_pushed
    submodules = list(filter(tree.is_submodule, tree.files))
    state = PublicationState(
        commit,
        uncommitted=tuple(sorted(tree.uncommitted_paths)),
        untracked=tuple(sorted(tree.untracked_paths)),
        has_remote=is_pushed or bool(snapshot.repository.remote_urls),
        is_pushed=is_pushed,
        empty_submodules=tuple(path for path in submodules if not _is_submodule_checked_out(snapshot, path)),
    )
    if submodules:
        from tallymark.facts.submodules import check_submodule_commits

        state = state._replace(submodule_errors=check_submodule_commits(snapshot, submodules))
    if commit and is_pushed and snapshot.remotes.is_online:
        return state._replace(remote_error=_check_commit_on_remotes(snapshot, commit))
    return state


def _is_submodule_checked_out(snapshot: Snapshot, path: str) -> bool:
    return snapshot.is_in_place and (snapshot.repository.root / path / ".git").exists()


def _check_commit_on_remotes(snapshot: Snapshot, commit: str) -> CheckError | None:
    """Return None if a remote has the commit, or else the reason why it was not found.

    A remote-tracking ref may be out of date, so this asks the remotes themselves, the main one first.
    """
    remotes = snapshot.remotes
    first_fetch_error = None
    main_remote = snapshot.repository.remote_choice.main
    for name in sorted(snapshot.repository.remote_urls, key=lambda name: name != main_remote):
        repository = CitedRepository("this repository", remotes=(name,))
        remotes.fetch([repository])
        if fetch_error := remotes.find_fetch_error(repository):
            first_fetch_error = first_fetch_error or fetch_error
        elif any(refs.commits.find_by_prefix(commit) for refs in remotes.list_refs(repository)):
            return None
    advertised = remotes.read_advertised_refs(main_remote) if main_remote else None
    is_in_request = isinstance(advertised, AdvertisedRefs) and is_pull_request_tip(advertised, commit)
    if is_in_request or snapshot.repository.is_fetched_for_ci(commit):
        return CheckError(f"{commit[:7]} is a pull request's commit, which no branch has yet", status="note")
    if first_fetch_error:
        return first_fetch_error
    message = f"no remote has the commit {commit[:7]} on a branch or tag, although a remote-tracking ref says so"
    return CheckError(message, "run `git fetch --prune`, and push again", status="pending")
