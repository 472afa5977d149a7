"""How one kind of check came out in one command, from its output and, where that can be trusted, its exit code."""

from typing import Literal, NamedTuple

from tallymark.agents.audit import outputs
from tallymark.agents.audit.check_programs import Kind
from tallymark.agents.audit.shell import Line
from tallymark.model.transcripts import Outcome
from tallymark.util.regexes import regex


class Result(NamedTuple):
    """`shown` completes "the run ...". It `is_counted` where the runner itself reports failures."""

    state: Literal["passed", "failed", "unknown"]
    shown: str = ""
    is_counted: bool = False


PASSED = Result("passed")
_STOPPED = {"timed-out": "timed out", "cancelled": "was stopped"}
_ECHOED = regex(r"\n[A-Za-z_ :=-]*([0-9]{1,3})\s*\Z")
# A bare number is a count of complaints.
_COMPLAINT = regex(r"(?im)(?<!\bno )(?<!\b0 )\b(?:error|fail)(?!ed 0)|^ *[1-9][0-9]*$")


def _after_an_error(kind: Kind, line: Line, output: str, how: str) -> Result:
    """Something in the command failed, which need not be this check."""
    steps = [step for step in line.steps if step.does in ("run", "script", "remote", "agent")]
    if all(step.kinds == {kind} for step in steps) and not (line.is_followed and outputs.shows_success(kind, output)):
        return Result("failed", how)
    if outputs.shows_success(kind, output):
        return PASSED
    own = next(at for at, step in enumerate(steps) if kind in step.kinds)
    for at, step in enumerate(steps):
        if shown := next(filter(None, (outputs.failure(other, output) for other in sorted(step.kinds))), ""):
            return PASSED if own < at and not line.hides else Result("failed", f"stopped at `{shown}`")
    return Result("unknown", f"{how}, which may be for another of its steps")


def _in_silence(kind: Kind, line: Line, output: str) -> Result:
    """The exit code is hidden, and nothing shows a result. A linter that has no complaint prints nothing."""
    is_quiet = not _COMPLAINT.search(output)
    if is_quiet and (line.seeks_failures or (kind != "tests" and not line.files)):
        return PASSED
    return Result("unknown", "hides its exit code and shows no result")


def result_of(kind: Kind, line: Line, outcome: Outcome, output: str) -> Result:
    if shown := outputs.failure(kind, output):
        return Result("failed", f"shows `{shown}`", is_counted=True)
    if stop := _STOPPED.get(outcome) or (kind == "tests" and (none := outputs.no_tests(output)) and f"shows `{none}`"):
        return Result("failed", stop)
    if line.echoes_exit and (echoed := _ECHOED.search(output[-200:])):
        line, outcome = line._replace(hides=False), "completed" if echoed[1] == "0" else "failed"
    if line.hides and (shown := outputs.breakdown(output)):
        return _after_an_error(kind, line, output, f"shows `{shown}`")
    if outcome == "failed" and not line.seeks_failures:
        return _after_an_error(kind, line, output, "ended with an error")
    if outcome == "completed" and not line.hides:
        return PASSED
    if line.head and output.strip().count("\n") + 1 >= line.head and not outputs.counts(output):
        return Result("unknown", "shows only the start of its output")
    if outputs.shows_success(kind, output):
        return PASSED
    return Result("unknown", "had not been seen to end") if outcome == "unfinished" else _in_silence(kind, line, output)
