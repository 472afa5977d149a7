"""Tell a call that failed from one whose exit code is an answer, so that a failed call is never taken for a value."""

import re

from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, FailedCallError
from tallymark.shell.parser import ShellCall
from tallymark.shell.trace import INDIRECT_GREP_CALL, CallExit, TraceReport
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# What may stand before a program's name: `LC_ALL=C timeout 5 /usr/bin/`, or a redirection.
_BEFORE_THE_PROGRAM = (
    r"(?:(?:\w+=\S*|[0-9]?[<>] ?\S+|env|time|nice|timeout +\S+|xargs(?: +-[InPLd] +\S+| +-\S+)*|command) +)*"
    r"\\?(?:\S*/)?"
)
# A call for which exit code 1 means "no": `grep -q x a`, `test -f a`, `git -C a diff --quiet`.
_MAY_SAY_NO = lazy_regex(
    _BEFORE_THE_PROGRAM + r"(?:(?:[efzp]?grep|rg|ag|test|\[\[?|diff|cmp|expr|let|read|which|type|hash|command +-[vV]"
    r"|[jy]q(?: +-\S+)* +(?:-[a-z]*e[a-z]*|--exit-status)"
    r"|git(?: +-[Cc] +\S+| +-\S+)* +(?:grep|diff(?:-\w+)?|check-ignore|rev-parse|merge-base|ls-files|show-ref"
    r"|symbolic-ref|config|cat-file +-e))(?: |$)|\(\()"
)
# A program that a closed pipe kills with a signal. Python, Node and the like catch it, and exit with a code.
_DIES_OF_CLOSED_PIPE = lazy_regex(
    _BEFORE_THE_PROGRAM + r"(?:cat|ls|find|git|sed|awk|sort|uniq|cut|wc|head|tail|jq)(?: |$)"
)
_KILLED_BY_CLOSED_PIPE = 141
# Exit codes after a closed pipe: 1 (Python, Node, Ruby), 101 (Rust), 120 (Python at exit) and 125 (xargs).
_CLOSED_PIPE_CODES = (1, 101, 120, 125)
_XARGS_SAW_A_FAILURE = 123
# `git grep -c x` or `rg --count x`, which print nothing where `grep -c` prints 0.
_SILENT_COUNT = lazy_regex(r"\b(?:git\b.* grep|rg)\b.* (?:-[a-dg-zA-Z]*c[a-zA-Z]*|--count)(?: |$)")
_REDIRECTS_STDERR = lazy_regex(r"2>|&>")
# What is said on stderr without anything being wrong: that a path is not tracked, or that `head` closed a pipe.
_NOT_TRACKED = lazy_regex(r"(?m)^error: pathspec .* known to git\.?\nDid you forget to 'git add'\?$")
_PIPE_WAS_CLOSED = lazy_regex(
    r"(?m)^(?:Traceback .*\n(?: .*\n)*+BrokenPipeError.*|Exception ignored.*(?=\nBrokenPipeError)"
    r"|.*(?:Broken pipe|terminated by signal 13).*)$"
)
# `sh: line 9: `, whose number counts the lines that the trace has added.
_SHELL_PREFIX = lazy_regex(r"(?m)^((?:ba)?sh): (?:-c: )?(?:line )?\d+: ")
# What a call says when it breaks inside a script, where its exit code cannot be seen.
_KNOWN_ERROR_MESSAGE = lazy_regex(
    r"(?m)^(?!.*(?i:warning|binary file))(?:(?:[efz]?grep|sed|g?awk|find|cat|ls|git|wc|cut|sort|jq|head|tail|tr): "
    r"|[\w./-]+: .*: (?:(?:command )?not found|No such file(?: or directory)?|Permission denied|Is a directory)$"
    r"|fatal: |Traceback \(most recent call last\))"
)
# A command that may make calls which the trace does not see: `sh count.sh`, `find -exec`, `eval`, `a & b`.
_HAS_UNTRACED_CALLS = lazy_regex(r"\b(?:ba|da)?sh\b|-exec\b|\beval\b|[^&>]&[^&>]")
_NEEDS_HINT = "if it needs a file or tool that not every machine has, say so in a NEEDS column"


