"""Whether any call inside a shell command broke, so that a failed call is never taken for a zero.

`pipefail` is not enough: it passes `! nosuchtool`, fails `yes | head -1` and changes what a command means. So
the command runs as it is, under a bash trap that notes the exit code of each call that did not end in 0.
"""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from tallymark.model.regexes import regex

# $1 is the file for the notes. A note is a pipeline's exit codes, then the calls made so far, latest first.
# $2 is the most calls that a shell may make. The trap slows each, so an endless loop would take long to reach a limit.
# The EXIT and ERR traps do nothing. They make the DEBUG trap run once more after a shell's last call, and keep
# bash from replacing a `$(…)` subshell with its only call. A subshell must set its own EXIT trap.
# The trap's last word is `$_`, which so keeps its value.
PRELUDE = r"""_tm_file=$1 _tm_calls= _tm_level= _tm_left=$2; shift 2
_tm_note() {
  (( _tm_left-- )) || { trap - DEBUG; printf '\035' >>"$_tm_file"; exit 1; }
  case $1 in *[1-9]*) printf '%s\037%s\036' "$1" "$_tm_calls" >>"$_tm_file";; esac
  case $BASH_COMMAND in exit\ [1-9]*) printf '1\037exit\036' >>"$_tm_file";; esac
  _tm_calls=${BASH_COMMAND:0:200}$'\037'${_tm_calls:0:1200}
  [ "$_tm_level" = "$BASH_SUBSHELL" ] || { _tm_level=$BASH_SUBSHELL; trap : EXIT; }
}
set -E -T +B; trap : ERR EXIT; trap '_tm_note "${PIPESTATUS[*]}" "$_"' DEBUG
"""

TOO_MANY_CALLS = "\035"

# For these, exit code 1 is the answer "no". An assignment only repeats the code of its `$(…)`.
_ANSWERS = regex(
    r"(?:(?:\w+=\S*|env|timeout +\S+|xargs(?: +-I +\S+| +-\S+)*|command) +)*\\?(?:\S*/)?"
    r"(?:[efz]?grep|rg|test|\[\[?|diff|cmp|expr|read|which|type|command +-v"
    r"|git(?: +-[Cc] +\S+| +-\S+)* +(?:grep|diff|check-ignore|rev-parse|merge-base|ls-files))(?: |$)"
    r"""|\w+="?\$\("""
)
_GREPS = regex(r"\b(?:[efz]?grep|rg)\b")
_SILENT_COUNT = regex(r"\b(?:git\b.* grep|rg)\b.* (?:-[a-zA-Z]*c[a-zA-Z]*|--count)(?: |$)")
_BROKEN_PIPE = 141
_XARGS_SAW_A_FAILURE = 123
# What is said on stderr without anything being wrong: that a path is not tracked, or that `head` closed a pipe.
_NOT_TRACKED = regex(r"(?m)^error: pathspec .* known to git\.?\nDid you forget to 'git add'\?$")
_PIPE_WAS_CLOSED = regex(
    r"(?m)^(?:Traceback .*\n(?: .*\n)*+BrokenPipeError.*|Exception ignored.*(?=\nBrokenPipeError)"
    r"|.*(?:Broken pipe|terminated by signal 13).*)$"
)
# Only a call that stops reading early closes a pipe. Without one, "Broken pipe" is a lost connection or the like.
_STOPS_READING = regex(r"\|.*\b(?:head|sed|awk|read|grep\b.* (?:-[a-zA-Z]*[qml]\w*|--quiet|--max-count))\b")
# What a call says when it breaks inside a script, `sh -c` or `find -exec`, where its exit code cannot be seen.
_PLAIN_FAILURE = regex(
    r"(?m)^(?!.*(?i:warning|binary file))(?:(?:[efz]?grep|sed|g?awk|find|cat|ls|git|wc|cut|sort|jq|head|tail|tr): "
    r"|[\w./-]+: .*: (?:(?:command )?not found|No such file(?: or directory)?|Permission denied|Is a directory)$"
    r"|fatal: |Traceback \(most recent call last\))"
)
_OUT_OF_SIGHT = regex(r"\b(?:ba|da)?sh\b|-exec\b|[^&>]&[^&>]")

_QUOTED = regex(r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\"""")
_BRACES = regex(r"(?<!\$)\{(?=[^\s{}]*?(?:,|\.\.))[^\s{}]++\}")
# One call of a program that is no builtin, with words in which a shell would expand nothing.
_ONE_CALL = regex(r"""(?:grep|rg|wc|git (?:grep|rev-list))(?: ++(?:[A-Za-z0-9_./:=,@%+-]|'[^']*+'|"[^"$`\\]*+")++)++""")


def braces_in(command: str) -> str | None:
    """An unquoted `{a,b}` or `{1..3}`, which bash would expand at a prompt and a POSIX shell does not."""
    match = _BRACES.search(_QUOTED.sub("q", command)) if "{" in command else None
    return match and match[0]


def as_one_call(command: str) -> list[str] | None:
    """The words of a command that needs neither a shell nor the trap. Starting bash would double its time."""
    return shlex.split(command) if _ONE_CALL.fullmatch(command) else None


class Call(NamedTuple):
    text: str
    exit: int

    @property
    def answered(self) -> bool:
        """Whether its non-zero exit code is no sign of a fault."""
        return self.exit == _BROKEN_PIPE or (self.exit == 1 and _ANSWERS.match(self.text) is not None)

    @property
    def found_nothing(self) -> bool:
        """Whether it may be passing on the exit code of a grep, as xargs, find and `sh -c` do."""
        return self.exit in (1, _XARGS_SAW_A_FAILURE) and _GREPS.search(self.text) is not None

    @property
    def counted_nothing(self) -> bool:
        """Where `grep -c` prints 0, `git grep -c` prints nothing."""
        return self.found_nothing and _SILENT_COUNT.search(self.text) is not None

    @property
    def never_finished(self) -> bool:
        """Whether it could not be started or was killed, which is a fault even with stderr thrown away."""
        return self.exit in (126, 127) or (128 < self.exit < 160 and self.exit != _BROKEN_PIPE)


def non_zero_calls(notes: str) -> Iterator[Call]:
    for note in notes.split("\036")[:-1]:
        codes, *calls = note.split("\037")
        for index, code in enumerate(reversed(codes.split())):
            if code.isdigit() and code != "0":
                yield Call(calls[index] if index < len(calls) else "", int(code))


def complaints(command: str, stderr: str) -> str:
    lines = stderr.replace("\r\n", "\n").split("\n")
    said = _NOT_TRACKED.sub("", "\n".join(line[:1000] for line in lines))
    if said and _STOPS_READING.search(command):
        said = _PIPE_WAS_CLOSED.sub("", said)
    return re.sub(r"(?m)^sh: (?:-c: )?line \d+: ", "sh: ", said).strip()


def broke(calls: list[Call], complaints: str) -> bool:
    """Whether some call ended non-zero and complained."""
    return bool(complaints) and bool(_PLAIN_FAILURE.search(complaints) or not all(call.answered for call in calls))


def may_have_broken(command: str, complaints: str) -> bool:
    """Whether the command makes calls out of the trap's sight, and something was said that is not a warning."""
    return bool(complaints and _OUT_OF_SIGHT.search(command) and not re.search("(?i)warn|note|deprecat", complaints))
