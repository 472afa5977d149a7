"""Whether a reader can have what was checked."""

from tallymark.model.errors import Refusal
from tallymark.model.facts import Publication
from tallymark.model.repositories import Home
from tallymark.session.session import Snapshot


def read_publication(snapshot: Snapshot) -> Publication:
    repository, commit, tree = snapshot.repository, snapshot.commit, snapshot.tree
    pushed = snapshot.is_pushed
    return Publication(
        commit,
        uncommitted=tuple(sorted(tree.uncommitted)),
        untracked=tuple(sorted(tree.untracked)),
        has_remote=pushed or bool(repository.remotes),
        pushed=pushed,
        absent=_absence(commit, snapshot) if commit and pushed and snapshot.remotes.online else None,
        unfilled=tuple(
            path
            for path in filter(tree.is_submodule, tree.files)
            if not (snapshot.in_place and (repository.root / path / ".git").exists())
        ),
    )


def _absence(commit: str, snapshot: Snapshot) -> Refusal | None:
    """A remote-tracking ref is only this clone's memory, so ask the remotes themselves, `origin` first."""
    remotes, doubt = snapshot.remotes, None
    for name in sorted(snapshot.repository.remotes, key=lambda name: name != "origin"):
        home = Home("this repository", remotes=(name,))
        remotes.fetch([home])
        if silent := remotes.doubt(home):
            doubt = doubt or silent
        elif any(refs.commits.starting(commit) for refs in remotes.refs(home)):
            return None
    if any(name.startswith("pull/") and ref.commit == commit for name, ref in snapshot.repository.tracking.items()):
        return Refusal(f"{commit[:7]} is a pull request's commit, which no branch has yet", status="note")
    message = f"no remote has the commit {commit[:7]} on a branch or tag, although a remote-tracking ref says so"
    return doubt or Refusal(message, "run `git fetch --prune`, and push again", status="pending")
