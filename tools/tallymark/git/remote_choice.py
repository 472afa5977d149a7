"""Choose, among a clone's remotes, those that the current branch is compared with and published on."""

from collections.abc import Mapping
from typing import NamedTuple

from tallymark.git.history import DEFAULT_BRANCH_NAMES


class RemoteChoice(NamedTuple):
    """The roles of a clone's remotes, for one branch."""

    main: str | None = None  # The remote whose default branch freezes entries. None if the clone has no remote.
    own: tuple[str, ...] = ()  # The remotes that a citation of this repository is looked for on.
    # A commit is published if a remote-tracking ref whose name starts with one of these reaches it.
    published_prefixes: tuple[str, ...] = ("",)
    namesake_branches: tuple[str, ...] = ()  # Further remote-tracking refs that count, such as `fork/topic`.


def choose_remotes(remotes: tuple[str, ...], settings: Mapping[str, str], branch: str | None) -> RemoteChoice:
    """Return the roles of the remotes, given git's `branch.*` and `remote.*` settings.

    The main remote is the one that the branch tracks, or else the one that the local default branch tracks, or else
    `origin`. A branch that tracks no remote may be published on any.
    """
    if len(remotes) <= 1:
        return RemoteChoice(next(iter(remotes), None), remotes)
    tracked = settings.get(f"branch.{branch}.remote")
    if branch is None or tracked not in remotes:
        candidates = [*(settings.get(f"branch.{name}.remote") for name in DEFAULT_BRANCH_NAMES), "origin"]
        known = tuple(dict.fromkeys(remote for remote in candidates if remote and remote in remotes)) or remotes
        return RemoteChoice(known[0], known)
    push_remote = settings.get(f"branch.{branch}.pushremote") or settings.get("remote.pushdefault")
    own = tuple(remote for remote in dict.fromkeys((tracked, push_remote)) if remote and remote in remotes)
    namesakes: tuple[str, ...] = ()
    if settings.get(f"branch.{branch}.merge") != f"refs/heads/{branch}":
        # It tracks the branch that it started from, and may be pushed to a fork under its own name.
        namesakes = tuple(f"{remote}/{branch}" for remote in remotes)
    return RemoteChoice(tracked, own, tuple(f"{remote}/" for remote in own), namesakes)
