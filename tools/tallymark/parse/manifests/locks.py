"""Choose among the copies of a package that a lock file has for the members of a workspace."""

from collections.abc import Collection, Iterable, Mapping

from tallymark.model.errors import CheckError
from tallymark.model.manifests import Declaration
from tallymark.parse.manifests.sources import SourceQuery, join_path, list_enclosing_folders
from tallymark.util.text import format_did_you_mean, format_list

# The copies that each member depends on directly, by its folder from the lock file. The root's folder is empty.
DirectCopies = Mapping[str, list[Declaration]]


def choose_member(query: SourceQuery, members: Collection[str]) -> str:
    """Return the member that a pin is about: the one that it names, or else the nearest one around its document."""
    if query.workspace is not None:
        member = join_path(query.workspace)
        if member and member not in members:
            message = f"{query.path} has no workspace {member}{format_did_you_mean(member, members)}"
            raise CheckError(message, "after the `#`, give a workspace's folder as seen from the lock file")
        return member
    members_by_path = {join_path(query.folder, member): member for member in members}
    folders = list_enclosing_folders(query.record_folder)
    return next((members_by_path[folder] for folder in folders if folder in members_by_path), "")


def select_copies(member: str, direct: DirectCopies, copies: Iterable[Declaration]) -> list[Declaration]:
    """Return the member's own copy, or else the root's, or else that of each other member, or else any copy.

    A pin must fit one of the copies of each member that is returned.
    """
    if own_copies := direct.get(member) or direct.get(""):
        return mark_alternatives(own_copies)
    others = [
        copy._replace(workspace=folder, is_alternative=len(member_copies) > 1)
        for folder, member_copies in direct.items()
        for copy in member_copies
    ]
    return others or mark_alternatives(copies)


def select_node_copies(query: SourceQuery, direct: DirectCopies, copies: Iterable[Declaration]) -> list[Declaration]:
    """Like `select_copies`, for packages of Node.js, where a member cannot load what only another one depends on."""
    member = choose_member(query, direct)
    selected = select_copies(member, direct, copies)
    if member and (owners := [copy.workspace for copy in selected if copy.workspace]):
        raise build_other_workspace_error(query, owners)
    return selected


def build_other_workspace_error(query: SourceQuery, owners: list[str]) -> CheckError:
    """Return the error for a source that is locked only for these other members."""
    message = f"{query.path} locks {query.source} only for {format_list(dict.fromkeys(owners))}"
    return CheckError(message, f"to pin that copy, end WHERE with `#{owners[0]}`")


def mark_alternatives(declarations: Iterable[Declaration]) -> list[Declaration]:
    """Return the declarations as ones of which any one may apply."""
    return [declaration._replace(is_alternative=True) for declaration in declarations]
