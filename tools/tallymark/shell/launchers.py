"""Programs that start another one, such as `timeout`, `xargs` and `find -exec`, and where its words are."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex

# All the words before the program in `timeout 5 env A=1 PROGRAM`.
_PLAIN_LAUNCHER = r"(?:(?:env|nice|command|time|timeout(?: -\S+)* [0-9.]+[smh]?) (?:\w+=\S* )*)"
# `xargs -0 -n 1 -I{} `. Another text after `-I` might occur in what the trace adds, and would be replaced there.
_XARGS = r"xargs (?:(?:-[0r]+|-[nPLd] ?\S+|-I ?(?:\{\}|'\{\}')|--null|--no-run-if-empty) )*"
# The program comes next, and not an option that is unknown here or a variable that may hold one.
_LAUNCHERS = lazy_regex(rf"{_PLAIN_LAUNCHER}*+(?P<xargs>{_XARGS})?{_PLAIN_LAUNCHER}*+(?=[\w./])")
_LAUNCHER_NAMES = ("xargs", "find", "env", "nice", "command", "time", "timeout", "exec", "nohup", "stdbuf", "sudo")
_END_OF_EXEC = ("\\;", "';'", '";"')


class LaunchedCommand(NamedTuple):
    """The words `first` up to `end` of a call are a command that the call starts.

    The call may end with its own exit code whatever that command gives (`hides_exit_code`), or use the command's as a
    condition (`is_condition`). `may_grow` is false where the launcher limits the length of an argument.
    """

    start: int
    end: int
    hides_exit_code: bool = False
    is_condition: bool = False
    can_grow: bool = True


def is_launcher(program: str) -> bool:
    return program.rpartition("/")[2] in _LAUNCHER_NAMES


def find_launched_commands(words: Sequence[str]) -> Iterator[LaunchedCommand]:
    """List the commands that a call with these words starts on this machine."""
    if words[0] == "find":
        yield from _find_exec_actions(words)
        return
    match = _LAUNCHERS.match(" ".join(words) + " ")
    if not match or not match[0]:
        return
    first = len(match[0].split())
    has_same_words = " ".join(words[:first]) == match[0].strip()  # A quoted word may have a space in it.
    if has_same_words:
        xargs = match["xargs"] or ""
        # The xargs of macOS allows 255 bytes for an argument that has `{}` in it.
        yield LaunchedCommand(first, len(words), bool(xargs), can_grow="-I" not in xargs or sys.platform != "darwin")


def _find_exec_actions(words: Sequence[str]) -> Iterator[LaunchedCommand]:
    first = None
    for index, word in enumerate(words):
        if first is None:
            first = index + 1 if word in ("-exec", "-execdir") else None
        elif word in _END_OF_EXEC or (word == "+" and "{}" in words[index - 1]):
            if first < index:
                yield LaunchedCommand(first, index, hides_exit_code=True, is_condition=index + 1 < len(words))
            first = None
