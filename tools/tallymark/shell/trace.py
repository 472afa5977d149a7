"""Rewrite a line of shell so that it reports the exit code of each call in it, and read that report.

`pipefail` is not enough: it passes `! nosuchtool`, fails `yes | head -1` and changes what a command means.
"""

import shlex
from typing import NamedTuple

from tallymark.model import limits
from tallymark.shell.parser import ShellCall, ShellScript, parse_script
from tallymark.util.regexes import lazy_regex

# `_tm NAME WORD` follows each call. It keeps the call's exit code, and WORD keeps the value of `$_`.
# NAME is a letter and the call's index. `r` marks a call that may stop reading its pipe, and is always reported.
# `c` marks any other call, which is reported only if it fails. The shell exits after `limits.SHELL_CALLS` calls.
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
_LAUNCHED = r"""(exec "$@"); code=$?
[ "$code" = 0 ] || printf '\036c%d %%s\n' "$code" >>%s
[ "$code" != 141 ] || kill -PIPE $$
exit "$code"
"""
_TOO_MANY_CALLS = "\035"
# A line of the report: the index of a call, and its exit code.
_REPORT_LINE = lazy_regex("\036[cr]([0-9]{1,9}) ([0-9]{1,3})\n")
_LITERAL_EXIT = lazy_regex(r"exit +([1-9][0-9]{0,2})")
# A call that may close its pipe early: `head -1`, `grep -q x`.
_STOPS_READING = lazy_regex(r"\b(?:head|sed|awk|read|grep\b.* (?:-[a-zA-Z]*[qml]\w*|--quiet|--max-count))\b")
# `xargs grep x` and `find -exec grep x {} +` have one exit code for "no match" and for a missing file.
INDIRECT_GREP_CALL = lazy_regex(r"(?<![\w.-])(?:xargs|find)\s.*(?<![\w.-])(?:[efz]?grep|rg)\s")
# `2>/dev/null` at the end of a call.
_DROPS_STDERR = lazy_regex(r"""(?<= )2> ?/dev/null(?=(?: +> ?[^\s'"]+)?$)""")


class CallExit(NamedTuple):
    """The exit code of one call. `found_pipe_closed` is true if a call that reads its output had stopped before."""

    call: ShellCall
    code: int
    has_closed_pipe: bool = False


class TraceReport(NamedTuple):
    """The calls that ended non-zero, in order. `dropped_stderr` is what xargs or find wrote to `2>/dev/null`."""

    exits: list[CallExit]
    dropped_stderr: str = ""
    has_too_many_calls: bool = False
    has_unwatched_script: bool = False


class CommandTrace:
    """A command and its rewritten form. It raises ShellSyntaxError for one that cannot be parsed."""

    def __init__(self, command: str, report_file: str) -> None:
        script = parse_script(command)
        self._calls = script.list_calls()
        self._has_unwatched_script = script.has_unwatched_script
        self._indexes = {call: index for index, call in enumerate(self._calls)}
        self._report_file = shlex.quote(report_file)
        self._prelude = _PRELUDE % (self._report_file, limits.MAX_TRACED_CALLS)
        self.rewritten_command = self._prelude + self._rewrite(script)

    def _rewrite(self, script: ShellScript) -> str:
        # A call in the background stays as it is, so that `$!` is its own process.
        edits = [edit for call in script.calls if not call.is_in_background for edit in self._wrap(call)]
        for nested in script.nested_scripts:
            inner = self._rewrite(nested.script)
            text = shlex.quote(self._prelude + inner) if nested.has_own_shell else f"$( {inner}\n)"
            edits.append((nested.start, nested.end, text))
        parts, done = list[str](), 0
        for start, end, text in sorted(edits):
            parts += script.text[done:start], text
            done = end
        return "".join([*parts, script.text[done:]])

    def _wrap(self, call: ShellCall) -> list[tuple[int, int, str]]:
        """Return the edits that report one call. The `&&` keeps `set -e` from ending the shell before the report."""
        if call.is_launched:
            script = _LAUNCHED % (self._indexes[call], self._report_file)
            return [(call.start, call.start, f"/bin/sh -c {shlex.quote(script)} sh ")]
        name = f"{'r' if _stops_reading(call) else 'c'}{self._indexes[call]}"
        exit = _LITERAL_EXIT.fullmatch(call.text)
        before = f"{{ _tm_report {name} {exit[1]}; " if exit else "{ "
        after = f' && : "${{_-}}"; {{ _tm {name} "${{_-}}"; }} 2>/dev/null; }}'
        edits = [(call.start, call.start, before), (call.end, call.end, after)]
        if INDIRECT_GREP_CALL.search(call.text) and (dropping := _DROPS_STDERR.search(call.text)):
            edits.append((call.start + dropping.start(), call.start + dropping.end(), '2>>"$_tm_file"'))
        return edits

    def read_report(self, text: str) -> TraceReport:
        exits, stopped_readers = dict[CallExit, None](), set[ShellCall]()
        for index, code in _REPORT_LINE.findall(text):
            call = self._calls[int(index)]
            if code != "0":
                exits[CallExit(call, int(code), not stopped_readers.isdisjoint(call.pipe_readers))] = None
            if _stops_reading(call):
                stopped_readers.add(call)
        return TraceReport(list(exits), _REPORT_LINE.sub("", text), _TOO_MANY_CALLS in text, self._has_unwatched_script)


def _stops_reading(call: ShellCall) -> bool:
    return call.has_piped_input and _STOPS_READING.search(call.text) is not None
