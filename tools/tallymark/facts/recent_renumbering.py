"""Look for old ids that a recent rebase or merge has left. Most checks have none to look at, and end here."""

from contextlib import suppress

from tallymark.model.errors import CheckError
from tallymark.model.renumbering import OutdatedMention
from tallymark.session.snapshots import Snapshot


def read_outdated_mentions(snapshot: Snapshot) -> tuple[OutdatedMention, ...]:
    """Return the lines that keep an id which was renumbered on the way to a commit that the default branch lacks."""
    repository = snapshot.repository
    commit = snapshot.commit
    landed_tips = [branch.commit for branch in repository.default_branches.values()]
    if not commit or commit in landed_tips or snapshot is not snapshot.snapshots.subject:
        return ()
    from tallymark.facts.renumbering.operations import list_unlanded_operations

    with suppress(CheckError):  # An old commit whose record cannot be read has no ids to compare.
        if operations := list_unlanded_operations(snapshot, landed_tips):
            from tallymark.facts.renumbering.outdated_mentions import find_outdated_mentions

            mentions = find_outdated_mentions(snapshot, operations)
            is_pushed = bool(mentions) and _was_pushed(snapshot, commit)
            return tuple(mention._replace(is_pushed=is_pushed) for mention in mentions)
    return ()


def _was_pushed(snapshot: Snapshot, commit: str) -> bool:
    """Tell whether a remote had the commit before this run. In the hook, a snapshot counts as pushed already."""
    return snapshot.repository.is_pushed(commit) if snapshot.session.options.push else snapshot.is_pushed
