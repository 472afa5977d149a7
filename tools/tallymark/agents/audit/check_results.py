"""Infer the result of one kind of check in one command, from the output and, if it can be trusted, the exit code."""

from typing import Literal, NamedTuple

from tallymark.agents.audit import check_output
from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.shell import AnalyzedCommandLine
from tallymark.model.transcripts import CallOutcome
from tallymark.util.regexes import lazy_regex


class ObservedResult(NamedTuple):
    """The result of a check, as far as the transcript shows it."""

    state: Literal["passed", "failed", "unknown"]
    description: str = ""  # Completes the sentence "the run ...".
    has_reported_failures: bool = False  # The checker's own output reports failures.


PASSED_RESULT = ObservedResult("passed")
_INTERRUPTION_DESCRIPTIONS = {"timed-out": "timed out", "cancelled": "was stopped"}
# A last line such as `0` or `exit=1`.
_ECHOED_EXIT_CODE = lazy_regex(r"\n[A-Za-z_ :=-]*([0-9]{1,3})\s*\Z")
# `error` or `FAILED`, but not `no errors` or `failed 0`. A number alone on a line is taken as a count of problems.
_PROBLEM_SIGN = lazy_regex(r"(?im)(?<!\bno )(?<!\b0 )\b(?:error|fail)(?!ed 0)|^ *[1-9][0-9]*$")


def infer_check_result(kind: CheckKind, line: AnalyzedCommandLine, outcome: CallOutcome, output: str) -> ObservedResult:
    """Return the result of this kind of check. A failure in the normalized output overrides the exit code."""
    if failure := _find_definite_failure(kind, outcome, output):
        return failure
    if line.has_exit_code_echo and (exit_code := _ECHOED_EXIT_CODE.search(output[-200:])):
        line = line._replace(can_hide_failure=False)
        outcome = "completed" if exit_code[1] == "0" else "failed"
    if line.can_hide_failure and (error_line := check_output.find_command_error_line(output)):
        return _infer_after_error(kind, line, output, description=f"shows `{error_line}`")
    if outcome == "failed" and not line.has_failure_grep:
        return _infer_after_error(kind, line, output, description="ended with an error")
    if outcome == "completed" and not line.can_hide_failure:
        return PASSED_RESULT
    return _infer_without_exit_code(kind, line, outcome, output)


def _find_definite_failure(kind: CheckKind, outcome: CallOutcome, output: str) -> ObservedResult | None:
    """Return a failed result if the check reported failures, was interrupted or ran no tests."""
    if failure_line := check_output.find_check_failure_line(kind, output):
        return ObservedResult("failed", f"shows `{failure_line}`", has_reported_failures=True)
    if outcome in _INTERRUPTION_DESCRIPTIONS:
        return ObservedResult("failed", _INTERRUPTION_DESCRIPTIONS[outcome])
    if kind == "tests" and (no_tests_line := check_output.find_no_tests_line(output)):
        return ObservedResult("failed", f"shows `{no_tests_line}`")
    return None


def _infer_after_error(kind: CheckKind, line: AnalyzedCommandLine, output: str, description: str) -> ObservedResult:
    """Return the result when something in the command line failed, which need not be this check."""
    steps = [step for step in line.steps if step.category in ("run", "script", "remote", "agent")]
    is_only_check = all(step.check_kinds == {kind} for step in steps)
    if (line.has_later_command or not is_only_check) and check_output.has_success_line(kind, output):
        return PASSED_RESULT
    if is_only_check:
        return ObservedResult("failed", description)
    check_index = next(index for index, step in enumerate(steps) if kind in step.check_kinds)
    for index, step in enumerate(steps):
        if failure_line := _find_any_failure_line(step.check_kinds, output):
            if check_index < index and not line.can_hide_failure:  # The later step ran only because this one passed.
                return PASSED_RESULT
            return ObservedResult("failed", f"stopped at `{failure_line}`")
    return ObservedResult("unknown", f"{description}, which may be for another of its steps")


def _find_any_failure_line(kinds: frozenset[CheckKind], output: str) -> str:
    for kind in sorted(kinds):
        if failure_line := check_output.find_check_failure_line(kind, output):
            return failure_line
    return ""


def _infer_without_exit_code(
    kind: CheckKind, line: AnalyzedCommandLine, outcome: CallOutcome, output: str
) -> ObservedResult:
    """Return the result when the exit code is hidden or not yet known, and the output reports no failure."""
    is_cut_off = line.head_limit > 0 and output.strip().count("\n") + 1 >= line.head_limit
    if is_cut_off and not check_output.find_test_counts(output):
        return ObservedResult("unknown", "shows only the start of its output")
    if check_output.has_success_line(kind, output):
        return PASSED_RESULT
    if outcome == "unfinished":
        return ObservedResult("unknown", "had not been seen to end")
    # A linter that finds no problem prints nothing, and so does a search for failures that finds none.
    is_silence_success = line.has_failure_grep or (kind != "tests" and not line.output_files)
    if is_silence_success and not _PROBLEM_SIGN.search(output):
        return PASSED_RESULT
    return ObservedResult("unknown", "hides its exit code and shows no result")
