"""Tell a call that failed from one whose exit code is an answer, so that a failed call is never taken for a value.

A command is the line of shell in a row's cell, and a call is one program that the line runs.
"""

from collections.abc import Iterable

from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutcome, CommandOutput, FailedCallError
from tallymark.shell.script import ShellCall
from tallymark.shell.trace import INDIRECT_GREP_CALL, CallExit, TraceReport
from tallymark.util.regexes import lazy_regex
from tallymark.util.text import shorten

# The text that may come before a program's name: `LC_ALL=C timeout 5 /usr/bin/`, or a redirection.
_PROGRAM_PREFIX_PATTERN = (
    r"(?:(?:\w+=\S*|[0-9]?[<>] ?\S+|env|time|nice|timeout +\S+|xargs(?: +-[InPLd] +\S+| +-\S+)*|command) +)*"
    r"\\?(?:\S*/)?"
)
# A call for which exit code 1 means "no": `grep -q x a`, `test -f a`, `git -C a diff --quiet`.
_YES_OR_NO_CALL = lazy_regex(
    _PROGRAM_PREFIX_PATTERN
    + r"(?:(?:[efzp]?grep|rg|ag|test|\[\[?|diff|cmp|expr|let|read|which|type|hash|command +-[vV]"
    r"|[jy]q(?: +-\S+)* +(?:-[a-z]*e[a-z]*|--exit-status)"
    r"|git(?: +-[Cc] +\S+| +-\S+)* +(?:grep|diff(?:-\w+)?|check-ignore|rev-parse|merge-base|ls-files|show-ref"
    r"|symbolic-ref|config|cat-file +-e))(?: |$)|\(\()"
)
# A call that a closed pipe kills with a signal: `cat a`. Python, Node and the like catch it, and exit with a code.
_CALL_KILLED_BY_SIGPIPE = lazy_regex(
    _PROGRAM_PREFIX_PATTERN + r"(?:cat|ls|find|git|sed|awk|sort|uniq|cut|wc|head|tail|jq)(?: |$)"
)
_SIGPIPE_CODE = 141
# Exit codes after a closed pipe: 1 (Python, Node, Ruby), 101 (Rust), 120 (Python at exit) and 125 (xargs).
_CLOSED_PIPE_CODES = (1, 101, 120, 125)
_XARGS_FAILURE_CODE = 123  # xargs exits with this if any call that it started exited with 1 to 125.
_MAX_STDERR_LINE_LENGTH = 1000
# `git grep -c x` or `rg --count x`, which print nothing where `grep -c` prints 0.
_SILENT_COUNT = lazy_regex(r"\b(?:git\b.* grep|rg)\b.* (?:-[a-dg-zA-Z]*c[a-zA-Z]*|--count)(?: |$)")
# `2>` in `ls 2>/dev/null`, or `&>`.
_STDERR_REDIRECTION = lazy_regex(r"2>|&>")
# Git's harmless message for an untracked path. Its first line is
# `error: pathspec 'a' did not match any file(s) known to git`, and its second `Did you forget to 'git add'?`.
_UNTRACKED_PATH_MESSAGE = lazy_regex(r"(?m)^error: pathspec .* known to git\.?\nDid you forget to 'git add'\?$")
# The harmless message of a program whose pipe `head` closed: `sort: write error: Broken pipe`, or Python's traceback.
_CLOSED_PIPE_MESSAGE = lazy_regex(
    r"(?m)^(?:Traceback .*\n(?: .*\n)*+BrokenPipeError.*|Exception ignored.*(?=\nBrokenPipeError)"
    r"|.*(?:Broken pipe|terminated by signal 13).*)$"
)
# `sh: line 9: `, whose number counts the lines that the trace has added.
_SHELL_PREFIX = lazy_regex(r"(?m)^((?:ba)?sh): (?:-c: )?(?:line )?\d+: ")
# The message of a call that fails inside a script, where its exit code cannot be seen: `fatal: bad revision`.
_KNOWN_ERROR_MESSAGE = lazy_regex(
    r"(?m)^(?!.*(?i:warning|binary file))(?:(?:[efz]?grep|sed|g?awk|find|cat|ls|git|wc|cut|sort|jq|head|tail|tr): "
    r"|[\w./-]+: .*: (?:(?:command )?not found|No such file(?: or directory)?|Permission denied|Is a directory)$"
    r"|fatal: |Traceback \(most recent call last\))"
)
# A command that may make calls which the trace does not see: `sh count.sh`, `find -exec`, `eval`, `a & b`.
_UNTRACED_CALL = lazy_regex(r"\b(?:ba|da)?sh\b|-exec\b|\beval\b|[^&>]&[^&>]")
# A word that marks a message as harmless: `Warning`, `note` or `deprecated`.
_WARNING_WORD = lazy_regex("(?i)warn|note|deprecat")
_NEEDS_HINT = "if it needs a file or tool that not every machine has, say so in a NEEDS column"


