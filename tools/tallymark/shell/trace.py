"""Rewrite a line of shell so that it reports the exit code of each call in it, and read that report.

`pipefail` is not enough: it passes `! nosuchtool`, fails `yes | head -1` and changes what a command means.
"""

import shlex
from typing import NamedTuple

from tallymark.model import limits
from tallymark.shell.parser import parse_script
from tallymark.shell.script import ShellCall, ShellScript
from tallymark.util.regexes import lazy_regex

# `_tm NAME WORD` follows each call. It keeps the call's exit code, and WORD keeps the value of `$_`.
# NAME is a letter and the call's index. `r` marks a call that may stop reading its pipe, and is always reported.
# `c` marks any other call, which is reported only if it fails. The shell exits after MAX_TRACED_CALLS calls.
_PRELUDE = r"""_tm_file=%s _tm_left=%d
_tm_report() { printf '\036%%s %%s\n' "$1" "$2" >>"$_tm_file"; }
_tm() {
  set -- "$1" "$?"
  [ "$((_tm_left -= 1))" -ge 0 ] || { printf '\035' >>"$_tm_file"; exit 1; }
  case $1:$2 in c*:0) ;; *) _tm_report "$1" "$2";; esac
  return "$2"
}
"""
# What `xargs` or `find` starts in place of a program. It runs the program, reports a failure, and ends as it did.
_LAUNCH_WRAPPER = r"""(exec "$@"); code=$?
[ "$code" = 0 ] || printf '\036c%d %%s\n' "$code" >>%s
[ "$code" != 141 ] || kill -PIPE $$
exit "$code"
"""
_TOO_MANY_CALLS_MARK = "\035"
# A line of the report, with the index of a call and its exit code: `\036c3 127\n`.
_REPORT_LINE = lazy_regex("\036[cr]([0-9]{1,9}) ([0-9]{1,3})\n")
# `exit 1`. The shell ends there, so such a call is reported before it runs.
_LITERAL_EXIT = lazy_regex(r"exit +([1-9][0-9]{0,2})")
# A call that may close its pipe early: `head -1`, `grep -q x`.
_STOPS_READING = lazy_regex(r"\b(?:head|sed|awk|read|grep\b.* (?:-[a-zA-Z]*[qml]\w*|--quiet|--max-count))\b")
# `xargs grep x` and `find -exec grep x {} +` have one exit code for "no match" and for a missing file.
INDIRECT_GREP_CALL = lazy_regex(r"(?<![\w.-])(?:xargs|find)\s.*(?<![\w.-])(?:[efz]?grep|rg)\s")
# `2>/dev/null` at the end of a call.
_DROPS_STDERR = lazy_regex(r"""(?<= )2> ?/dev/null(?=(?: +> ?[^\s'"]+)?$)""")


class CallExit(NamedTuple):
    """The exit code of one call."""

    call: ShellCall
    code: int
    has_closed_pipe: bool = False  # A call that reads its output had already stopped reading.


class TraceReport(NamedTuple):
    """What the trace of one command recorded."""

    exits: list[CallExit]  # The calls that ended non-zero, in order.
    dropped_stderr: str = ""  # What xargs or find wrote to `2>/dev/null`.
    has_too_many_calls: bool = False
    has_unwatched_script: bool = False


class _ScriptEdit(NamedTuple):
    """Replace the text from `start` to `end` of a script. An insertion has the same offset for both."""

    start: int
    end: int
    text: str


class CommandTrace:
    """Rewrites a command to report to a file. The constructor raises ShellSyntaxError if it cannot be parsed."""

    def __init__(self, command: str, report_file: str) -> None:
        script = parse_script(command)
        self._calls = script.list_calls()
        self._has_unwatched_script = script.has_unwatched_script
        self._indexes = {call: index for index, call in enumerate(self._calls)}
        self._report_file = shlex.quote(report_file)
        self._prelude = _PRELUDE % (self._report_file, limits.MAX_TRACED_CALLS)
        self.rewritten_command = self._prelude + self._rewrite(script)

    def _rewrite(self, script: ShellScript) -> str:
        """Return the script's text with a report added to each call, including those of its nested scripts."""
        edits: list[_ScriptEdit] = []
        for call in script.calls:
            if not call.is_in_background:  # Such a call stays as it is, so that `$!` is its own process.
                edits += self._build_call_edits(call)
        for nested in script.nested_scripts:
            inner = self._rewrite(nested.script)
            text = shlex.quote(self._prelude + inner) if nested.has_own_shell else f"$( {inner}\n)"
            edits.append(_ScriptEdit(nested.start, nested.end, text))
        parts: list[str] = []
        position = 0
        for edit in sorted(edits):
            parts += [script.text[position : edit.start], edit.text]
            position = edit.end
        return "".join([*parts, script.text[position:]])

    def _build_call_edits(self, call: ShellCall) -> list[_ScriptEdit]:
        """Return the edits that report one call. The `&&` keeps `set -e` from ending the shell before the report."""
        index = self._indexes[call]
        if call.is_launched:
            wrapper = _LAUNCH_WRAPPER % (index, self._report_file)
            return [_ScriptEdit(call.start, call.start, f"/bin/sh -c {shlex.quote(wrapper)} sh ")]
        name = f"r{index}" if _can_stop_reading(call) else f"c{index}"
        before = "{ "
        if literal_exit := _LITERAL_EXIT.fullmatch(call.text):
            before += f"_tm_report {name} {literal_exit[1]}; "
        after = f' && : "${{_-}}"; {{ _tm {name} "${{_-}}"; }} 2>/dev/null; }}'
        edits = [_ScriptEdit(call.start, call.start, before), _ScriptEdit(call.end, call.end, after)]
        if INDIRECT_GREP_CALL.search(call.text) and (redirection := _DROPS_STDERR.search(call.text)):
            start, end = redirection.span()
            edits.append(_ScriptEdit(call.start + start, call.start + end, '2>>"$_tm_file"'))
        return edits

    def read_report(self, text: str) -> TraceReport:
        """Parse the text that the rewritten command wrote to the report file. A repeated failure is listed once."""
        exits: dict[CallExit, None] = {}  # An ordered set.
        stopped_readers: set[ShellCall] = set()
        for index, code in _REPORT_LINE.findall(text):
            call = self._calls[int(index)]
            if code != "0":
                has_closed_pipe = not stopped_readers.isdisjoint(call.pipe_readers)
                exits[CallExit(call, int(code), has_closed_pipe)] = None
            if _can_stop_reading(call):
                stopped_readers.add(call)
        return TraceReport(
            exits=list(exits),
            dropped_stderr=_REPORT_LINE.sub("", text),
            has_too_many_calls=_TOO_MANY_CALLS_MARK in text,
            has_unwatched_script=self._has_unwatched_script,
        )


def _can_stop_reading(call: ShellCall) -> bool:
    """Tell whether a call reads from a pipe, and may close it before the writer has finished."""
    return call.has_piped_input and _STOPS_READING.search(call.text) is not None
