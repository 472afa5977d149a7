"""A push that git is about to make, as git describes it to a pre-push hook."""

import re
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# Matches `refs/heads/main NEW refs/heads/main OLD`, where NEW and OLD are full hashes. The second ref is the remote's.
_HOOK_INPUT_LINE = lazy_regex(r".+ (?P<new>[0-9a-f]{40,64}) (?P<ref>\S+) (?P<old>[0-9a-f]{40,64})")


def normalize_revision(revision: str | None) -> str | None:
    """Return a revision, or None if it stands for no commit.

    Git and GitHub write zeros for a ref that does not exist, and a workflow passes an empty string for no value.
    """
    text = (revision or "").strip()
    if not text or re.fullmatch("0{7,}", text):
        return None
    return revision


class RefUpdate(NamedTuple):
    """The change that a push makes to one ref of the remote."""

    ref: str  # Its full name, such as `refs/heads/main`.
    new: str | None  # The hash after the push. None if the ref is deleted.
    old: str | None  # The hash before the push. None if the ref is created.


class Push(NamedTuple):
    """The refs that one `git push` changes."""

    remote: str  # The remote's name, or its URL if it has none.
    updates: tuple[RefUpdate, ...]

    @staticmethod
    def from_hook_input(remote: str, lines: str) -> "Push":
        """Parse the standard input of a pre-push hook. Raise CheckError for a line of any other form."""
        updates = []
        for line in filter(None, lines.replace("\r", "").split("\n")):
            match = _HOOK_INPUT_LINE.fullmatch(line)
            if not match:
                message = f"`{shorten(line)}` is not what git gives a pre-push hook"
                raise CheckError(message, "pass the hook's standard input on unchanged")
            new = normalize_revision(match["new"])
            old = normalize_revision(match["old"])
            updates.append(RefUpdate(match["ref"], new, old))
        return Push(remote, tuple(updates))

    def to_hook_input(self) -> str:
        """Format the updates as the standard input of a pre-push hook."""
        zeros = "0" * 40
        return "".join(f"{ref} {new or zeros} {ref} {old or zeros}\n" for ref, new, old in self.updates)