def determine_outcome(
    command: str, output: CommandOutput, stderr: str, report: TraceReport, expected_exit_code: int
) -> CommandOutcome:
    """Return the command's output, or the reason why that output cannot be taken as a value.

    A count such as `git grep -c`, which prints nothing if it finds nothing, gives the value 0.
    """
    exits = _list_exits(command, output, report)
    error_text = _find_error_text(stderr, exits)
    answers = _find_answers(exits, report.dropped_stderr)
    failures = [call_exit for call_exit in exits if call_exit not in answers]
    if error := _check_error_text(command, output, error_text, failures, expected_exit_code):
        return error
    unintended_failures = [call_exit for call_exit in failures if not _is_intended(call_exit)]
    if error := _check_exit_codes(output, unintended_failures, expected_exit_code):
        return error
    if report.has_unwatched_script and _STDERR_REDIRECTION.search(command):
        message = "the command redirects stderr, and has an inner script whose calls cannot be watched"
        hint = "remove the `2>`; or write `sh -c '...'` in single quotes, and pass it values as arguments"
        return CheckError(message, hint, status="pending")
    if not output.text and any(map(_has_counted_nothing, exits)):
        output = output._replace(text="0")
    if output.text == "0" and _may_have_failed_unseen(command, error_text):
        message = f"the command gives 0, but a call that cannot be watched said: {_format_last_lines(error_text)}"
        return CheckError(message, "fix that call, or send what is harmless to /dev/null", status="pending")
    is_answer = not output.exit_code or (not unintended_failures and _has_exit_code(answers, output.exit_code))
    return output._replace(is_answer=is_answer, warning=_format_last_lines(error_text))


def _list_exits(command: str, output: CommandOutput, report: TraceReport) -> list[CallExit]:
    """Return the traced exits. If none of them explains the command's exit code, add one for the whole command."""
    exits = list(report.exits)
    if output.exit_code and not _has_exit_code(exits, output.exit_code):
        exits.append(CallExit(ShellCall(command, is_last=True), output.exit_code))
    return exits


def _has_exit_code(exits: Iterable[CallExit], code: int) -> bool:
    return any(call_exit.code == code for call_exit in exits)


def _check_error_text(
    command: str, output: CommandOutput, error_text: str, failures: list[CallExit], expected_exit_code: int
) -> FailedCallError | None:
    """Return an error if the text on stderr may come from a failed call, or is a well-known error message."""
    if not error_text:
        return None
    is_stderr_visible = any(not _STDERR_REDIRECTION.search(failure.call.text) for failure in failures)
    if not is_stderr_visible and not _KNOWN_ERROR_MESSAGE.search(error_text):
        return None
    if expected_exit_code or command.startswith("!"):
        hint = "fix the command; if it is meant to complain, add 2>/dev/null to that call"
    else:
        hint = f"fix the command; {_NEEDS_HINT}; if the call may fail, write `(CALL 2>/dev/null || true)`"
    return FailedCallError(f"a call in the command failed: {_format_last_lines(error_text)}", hint, output)


def _check_exit_codes(
    output: CommandOutput, failures: list[CallExit], expected_exit_code: int
) -> FailedCallError | None:
    """Return an error for the first call that did not finish, or whose failure the command's exit code hides."""
    for failure in failures:
        is_final_code = _is_reported_by_final_code(failure, output.exit_code)
        if _has_not_finished(failure) and not (is_final_code and failure.code == expected_exit_code):
            problem = "was killed" if failure.code > 128 else "could not be started"
            return _build_call_error(failure, f"{problem}: exit {failure.code}", output)
        if not is_final_code:  # The command's own exit code is for the rule to check.
            return _build_call_error(failure, f"exited {failure.code}", output)
    return None


def _is_reported_by_final_code(call_exit: CallExit, final_code: int) -> bool:
    """Tell whether this call's failure is what the command's exit code reports, so that the rule can check it."""
    call = call_exit.call
    if not call.is_last or call.text.startswith("cd "):  # In `cd gone && grep -q x a`, 1 would pass for no match.
        return False
    # xargs gives the same code for an error of grep as for no match.
    return final_code == call_exit.code or (final_code == _XARGS_FAILURE_CODE and not _YES_OR_NO_CALL.match(call.text))