def determine_outcome(
    command: str, output: CommandOutput, stderr: str, report: TraceReport, expect: int
) -> CommandOutcome:
    """Return the command's output, or the reason why it is no value. `expect` is the exit code that it should have."""
    exits = list(report.exits)
    if output.exit_code and all(ended.code != output.exit_code for ended in exits):
        exits.append(CallExit(ShellCall(command, is_last=True), output.exit_code))
    error_text = _find_error_text(stderr, exits)
    answers = _find_answers(exits, report.dropped_stderr)
    failures = [ended for ended in exits if ended not in answers]
    is_stderr_visible = any(not _REDIRECTS_STDERR.search(ended.call.text) for ended in failures)
    if error_text and (is_stderr_visible or _KNOWN_ERROR_MESSAGE.search(error_text)):
        hint = f"fix the command; {_NEEDS_HINT}; if the call may fail, write `(CALL 2>/dev/null || true)`"
        if expect or command.startswith("!"):
            hint = "fix the command; if it is meant to complain, add 2>/dev/null to that call"
        return FailedCallError(f"a call in the command failed: {_last_lines(error_text)}", hint, output)
    failures = [ended for ended in failures if not _is_intended(ended)]
    for ended in failures:
        gives_final_code = _gives_final_code(ended, output.exit_code)
        if _has_not_finished(ended) and not (gives_final_code and ended.code == expect):
            what = "was killed" if ended.code > 128 else "could not be started"
            return _refuse(ended, f"{what}: exit {ended.code}", output)
        if not gives_final_code:  # The command's own exit code is for the rule to judge.
            return _refuse(ended, f"exited {ended.code}", output)
    if report.has_unwatched_script and _REDIRECTS_STDERR.search(command):
        message = "the command redirects stderr, and has an inner script whose calls cannot be watched"
        hint = "remove the `2>`; or write `sh -c '...'` in single quotes, and pass it values as arguments"
        return CheckError(message, hint, status="pending")
    if not output.text and any(map(_has_counted_nothing, exits)):
        output = output._replace(text="0")
    if output.text == "0" and error_text and _may_have_failed_unseen(command, error_text):
        message = f"the command gives 0, but a call that cannot be watched said: {_last_lines(error_text)}"
        return CheckError(message, "fix that call, or send what is harmless to /dev/null", status="pending")
    last = (ended for ended in exits if ended.code == output.exit_code)
    answered = not output.exit_code or (not failures and not answers.isdisjoint(last))
    return output._replace(is_answer=answered, warning=_last_lines(error_text))


def _gives_final_code(ended: CallExit, final_code: int) -> bool:
    """Tell whether this call's failure is what the command's exit code reports, so that the rule can judge it."""
    call = ended.call
    if not call.is_last or call.text.startswith("cd "):  # In `cd gone && grep -q x a`, 1 would pass for no match.
        return False
    # xargs gives the same code for an error of grep as for no match.
    return final_code == ended.code or (final_code == _XARGS_SAW_A_FAILURE and not _MAY_SAY_NO.match(call.text))


def _refuse(ended: CallExit, what: str, output: CommandOutput) -> FailedCallError:
    hint = f"run that call by hand, with stderr showing; if it may fail, write `(CALL || true)`; {_NEEDS_HINT}"
    return FailedCallError(f"the call `{shorten(ended.call.text, 80)}` {what}", hint, output)


def _find_answers(exits: list[CallExit], dropped_stderr: str) -> set[CallExit]:
    """Return the exits that are no failure. A launcher's is none if it only passes on the answer of what it started."""
    answers = {ended for ended in exits if _is_answer(ended, dropped_stderr)}
    for ended in (one for one in exits if one.call.launched_calls):
        launched = [one for one in exits if one.call in ended.call.launched_calls]
        is_passed_on = ended.code in (_XARGS_SAW_A_FAILURE, *(one.code for one in launched))
        # A 1 from find may be its own, for a folder that is missing.
        if launched and is_passed_on and answers.issuperset(launched) and not ended.call.text.startswith("find "):
            answers.add(ended)
    return answers


def _is_answer(ended: CallExit, dropped_stderr: str) -> bool:
    """Tell whether the exit code is a program's way to say no, or comes of a closed pipe."""
    text = ended.call.text
    if _is_closed_pipe(ended):
        return True
    if INDIRECT_GREP_CALL.search(text) and ended.code in (1, _XARGS_SAW_A_FAILURE):
        # Only its message tells find's own 1 from grep's, and `2>&1` sends that message elsewhere.
        is_message_lost = ended.code == 1 and "xargs" not in text and ">&" in text
        return not (is_message_lost or _KNOWN_ERROR_MESSAGE.search(dropped_stderr))
    return ended.code == 1 and _MAY_SAY_NO.match(text) is not None


def _is_closed_pipe(ended: CallExit) -> bool:
    if ended.code == _KILLED_BY_CLOSED_PIPE:
        return True
    call = ended.call
    would_have_been_killed = ended.code == 1 and not call.launched_calls and _DIES_OF_CLOSED_PIPE.match(call.text)
    return ended.has_closed_pipe and ended.code in _CLOSED_PIPE_CODES and not would_have_been_killed


def _is_intended(ended: CallExit) -> bool:
    """Tell whether the author has provided for this exit code, with `||`, `if` or `!`."""
    return ended.call.is_handled or (ended.call.is_negated and ended.code == 1)


def _has_not_finished(ended: CallExit) -> bool:
    return ended.code in (126, 127) or 128 < ended.code < 160


def _has_counted_nothing(ended: CallExit) -> bool:
    return ended.code in (1, _XARGS_SAW_A_FAILURE) and _SILENT_COUNT.search(ended.call.text) is not None


def _may_have_failed_unseen(command: str, error_text: str) -> bool:
    return _HAS_UNTRACED_CALLS.search(command) is not None and not re.search("(?i)warn|note|deprecat", error_text)


def _find_error_text(stderr: str, exits: list[CallExit]) -> str:
    """Return what was said on stderr, without the messages that mean no harm."""
    said = _NOT_TRACKED.sub("", "\n".join(line[:1000] for line in stderr.split("\n")))
    if any(map(_is_closed_pipe, exits)):
        said = _PIPE_WAS_CLOSED.sub("", said)
    return _SHELL_PREFIX.sub(r"\1: ", said).strip()


def _last_lines(stderr: str) -> str:
    return shorten("\n".join(stderr.split("\n")[-3:]), 300)
