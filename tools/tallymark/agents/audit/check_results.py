"""How one kind of check came out in one command, from its output and, where that can be trusted, its exit code."""

from typing import Literal, NamedTuple

from tallymark.agents.audit import check_output as outputs
from tallymark.agents.audit.check_programs import CheckKind
from tallymark.agents.audit.shell import AnalyzedCommandLine
from tallymark.model.transcripts import CallOutcome
from tallymark.util.regexes import lazy_regex


class ObservedResult(NamedTuple):
    """`shown` completes "the run ...". It `is_counted` where the runner itself reports failures."""

    state: Literal["passed", "failed", "unknown"]
    description: str = ""
    has_reported_failures: bool = False


PASSED_RESULT = ObservedResult("passed")
_STOPPED = {"timed-out": "timed out", "cancelled": "was stopped"}
_ECHOED = lazy_regex(r"\n[A-Za-z_ :=-]*([0-9]{1,3})\s*\Z")
# A bare number is a count of complaints.
_COMPLAINT = lazy_regex(r"(?im)(?<!\bno )(?<!\b0 )\b(?:error|fail)(?!ed 0)|^ *[1-9][0-9]*$")


def _after_an_error(kind: CheckKind, line: AnalyzedCommandLine, output: str, how: str) -> ObservedResult:
    """Something in the command failed, which need not be this check."""
    steps = [step for step in line.steps if step.category in ("run", "script", "remote", "agent")]
    if all(step.check_kinds == {kind} for step in steps) and not (
        line.has_later_command and outputs.has_success_line(kind, output)
    ):
        return ObservedResult("failed", how)
    if outputs.has_success_line(kind, output):
        return PASSED_RESULT
    own = next(at for at, step in enumerate(steps) if kind in step.check_kinds)
    for at, step in enumerate(steps):
        if shown := next(
            filter(None, (outputs.find_check_failure_line(other, output) for other in sorted(step.check_kinds))), ""
        ):
            return (
                PASSED_RESULT
                if own < at and not line.can_hide_failure
                else ObservedResult("failed", f"stopped at `{shown}`")
            )
    return ObservedResult("unknown", f"{how}, which may be for another of its steps")


def _in_silence(kind: CheckKind, line: AnalyzedCommandLine, output: str) -> ObservedResult:
    """The exit code is hidden, and nothing shows a result. A linter that has no complaint prints nothing."""
    is_quiet = not _COMPLAINT.search(output)
    if is_quiet and (line.has_failure_grep or (kind != "tests" and not line.output_files)):
        return PASSED_RESULT
    return ObservedResult("unknown", "hides its exit code and shows no result")


def infer_check_result(kind: CheckKind, line: AnalyzedCommandLine, outcome: CallOutcome, output: str) -> ObservedResult:
    if shown := outputs.find_check_failure_line(kind, output):
        return ObservedResult("failed", f"shows `{shown}`", has_reported_failures=True)
    if stop := _STOPPED.get(outcome) or (
        kind == "tests" and (none := outputs.find_no_tests_line(output)) and f"shows `{none}`"
    ):
        return ObservedResult("failed", stop)
    if line.has_exit_code_echo and (echoed := _ECHOED.search(output[-200:])):
        line, outcome = line._replace(can_hide_failure=False), "completed" if echoed[1] == "0" else "failed"
    if line.can_hide_failure and (shown := outputs.find_command_error_line(output)):
        return _after_an_error(kind, line, output, f"shows `{shown}`")
    if outcome == "failed" and not line.has_failure_grep:
        return _after_an_error(kind, line, output, "ended with an error")
    if outcome == "completed" and not line.can_hide_failure:
        return PASSED_RESULT
    if line.head_limit and output.strip().count("\n") + 1 >= line.head_limit and not outputs.find_test_counts(output):
        return ObservedResult("unknown", "shows only the start of its output")
    if outputs.has_success_line(kind, output):
        return PASSED_RESULT
    return (
        ObservedResult("unknown", "had not been seen to end")
        if outcome == "unfinished"
        else _in_silence(kind, line, output)
    )