def _build_call_error(call_exit: CallExit, problem: str, output: CommandOutput) -> FailedCallError:
    hint = f"run that call by hand, with stderr showing; if it may fail, write `(CALL || true)`; {_NEEDS_HINT}"
    return FailedCallError(f"the call `{shorten(call_exit.call.text, 80)}` {problem}", hint, output)


def _find_answers(exits: list[CallExit], dropped_stderr: str) -> set[CallExit]:
    """Return the exits that are answers rather than failures.

    The exit of a launcher such as xargs is an answer if it only passes on the answers of the calls that it started.
    """
    answers = {call_exit for call_exit in exits if _is_answer(call_exit, dropped_stderr)}
    for launcher in exits:
        if not launcher.call.launched_calls:
            continue
        launched = [call_exit for call_exit in exits if call_exit.call in launcher.call.launched_calls]
        is_passed_on = launcher.code == _XARGS_FAILURE_CODE or _has_exit_code(launched, launcher.code)
        # A 1 from find may be its own, for a folder that is missing.
        if launched and is_passed_on and answers.issuperset(launched) and not launcher.call.text.startswith("find "):
            answers.add(launcher)
    return answers


def _is_answer(call_exit: CallExit, dropped_stderr: str) -> bool:
    """Tell whether the exit code means "no", as grep's 1 does, or was caused by a closed pipe."""
    text = call_exit.call.text
    if _is_closed_pipe(call_exit):
        return True
    if INDIRECT_GREP_CALL.search(text) and call_exit.code in (1, _XARGS_FAILURE_CODE):
        # find and grep can both exit 1. Only stderr shows which did, and `2>&1` sends that elsewhere.
        is_message_lost = call_exit.code == 1 and "xargs" not in text and ">&" in text
        return not (is_message_lost or _KNOWN_ERROR_MESSAGE.search(dropped_stderr))
    return call_exit.code == 1 and _YES_OR_NO_CALL.match(text) is not None


def _is_closed_pipe(call_exit: CallExit) -> bool:
    """Tell whether the call exited only because the reader of its output, such as `head`, closed the pipe."""
    if call_exit.code == _SIGPIPE_CODE:
        return True
    call = call_exit.call
    # A closed pipe would give such a program 141, so its exit code of 1 has another cause.
    would_have_been_killed = (
        call_exit.code == 1 and not call.launched_calls and _CALL_KILLED_BY_SIGPIPE.match(call.text)
    )
    return call_exit.has_closed_pipe and call_exit.code in _CLOSED_PIPE_CODES and not would_have_been_killed


def _is_intended(call_exit: CallExit) -> bool:
    """Tell whether the author has provided for this exit code, with `||`, `if` or `!`."""
    return call_exit.call.is_handled or (call_exit.call.is_negated and call_exit.code == 1)


def _has_not_finished(call_exit: CallExit) -> bool:
    """Tell whether the call could not be started (126 or 127), or was killed by a signal (128 plus its number)."""
    return call_exit.code in (126, 127) or 128 < call_exit.code < 160


def _has_counted_nothing(call_exit: CallExit) -> bool:
    """Tell whether the call is a count that found no match, and so printed nothing instead of 0."""
    return call_exit.code in (1, _XARGS_FAILURE_CODE) and _SILENT_COUNT.search(call_exit.call.text) is not None


def _may_have_failed_unseen(command: str, error_text: str) -> bool:
    """Tell whether stderr has more than a warning, and the command may have made calls that were not traced."""
    if not error_text:
        return False
    return _UNTRACED_CALL.search(command) is not None and not _WARNING_WORD.search(error_text)


def _find_error_text(stderr: str, exits: list[CallExit]) -> str:
    """Return the text of stderr without the harmless messages."""
    text = "\n".join(line[:_MAX_STDERR_LINE_LENGTH] for line in stderr.split("\n"))
    text = _UNTRACKED_PATH_MESSAGE.sub("", text)
    if any(map(_is_closed_pipe, exits)):
        text = _CLOSED_PIPE_MESSAGE.sub("", text)
    return _SHELL_PREFIX.sub(r"\1: ", text).strip()


def _format_last_lines(stderr: str) -> str:
    return shorten("\n".join(stderr.split("\n")[-3:]), 300)
