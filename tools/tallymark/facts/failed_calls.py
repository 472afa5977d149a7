"""Tell a call that failed from one whose exit code is an answer, so that a failed call is never taken for a value."""

import re

from tallymark.facts.shell_parser import Call
from tallymark.facts.trace import RELAYS_GREP, Ending, Report
from tallymark.model.facts import FailedCall, Outcome, Output
from tallymark.model.findings import Refusal
from tallymark.model.regexes import regex
from tallymark.model.wording import shortened

# What may stand before a program's name: `LC_ALL=C timeout 5 /usr/bin/`, or a redirection.
_BEFORE_THE_PROGRAM = (
    r"(?:(?:\w+=\S*|[0-9]?[<>] ?\S+|env|time|nice|timeout +\S+|xargs(?: +-[InPLd] +\S+| +-\S+)*|command) +)*"
    r"\\?(?:\S*/)?"
)
# A call for which exit code 1 means "no": `grep -q x a`, `test -f a`, `git -C a diff --quiet`.
_MAY_SAY_NO = regex(
    _BEFORE_THE_PROGRAM + r"(?:(?:[efzp]?grep|rg|ag|test|\[\[?|diff|cmp|expr|let|read|which|type|hash|command +-[vV]"
    r"|git(?: +-[Cc] +\S+| +-\S+)* +(?:grep|diff(?:-\w+)?|check-ignore|rev-parse|merge-base|ls-files|show-ref"
    r"|symbolic-ref|config|cat-file +-e))(?: |$)|\(\()"
)
# A program that a closed pipe kills with a signal. Python, Node and the like catch it, and exit with a code.
_DIES_OF_CLOSED_PIPE = regex(_BEFORE_THE_PROGRAM + r"(?:cat|ls|find|git|sed|awk|sort|uniq|cut|wc|head|tail|jq)(?: |$)")
_KILLED_BY_CLOSED_PIPE = 141
# Those of Python, Node and Ruby; of Rust; of Python's last flush; and of xargs.
_CLOSED_PIPE_CODES = (1, 101, 120, 125)
_XARGS_SAW_A_FAILURE = 123
# `git grep -c x` or `rg --count x`, which print nothing where `grep -c` prints 0.
_SILENT_COUNT = regex(r"\b(?:git\b.* grep|rg)\b.* (?:-[a-zA-Z]*c[a-zA-Z]*|--count)(?: |$)")
_REDIRECTS_STDERR = regex(r"2>|&>")
# What is said on stderr without anything being wrong: that a path is not tracked, or that `head` closed a pipe.
_NOT_TRACKED = regex(r"(?m)^error: pathspec .* known to git\.?\nDid you forget to 'git add'\?$")
_PIPE_WAS_CLOSED = regex(
    r"(?m)^(?:Traceback .*\n(?: .*\n)*+BrokenPipeError.*|Exception ignored.*(?=\nBrokenPipeError)"
    r"|.*(?:Broken pipe|terminated by signal 13).*)$"
)
# `sh: line 9: `, whose number counts the lines that the trace has added.
_SHELL_PREFIX = regex(r"(?m)^((?:ba)?sh): (?:-c: )?(?:line )?\d+: ")
# What a call says when it breaks inside a script or `find -exec`, where its exit code cannot be seen.
_PLAIN_FAILURE = regex(
    r"(?m)^(?!.*(?i:warning|binary file))(?:(?:[efz]?grep|sed|g?awk|find|cat|ls|git|wc|cut|sort|jq|head|tail|tr): "
    r"|[\w./-]+: .*: (?:(?:command )?not found|No such file(?: or directory)?|Permission denied|Is a directory)$"
    r"|fatal: |Traceback \(most recent call last\))"
)
# A command that makes calls which the trace does not see: `sh count.sh`, `find -exec`, `eval`, `a & b`.
_OUT_OF_SIGHT = regex(r"\b(?:ba|da)?sh\b|-exec\b|\beval\b|[^&>]&[^&>]")
_NEEDS_HINT = "if it needs a file or tool that not every machine has, say so in a NEEDS column"


