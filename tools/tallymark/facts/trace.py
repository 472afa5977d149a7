"""Whether any call inside a shell command broke, so that a failed call is never taken for a zero.

`pipefail` is not enough: it passes `! nosuchtool`, fails `yes | head -1` and changes what a command means. So
the command runs as it is, under a bash trap that notes the exit code of each call that did not end in 0.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# $1 is the file for the notes. A note is a pipeline's exit codes, then the calls made so far, latest first.
# The EXIT and ERR traps do nothing. They make the DEBUG trap run once more after a shell's last call, and keep
# bash from replacing a `$(…)` subshell with its only call. A subshell must set its own EXIT trap.
PRELUDE = r"""_tm_file=$1 _tm_calls= _tm_level=; shift
_tm_note() {
  case $1 in *[1-9]*) printf '%s\037%s\036' "$1" "$_tm_calls" >>"$_tm_file";; esac
  case $BASH_COMMAND in exit\ [1-9]*) printf '1\037exit\036' >>"$_tm_file";; esac
  _tm_calls=${BASH_COMMAND:0:100}$'\037'${_tm_calls:0:1000}
  [ "$_tm_level" = "$BASH_SUBSHELL" ] || { _tm_level=$BASH_SUBSHELL; trap : EXIT; }
}
set -E -T +B; trap : ERR; trap '_tm_note "${PIPESTATUS[*]}"' DEBUG
"""

# For these, exit code 1 is the answer "no". An assignment only repeats the code of its `$(…)`.
_ANSWERS = re.compile(
    r"""(?:\w+=\S* +)*(?:(?:command|xargs(?: +-\S+)*) +)?(?:\S*/)?"""
    r"(?:[efz]?grep|rg|test|\[\[?|diff|cmp|expr|read|which|type|git(?: +-\S+)* +(?:grep|diff|check-ignore))(?: |$)"
    r"""|\w+="?\$\("""
)
_BROKEN_PIPE = 141
_XARGS_SAW_A_FAILURE = 123
# What a call says when it breaks inside a script or `sh -c`, where its exit code cannot be seen.
_PLAIN_FAILURE = re.compile(
    r"(?m)^(?:(?![Ww]arning|WARN|[Nn]ote)[\w./-]+: .*: (?:(?:command )?not found|No such file(?: or directory)?"
    r"|Permission denied|Is a directory)$|fatal: |Traceback \(most recent call last\))"
)


class Call(NamedTuple):
    text: str
    exit: int

    @property
    def answered(self) -> bool:
        """Whether its non-zero exit code is no sign of a fault."""
        if self.exit == _BROKEN_PIPE:
            return True
        return self.exit in (1, _XARGS_SAW_A_FAILURE) and _ANSWERS.match(self.text) is not None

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


def broke(calls: list[Call], stderr: str) -> bool:
    """Whether some call ended non-zero and complained."""
    if _PLAIN_FAILURE.search(stderr):
        return True
    return bool(stderr) and any(not call.answered or call.exit == _XARGS_SAW_A_FAILURE for call in calls)
