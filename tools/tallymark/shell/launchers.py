"""Find the command that a launcher starts. A launcher is a program such as `timeout`, `xargs` or `find -exec`."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tallymark.util.regexes import lazy_regex

# One launcher with its arguments: `timeout 5 ` or `env A=1 `.
_PLAIN_LAUNCHER_PATTERN = r"(?:(?:env|nice|command|time|timeout(?: -\S+)* [0-9.]+[smh]?) (?:\w+=\S* )*)"
# `xargs -0 -n 1 -I{} `. Another text after `-I` might occur in what the trace adds, and would be replaced there.
_XARGS_PATTERN = r"xargs (?:(?:-[0r]+|-[nPLd] ?\S+|-I ?(?:\{\}|'\{\}')|--null|--no-run-if-empty) )*"
# All the words before the program in `timeout 5 xargs -0 env A=1 PROGRAM`.
# The program must come next, and not an option that is unknown here or a variable that may hold one.
_LAUNCHERS = lazy_regex(
    rf"{_PLAIN_LAUNCHER_PATTERN}*+(?P<xargs>{_XARGS_PATTERN})?{_PLAIN_LAUNCHER_PATTERN}*+(?=[\w./])"
)
_LAUNCHER_NAMES = ("xargs", "find", "env", "nice", "command", "time", "timeout", "exec", "nohup", "stdbuf", "sudo")
_END_OF_EXEC = ("\\;", "';'", '";"')


class LaunchedCommand(NamedTuple):
    """A command that a call starts: the call's words from index `start` up to, but not including, `end`."""

    start: int
    end: int
    hides_exit_code: bool = False  # The launcher ends with an exit code of its own, whatever the command's is.
    is_condition: bool = False  # The launcher tests the command's exit code.
    can_grow: bool = True  # False if the launcher limits an argument's length, so that no trace fits into a script.


def is_launcher(program: str) -> bool:
    """Tell whether a program, given by its name or its path, starts another one."""
    return program.rpartition("/")[2] in _LAUNCHER_NAMES


def find_launched_commands(words: Sequence[str]) -> Iterator[LaunchedCommand]:
    """List the commands that a call with these words starts on this machine."""
    if words[0] == "find":
        yield from _find_exec_actions(words)
        return
    match = _LAUNCHERS.match(" ".join(words) + " ")
    if not match or not match[0]:
        return
    start = len(match[0].split())
    has_same_words = " ".join(words[:start]) == match[0].strip()  # A quoted word may have a space in it.
    if has_same_words:
        xargs = match["xargs"] or ""
        # The xargs of macOS allows 255 bytes for an argument that has `{}` in it.
        can_grow = "-I" not in xargs or sys.platform != "darwin"
        yield LaunchedCommand(start, len(words), hides_exit_code=bool(xargs), can_grow=can_grow)


def _find_exec_actions(words: Sequence[str]) -> Iterator[LaunchedCommand]:
    """List the commands of `-exec` and `-execdir` in a call of `find`. Each is a condition if more words follow."""
    start = None  # Where the command that is being read begins.
    for index, word in enumerate(words):
        if start is None:
            if word in ("-exec", "-execdir"):
                start = index + 1
        elif word in _END_OF_EXEC or (word == "+" and "{}" in words[index - 1]):
            if start < index:
                yield LaunchedCommand(start, index, hides_exit_code=True, is_condition=index + 1 < len(words))
            start = None
