"""A push that git is about to make, in the lines that it gives a pre-push hook."""

import re
from typing import NamedTuple

from tallymark.model.errors import Refusal
from tallymark.util.regexes import regex
from tallymark.util.text import shortened

_LINE = regex(r".+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})")


def named(revision: str | None) -> str | None:
    """Git and GitHub write zeros for a ref that does not exist, and a workflow an empty string for no value."""
    return None if re.fullmatch("0{7,}|", (revision or "").strip()) else revision


class Update(NamedTuple):
    """The remote's `ref` goes from `old` to `new`. A new ref has no `old`, and a deleted one no `new`."""

    ref: str
    new: str | None
    old: str | None


class Push(NamedTuple):
    remote: str
    updates: tuple[Update, ...]

    @staticmethod
    def read(remote: str, lines: str) -> "Push":
        updates = []
        for line in filter(None, lines.replace("\r", "").split("\n")):
            if not (match := _LINE.fullmatch(line)):
                message = f"`{shortened(line)}` is not what git gives a pre-push hook"
                raise Refusal(message, "pass the hook's standard input on unchanged")
            updates.append(Update(match[2], named(match[1]), named(match[3])))
        return Push(remote, tuple(updates))

    def lines(self) -> str:
        zeros = "0" * 40
        return "".join(f"{ref} {new or zeros} {ref} {old or zeros}\n" for ref, new, old in self.updates)
