"""A push that git is about to make, in the lines that it gives a pre-push hook."""

import re
from typing import NamedTuple

from tallymark.model.errors import CheckError
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

_LINE = lazy_regex(r".+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})")


def normalize_revision(revision: str | None) -> str | None:
    """Git and GitHub write zeros for a ref that does not exist, and a workflow an empty string for no value."""
    return None if re.fullmatch("0{7,}|", (revision or "").strip()) else revision


class RefUpdate(NamedTuple):
    """The remote's `ref` goes from `old` to `new`. A new ref has no `old`, and a deleted one no `new`."""

    ref: str
    new: str | None
    old: str | None


class Push(NamedTuple):
    remote: str
    updates: tuple[RefUpdate, ...]

    @staticmethod
    def from_hook_input(remote: str, lines: str) -> "Push":
        updates = []
        for line in filter(None, lines.replace("\r", "").split("\n")):
            if not (match := _LINE.fullmatch(line)):
                message = f"`{shorten(line)}` is not what git gives a pre-push hook"
                raise CheckError(message, "pass the hook's standard input on unchanged")
            updates.append(RefUpdate(match[2], normalize_revision(match[1]), normalize_revision(match[3])))
        return Push(remote, tuple(updates))

    def to_hook_input(self) -> str:
        zeros = "0" * 40
        return "".join(f"{ref} {new or zeros} {ref} {old or zeros}\n" for ref, new, old in self.updates)