def judge_calls(command: str, output: Output, stderr: str, report: Report, expect: int) -> Outcome:
    """Return the command's output, or the reason why it is no value. `expect` is the exit code that it should have."""
    endings = list(report.endings)
    if output.exit and all(ending.exit != output.exit for ending in endings):
        endings.append(Ending(Call(command, is_last=True), output.exit))
    complaint = _find_complaint(stderr, endings)
    failures = [ending for ending in endings if not _is_answer(ending, report.dropped_stderr)]
    is_heard = any(not _REDIRECTS_STDERR.search(ending.call.text) for ending in failures)
    if complaint and (is_heard or _PLAIN_FAILURE.search(complaint)):
        hint = f"fix the command; {_NEEDS_HINT}; if the call may fail, write `(CALL 2>/dev/null || true)`"
        if expect or command.startswith("!"):
            hint = "fix the command; if it is meant to complain, add 2>/dev/null to that call"
        return FailedCall(f"a call in the command failed: {_last_lines(complaint)}", hint, output)
    failures = [ending for ending in failures if not _is_intended(ending)]
    for ending in failures:
        # In `cd gone && grep -q x a`, the 1 of `cd` must not pass for that of `grep`.
        is_the_commands = ending.call.is_last and ending.exit == output.exit and not ending.call.text.startswith("cd ")
        if _has_not_finished(ending) and not (is_the_commands and ending.exit == expect):
            what = "was killed" if ending.exit > 128 else "could not be started"
            return _refuse(ending, f"{what}: exit {ending.exit}", output)
        if not is_the_commands:  # The command's own exit code is for the rule to judge.
            return _refuse(ending, f"exited {ending.exit}", output)
    if not output.text and any(map(_has_counted_nothing, endings)):
        output = output._replace(text="0")
    if output.text == "0" and complaint and _may_have_failed_unseen(command, complaint):
        message = f"the command gives 0, but a call that cannot be watched said: {_last_lines(complaint)}"
        return Refusal(message, "fix that call, or send what is harmless to /dev/null", status="pending")
    last = (ending for ending in endings if ending.exit == output.exit)
    answered = not output.exit or (not failures and any(_is_answer(one, report.dropped_stderr) for one in last))
    return output._replace(answered=answered, warning=_last_lines(complaint))


def _refuse(ending: Ending, what: str, output: Output) -> FailedCall:
    hint = f"run that call by hand, with stderr showing; if it may fail, write `(CALL || true)`; {_NEEDS_HINT}"
    return FailedCall(f"the call `{shortened(ending.call.text, 80)}` {what}", hint, output)


def _is_answer(ending: Ending, dropped_stderr: str) -> bool:
    """Tell whether the exit code is a program's way to say no, or comes of a closed pipe."""
    text = ending.call.text
    if _is_closed_pipe(ending):
        return True
    if RELAYS_GREP.search(text) and ending.exit in (1, _XARGS_SAW_A_FAILURE):
        is_unheard = ending.exit == 1 and "xargs" not in text and ">&" in text
        return not (is_unheard or _PLAIN_FAILURE.search(dropped_stderr))
    return ending.exit == 1 and _MAY_SAY_NO.match(text) is not None


def _is_closed_pipe(ending: Ending) -> bool:
    if ending.exit == _KILLED_BY_CLOSED_PIPE:
        return True
    is_killed_instead = ending.exit == 1 and _DIES_OF_CLOSED_PIPE.match(ending.call.text)
    return ending.found_pipe_closed and ending.exit in _CLOSED_PIPE_CODES and not is_killed_instead


def _is_intended(ending: Ending) -> bool:
    """Tell whether the author has provided for this exit code, with `||`, `if` or `!`."""
    return ending.call.is_handled or (ending.call.is_negated and ending.exit == 1)


def _has_not_finished(ending: Ending) -> bool:
    return ending.exit in (126, 127) or 128 < ending.exit < 160


def _has_counted_nothing(ending: Ending) -> bool:
    return ending.exit in (1, _XARGS_SAW_A_FAILURE) and _SILENT_COUNT.search(ending.call.text) is not None


def _may_have_failed_unseen(command: str, complaint: str) -> bool:
    return _OUT_OF_SIGHT.search(command) is not None and not re.search("(?i)warn|note|deprecat", complaint)


def _find_complaint(stderr: str, endings: list[Ending]) -> str:
    """Return what was said on stderr, without the messages that mean no harm."""
    said = _NOT_TRACKED.sub("", "\n".join(line[:1000] for line in stderr.split("\n")))
    if any(map(_is_closed_pipe, endings)):
        said = _PIPE_WAS_CLOSED.sub("", said)
    return _SHELL_PREFIX.sub(r"\1: ", said).strip()


def _last_lines(stderr: str) -> str:
    return shortened("\n".join(stderr.split("\n")[-3:]), 300)
